/* Protects existing files from a mistyped -o. */
#ifndef UCSPROF_TOOLS_PROFILE_CTL_OUTPUT_CHECKS_H
#define UCSPROF_TOOLS_PROFILE_CTL_OUTPUT_CHECKS_H

#include <glib.h>

/* Fails if `path` is a non-empty regular file that does not start with `magic`. `description` is
 * what the error message says that it is not, such as "a profile". */
bool output_check_replaceable(const char *path, const char *magic, const char *description,
                              GError **error);

#endif
