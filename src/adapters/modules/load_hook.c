/* Each module's start-up code calls gprof's hook. Only the first adapter's copy of it runs. */
#include "adapters/modules/load_hook.h"

ADAPTER_EXPORT void __gmon_start__(void);

void __gmon_start__(void)
{
    if (ucsprof_malloc_add_module != nullptr) {
        ucsprof_malloc_add_module(__builtin_return_address(0));
    }
    if (ucsprof_functions_add_module != nullptr) {
        ucsprof_functions_add_module(__builtin_return_address(0));
    }
}
