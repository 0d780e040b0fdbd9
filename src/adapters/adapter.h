/* What the adapters share. Each is a library of its own that calls only <ucsprof/api.h>. */
#ifndef UCSPROF_ADAPTERS_ADAPTER_H
#define UCSPROF_ADAPTERS_ADAPTER_H

#include <errno.h>
#include <stdio.h>
#include <ucsprof/api.h>
#include <unistd.h>

#define ADAPTER_EXPORT [[gnu::visibility("default")]]
#define ADAPTER_INLINE [[gnu::always_inline]] static inline

/* For adapters that are loaded with the program. Any other TLS model may call malloc. */
#define ADAPTER_THREAD_LOCAL [[gnu::tls_model("initial-exec")]] thread_local

static inline bool adapter_is_enabled(void)
{
    return __atomic_load_n(&ucsprof_enabled, __ATOMIC_RELAXED) != 0;
}

/* Writes "ucsprof: `effect`: `cause`" to stderr, without stdio's lock. */
static inline void adapter_warn(const char *effect, const char *cause)
{
    char line[1024];
    int size = snprintf(line, sizeof(line), "ucsprof: %s: %.800s\n", effect, cause);
    (void)!write(STDERR_FILENO, line, size);
}

/* Defined if libucsprof-malloc.so is loaded. While a thread's depth is above 0, its allocations
 * and frees are the profiler's own, and are not counted. */
ADAPTER_EXPORT [[gnu::weak]] void ucsprof_malloc_nest(int depth_change);

/* Allocations between these two calls are the profiler's own. Returns errno, which
 * adapter_exit_internal() restores. */
static inline int adapter_enter_internal(void)
{
    if (ucsprof_malloc_nest != nullptr) {
        ucsprof_malloc_nest(1);
    }
    return errno;
}

static inline void adapter_exit_internal(int saved_errno)
{
    if (ucsprof_malloc_nest != nullptr) {
        ucsprof_malloc_nest(-1);
    }
    errno = saved_errno;
}

#endif
