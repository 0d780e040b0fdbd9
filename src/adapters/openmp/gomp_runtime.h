/* Finds the runtime that an interposed call would have reached.
 *
 * That is usually the next library in the global scope. But a plugin that is loaded with
 * RTLD_LOCAL, such as a Python extension, has its runtime outside that scope, and several plugins
 * may each bring their own copy. */
#ifndef UCSPROF_ADAPTERS_OPENMP_GOMP_RUNTIME_H
#define UCSPROF_ADAPTERS_OPENMP_GOMP_RUNTIME_H

#include "adapters/adapter.h"
#include "adapters/openmp/gomp_entries.h"

typedef struct gomp {
    bool has_ompt; /* it is LLVM's, which has libgomp's entry points but reports through OMPT */
    int (*get_thread_num)(void);
    int (*get_num_threads)(void);
    int (*get_max_threads)(void);
#define DECLARE_FIELD(name, count, ...) word_t (*name)(PARAMETERS_##count);
    GOMP_ENTRIES(DECLARE_FIELD)
#undef DECLARE_FIELD
} gomp_t;

/* nullptr until a runtime has been found in the global scope. */
[[gnu::visibility("hidden")]] extern const gomp_t *gomp_global_runtime;

/* The one that the calling thread used last. It serves a call whose return address says nothing
 * about its origin, because it is a tail call. */
[[gnu::visibility("hidden")]] ADAPTER_THREAD_LOCAL extern const gomp_t *gomp_thread_runtime;

const gomp_t *gomp_find_runtime_slow(const void *caller);

/* `caller` is an address in the calling module. Aborts if no runtime is loaded, where the dynamic
 * linker would have refused the call. */
static inline const gomp_t *gomp_find_runtime(const void *caller)
{
    return __atomic_load_n(&gomp_global_runtime, __ATOMIC_ACQUIRE)
               ?: gomp_find_runtime_slow(caller);
}

#endif
