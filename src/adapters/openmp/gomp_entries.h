/* The entry points of libgomp that the adapter interposes, by what their wrappers do.
 *
 * A row is X(name, the number of arguments, ...). On a 64-bit target every argument and result of
 * these functions takes one integer register or stack word, so a wrapper forwards them as words. */
#ifndef UCSPROF_ADAPTERS_OPENMP_GOMP_ENTRIES_H
#define UCSPROF_ADAPTERS_OPENMP_GOMP_ENTRIES_H

#include <stdint.h>

typedef uintptr_t word_t;

/* They start with the body, its argument and the number of threads. The last column says whether
 * the region consists of one worksharing construct, and which. */
#define GOMP_REGIONS(X)                                           \
    X(GOMP_parallel, 4, CONSTRUCT_PARALLEL)                       \
    X(GOMP_parallel_reductions, 4, CONSTRUCT_PARALLEL)            \
    X(GOMP_parallel_sections, 5, CONSTRUCT_SECTIONS)              \
    X(GOMP_parallel_loop_static, 8, CONSTRUCT_LOOP)               \
    X(GOMP_parallel_loop_dynamic, 8, CONSTRUCT_LOOP)              \
    X(GOMP_parallel_loop_guided, 8, CONSTRUCT_LOOP)               \
    X(GOMP_parallel_loop_runtime, 7, CONSTRUCT_LOOP)              \
    X(GOMP_parallel_loop_nonmonotonic_dynamic, 8, CONSTRUCT_LOOP) \
    X(GOMP_parallel_loop_nonmonotonic_guided, 8, CONSTRUCT_LOOP)  \
    X(GOMP_parallel_loop_nonmonotonic_runtime, 7, CONSTRUCT_LOOP) \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime, 7, CONSTRUCT_LOOP)

