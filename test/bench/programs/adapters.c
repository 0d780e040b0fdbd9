/* Loads that use no macro, for the adapters. An operation is a function call, a call of malloc or
 * free, or with -DWITH_ITT one use of ITT. */
#define WITH_NOTHING
#include "load.h"

#include <stdlib.h>

// clang-format off
#define TEN(f, n)     f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7) f(n##8) f(n##9)
#define HUNDRED(f, n) TEN(f, n##0) TEN(f, n##1) TEN(f, n##2) TEN(f, n##3) TEN(f, n##4) \
                      TEN(f, n##5) TEN(f, n##6) TEN(f, n##7) TEN(f, n##8) TEN(f, n##9)
#define ALL(f)        HUNDRED(f, f0) HUNDRED(f, f1) HUNDRED(f, f2) HUNDRED(f, f3) HUNDRED(f, f4) \
                      HUNDRED(f, f5) HUNDRED(f, f6) HUNDRED(f, f7) HUNDRED(f, f8) HUNDRED(f, f9)
#ifdef READ_CLOCK
#define BODY          KEEP(read_ticks()); KEEP(read_ticks())
#else
#define BODY          KEEP(0)
#endif
#define DEFINE(name)  [[gnu::noinline]] static void name(void) { BODY; }
#define CALL(name)    name();

ALL(DEFINE)
// clang-format on

LOAD(call)
{
    EACH_OPERATION (i) {
        f000();
    }
}

LOAD(calls) // NOLINT(readability-function-size): one call of each function
{
    for (long left = count; left > 0; left -= 1000) {
        ALL(CALL)
    }
}

/* Replaces the oldest of `live_count` blocks, of min_size to min_size + size_mask bytes. */
static void replace_blocks(long count, long live_count, size_t min_size, size_t size_mask)
{
    void *blocks[1024] = {nullptr};

    for (long i = 0; i < count / 2; i++) {
        void **block = &blocks[i & (live_count - 1)];

        free(*block);
        *block = malloc(min_size + ((i * 2'654'435'761U >> 8) & size_mask));
        KEEP(*block);
    }
    for (long i = 0; i < live_count; i++) {
        free(blocks[i]);
    }
}

LOAD(malloc_small)
{
    replace_blocks(count, 1, 32, 0);
}

LOAD(malloc_mixed)
{
    replace_blocks(count, 1024, 16, 4095);
}

LOAD(malloc_large)
{
    replace_blocks(count, 1, 65536, 0);
}

/* An operation is one call, so each pair counts as two. */
#define PAIR_LOAD(name, allocate, release)    \
    LOAD(name)                                \
    {                                         \
        for (long i = 0; i < count; i += 2) { \
            char *block = (char *)(allocate); \
                                              \
            KEEP(block);                      \
            release;                          \
        }                                     \
    }

PAIR_LOAD(calloc, calloc(4, 8), free(block))
PAIR_LOAD(aligned_alloc, aligned_alloc(64, 64), free(block))
#ifdef __cplusplus
PAIR_LOAD(new, new char[32], delete[] block)
#endif

LOAD(realloc)
{
    void *block = nullptr;

    EACH_OPERATION (i) {
        void *resized = realloc(block, 16 + (i & 1023));

        if (resized == nullptr) {
            abort();
        }
        block = resized;
    }
    free(block);
}

#ifdef WITH_ITT
#include <ittnotify.h>

#define ITT_LOAD(load, ...)                                            \
    LOAD(load)                                                         \
    {                                                                  \
        __itt_domain *domain = __itt_domain_create("bench");           \
        __itt_string_handle *name = __itt_string_handle_create(#load); \
                                                                       \
        EACH_OPERATION (i) {                                           \
            __itt_id id = __itt_id_make(&name, i);                     \
                                                                       \
            (void)id;                                                  \
            __VA_ARGS__;                                               \
        }                                                              \
    }

ITT_LOAD(task, __itt_task_begin(domain, __itt_null, __itt_null, name); __itt_task_end(domain))
ITT_LOAD(overlapped, __itt_task_begin_overlapped(domain, id, __itt_null, name);
         __itt_task_end_overlapped(domain, id))
ITT_LOAD(region, __itt_region_begin(domain, id, __itt_null, name); __itt_region_end(domain, id))
ITT_LOAD(frame, __itt_frame_begin_v3(domain, &id); __itt_frame_end_v3(domain, &id))
ITT_LOAD(marker, __itt_marker(domain, __itt_null, name, __itt_scope_track))
ITT_LOAD(counter, __itt_counter_inc_v3(domain, name))
ITT_LOAD(metadata, __itt_task_begin(domain, id, __itt_null, name);
         __itt_metadata_add(domain, id, name, __itt_metadata_s64, 1, &i); __itt_task_end(domain))
#endif
