/* Tells the adapters of each module that is loaded, under the dynamic linker's lock and before the
 * module's constructors. Wrapping dlopen would come too late, and would change its search path. */
#ifndef UCSPROF_ADAPTERS_MODULES_LOAD_HOOK_H
#define UCSPROF_ADAPTERS_MODULES_LOAD_HOOK_H

#include "adapters/adapter.h"

/* Each is defined if its adapter is loaded. `address` is in the module. */
ADAPTER_EXPORT [[gnu::weak]] void ucsprof_functions_add_module(void *address);
ADAPTER_EXPORT [[gnu::weak]] void ucsprof_malloc_add_module(void *address);

#endif
