/* Shortens a C++ __PRETTY_FUNCTION__ to the name that UCS_PROFILE_FUNCTION() records. */
#ifndef UCSPROF_RUNTIME_SITE_SIGNATURE_H
#define UCSPROF_RUNTIME_SITE_SIGNATURE_H

#include <ucsprof/api.h>

#pragma GCC visibility push(hidden)

constexpr size_t UCSPROF_QUALIFIED_NAME_SIZE = 512;

/* `site` has UCSPROF_SITE_SIGNATURE. Returns site->function qualified by its namespaces, classes
 * and enclosing functions, without template arguments or parameters: "ns::Box::get". A lambda is
 * "enclosing::lambda@LINE", or "lambda@FILE:LINE" outside any function. The result is in `buffer`,
 * truncated to fit. GCC and Clang signatures give the same name. Async-signal-safe. */
const char *ucsprof_get_qualified_name(const ucsprof_site_t *site,
                                       char buffer[static UCSPROF_QUALIFIED_NAME_SIZE]);

#pragma GCC visibility pop

#endif