/* The `_ull` functions have one more argument, the direction, except for doacross loops. */
#define GOMP_LOOP_STARTS(X, prefix, chunked, unchunked, generic) \
    X(prefix##_start, generic, CONSTRUCT_LOOP)                   \
    X(prefix##_static_start, chunked, CONSTRUCT_LOOP)            \
    X(prefix##_dynamic_start, chunked, CONSTRUCT_LOOP)           \
    X(prefix##_guided_start, chunked, CONSTRUCT_LOOP)            \
    X(prefix##_runtime_start, unchunked, CONSTRUCT_LOOP)

#define GOMP_NONMONOTONIC_STARTS(X, prefix, chunked, unchunked)       \
    X(prefix##_nonmonotonic_dynamic_start, chunked, CONSTRUCT_LOOP)   \
    X(prefix##_nonmonotonic_guided_start, chunked, CONSTRUCT_LOOP)    \
    X(prefix##_nonmonotonic_runtime_start, unchunked, CONSTRUCT_LOOP) \
    X(prefix##_maybe_nonmonotonic_runtime_start, unchunked, CONSTRUCT_LOOP)

#define GOMP_WORKSHARING_STARTS(X)                       \
    GOMP_LOOP_STARTS(X, GOMP_loop, 6, 5, 9)              \
    GOMP_LOOP_STARTS(X, GOMP_loop_ordered, 6, 5, 9)      \
    GOMP_LOOP_STARTS(X, GOMP_loop_doacross, 5, 4, 8)     \
    GOMP_LOOP_STARTS(X, GOMP_loop_ull, 7, 6, 10)         \
    GOMP_LOOP_STARTS(X, GOMP_loop_ull_ordered, 7, 6, 10) \
    GOMP_LOOP_STARTS(X, GOMP_loop_ull_doacross, 5, 4, 8) \
    GOMP_NONMONOTONIC_STARTS(X, GOMP_loop, 6, 5)         \
    GOMP_NONMONOTONIC_STARTS(X, GOMP_loop_ull, 7, 6)     \
    X(GOMP_sections_start, 1, CONSTRUCT_SECTIONS)        \
    X(GOMP_sections2_start, 3, CONSTRUCT_SECTIONS)

#define GOMP_NOWAIT_ENDS(X)    \
    X(GOMP_loop_end_nowait, 0) \
    X(GOMP_sections_end_nowait, 0)

/* A barrier also ends the open worksharing construct. */
#define GOMP_WAITS(X)                                       \
    X(GOMP_barrier, 0, CONSTRUCT_BARRIER_WAIT)              \
    X(GOMP_barrier_cancel, 0, CONSTRUCT_BARRIER_WAIT)       \
    X(GOMP_loop_end, 0, CONSTRUCT_BARRIER_WAIT)             \
    X(GOMP_loop_end_cancel, 0, CONSTRUCT_BARRIER_WAIT)      \
    X(GOMP_sections_end, 0, CONSTRUCT_BARRIER_WAIT)         \
    X(GOMP_sections_end_cancel, 0, CONSTRUCT_BARRIER_WAIT)  \
    X(GOMP_single_copy_start, 0, CONSTRUCT_BARRIER_WAIT)    \
    X(GOMP_single_copy_end, 1, CONSTRUCT_BARRIER_WAIT)      \
    X(GOMP_taskwait, 0, CONSTRUCT_TASK_WAIT)                \
    X(GOMP_taskwait_depend, 1, CONSTRUCT_TASK_WAIT)         \
    X(GOMP_taskgroup_end, 0, CONSTRUCT_TASK_WAIT)           \
    X(GOMP_critical_start, 0, CONSTRUCT_CRITICAL_WAIT)      \
    X(GOMP_critical_name_start, 1, CONSTRUCT_CRITICAL_WAIT) \
    X(GOMP_ordered_start, 0, CONSTRUCT_ORDERED_WAIT)        \
    X(GOMP_atomic_start, 0, CONSTRUCT_ATOMIC_WAIT)          \
    X(omp_set_lock, 1, CONSTRUCT_LOCK_WAIT)                 \
    X(omp_set_lock_, 1, CONSTRUCT_LOCK_WAIT)                \
    X(omp_set_nest_lock, 1, CONSTRUCT_LOCK_WAIT)            \
    X(omp_set_nest_lock_, 1, CONSTRUCT_LOCK_WAIT)

/* They start with the task's function. */
#define GOMP_TASKS(X)    \
    X(GOMP_task, 10)     \
    X(GOMP_taskloop, 11) \
    X(GOMP_taskloop_ull, 11)

#define GOMP_ENTRIES(X)        \
    GOMP_REGIONS(X)            \
    GOMP_WORKSHARING_STARTS(X) \
    GOMP_NOWAIT_ENDS(X)        \
    GOMP_WAITS(X)              \
    GOMP_TASKS(X)

#define PARAMETERS_0  void
#define PARAMETERS_1  word_t word1
#define PARAMETERS_3  PARAMETERS_1, word_t word2, word_t word3
#define PARAMETERS_4  PARAMETERS_3, word_t word4
#define PARAMETERS_5  PARAMETERS_4, word_t word5
#define PARAMETERS_6  PARAMETERS_5, word_t word6
#define PARAMETERS_7  PARAMETERS_6, word_t word7
#define PARAMETERS_8  PARAMETERS_7, word_t word8
#define PARAMETERS_9  PARAMETERS_8, word_t word9
#define PARAMETERS_10 PARAMETERS_9, word_t word10
#define PARAMETERS_11 PARAMETERS_10, word_t word11

#define ARGUMENTS_0
#define ARGUMENTS_1  word1
#define ARGUMENTS_3  ARGUMENTS_1, word2, word3
#define ARGUMENTS_4  ARGUMENTS_3, word4
#define ARGUMENTS_5  ARGUMENTS_4, word5
#define ARGUMENTS_6  ARGUMENTS_5, word6
#define ARGUMENTS_7  ARGUMENTS_6, word7
#define ARGUMENTS_8  ARGUMENTS_7, word8
#define ARGUMENTS_9  ARGUMENTS_8, word9
#define ARGUMENTS_10 ARGUMENTS_9, word10
#define ARGUMENTS_11 ARGUMENTS_10, word11

#endif
