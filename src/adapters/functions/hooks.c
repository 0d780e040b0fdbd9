/* libucsprof-functions.so: a scope for each call in code built with -finstrument-functions. */
#include "adapters/adapter.h"
#include "adapters/modules/load_hook.h"
#include "adapters/modules/rebind.h"
#include "adapters/resolve/resolve.h"

#include <dlfcn.h>
#include <ucsprof/inline.h>

ADAPTER_EXPORT void __cyg_profile_func_enter(void *function, void *caller);
ADAPTER_EXPORT void __cyg_profile_func_exit(void *function, void *caller);

/* ThreadSanitizer's wrappers of libc crash until this has been called. */
[[gnu::weak]] void __tsan_init(void);

/* Linked with `initfirst`, this runs before any constructor that could be instrumented. */
[[gnu::constructor]] static void initialize_adapter(void)
{
    if (__tsan_init != nullptr) {
        __tsan_init();
    }
    int saved_errno = errno;
    const char *error = resolve_load();
    if (error != nullptr) {
        adapter_warn("functions are not recorded", error);
    }
    errno = saved_errno;
}

/* Out of line, so that the hooks need no stack frame. */
[[gnu::noinline, gnu::cold]] static void record_first_call(void *function,
                                                           void (*record)(ucsprof_site_t *))
{
    ucsprof_site_t *site = resolve_request(SYMBOLS_DESCRIBE, function);
    if (site != nullptr) {
        record(site);
    }
}

[[gnu::always_inline]] static inline void record_call(void *function, bool is_entry)
{
    if (adapter_is_enabled()) {
        ucsprof_site_t *site = table_find((uintptr_t)function);
        if (__builtin_expect(site == nullptr, 0)) {
            record_first_call(function, is_entry ? ucsprof_enter : ucsprof_leave);
        } else if (!ucsprof_is_sampling()) {
            (is_entry ? ucsprof_enter : ucsprof_leave)(site);
        } else if (is_entry) {
            ucsprof_enter_inline(site);
        } else {
            ucsprof_leave_inline(site);
        }
    }
}

void __cyg_profile_func_enter(void *function, void *)
{
    record_call(function, true);
}

void __cyg_profile_func_exit(void *function, void *)
{
    record_call(function, false);
}

void ucsprof_functions_add_module(void *address)
{
    static const rebinding_t hooks[] = {
        REBINDING(__cyg_profile_func_enter), REBINDING(__cyg_profile_func_exit), {}};
    rebind_imports(address, hooks);
    resolve_request(SYMBOLS_LOADED, address);
}

ADAPTER_EXPORT int dlclose(void *handle)
{
    int (*next)(void *) = dlsym(RTLD_NEXT, "dlclose");
    int result = next(handle);
    resolve_request(SYMBOLS_UNLOADED, nullptr);
    return result;
}
