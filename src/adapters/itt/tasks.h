/* Attaches arguments to ITT tasks that have an id. */
#ifndef UCSPROF_ADAPTERS_ITT_TASKS_H
#define UCSPROF_ADAPTERS_ITT_TASKS_H

#include "adapters/itt/instances.h"
#include "adapters/itt/value.h"

#include <limits.h>

/* Attaches `value` to the innermost task that has `key`, among those that are open on the calling
 * thread or its track. Returns false if there is none. */
bool itt_attach_to_task(const instance_key_t *key, ucsprof_site_t *site, itt_value_t value);

constexpr size_t ITT_FUNCTION_NAME_SIZE = NAME_MAX + 32;

/* Returns the symbol of `function`, or its module and offset in `buffer`. */
const char *itt_get_function_name(void *function, char buffer[static ITT_FUNCTION_NAME_SIZE]);

#endif
