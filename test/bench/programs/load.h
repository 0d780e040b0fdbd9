/* Lets one load be compiled for ucsprof, or with -DWITH_UCX=MINOR_VERSION, -DWITH_FLOOR (only the
 * clock reads) or -DWITH_NOTHING. */
#ifndef UCSPROF_BENCH_LOAD_H
#define UCSPROF_BENCH_LOAD_H

#include "measure.h"

#if defined(WITH_UCX)

#include <ucs/type/status.h>

#include <ucs/profile/profile_on.h>
#if WITH_UCX < 16
BEGIN_C_DECLS
extern ucs_profile_context_t *ucs_profile_default_ctx;
END_C_DECLS
#define SCOPE(name, ...)                  \
    {UCS_PROFILE_CODE (name){__VA_ARGS__; \
    }                                     \
    }
#else
#define SCOPE(name, ...) UCS_PROFILE_CODE (name, __VA_ARGS__)
#endif

#elif defined(WITH_FLOOR) || defined(WITH_NOTHING)

#ifdef WITH_FLOOR
#define RECORD() KEEP(read_ticks())
#else
#define RECORD() __asm__ __volatile__("" ::: "memory")
#endif
#define SCOPE(name, ...) \
    do {                 \
        RECORD();        \
        __VA_ARGS__;     \
        RECORD();        \
    } while (0)
#define UCS_PROFILE_SAMPLE(name) RECORD()
#define RECORD_REQUEST(request) \
    do {                        \
        (void)(request);        \
        RECORD();               \
    } while (0)
#define UCS_PROFILE_REQUEST_NEW(request, name, param32)   RECORD_REQUEST(request)
#define UCS_PROFILE_REQUEST_EVENT(request, name, param32) RECORD_REQUEST(request)
#define UCS_PROFILE_REQUEST_FREE(request)                 RECORD_REQUEST(request)

#else

#include <ucsprof/profile.h>
#define SCOPE(name, ...) UCS_PROFILE_CODE (name, __VA_ARGS__)

#endif

#ifdef __cplusplus
#define LOAD_LINKAGE extern "C"
#else
#define LOAD_LINKAGE
#endif

/* Defines a load that runner.c finds by name. It does `count` operations. */
#define LOAD(name) LOAD_LINKAGE void load_##name(long count)

#define EACH_OPERATION(i) for (long i = 0; (i) < count; (i)++)

/* A load whose operation is these statements, which may use its number `i`. */
#define SIMPLE_LOAD(name, ...) \
    LOAD(name)                 \
    {                          \
        EACH_OPERATION (i) {   \
            __VA_ARGS__;       \
        }                      \
    }

#endif
