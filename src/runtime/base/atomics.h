/* Atomic accesses to plain objects, and hints to the compiler. The objects are not _Atomic because
 * many lie in the live file, whose layout is fixed. */
#ifndef UCSPROF_RUNTIME_BASE_ATOMICS_H
#define UCSPROF_RUNTIME_BASE_ATOMICS_H

#define UCSPROF_HOT         [[gnu::always_inline]] static inline
#define LIKELY(condition)   __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Relaxed: indivisible, but not ordered with other accesses. ADD returns the new value. */
#define LOAD(object)         __atomic_load_n(&(object), __ATOMIC_RELAXED)
#define STORE(object, value) __atomic_store_n(&(object), value, __ATOMIC_RELAXED)
#define ADD(object, value)   __atomic_add_fetch(&(object), value, __ATOMIC_RELAXED)

/* A thread that ACQUIREs a RELEASEd value also sees every store that preceded the RELEASE. */
#define ACQUIRE(object)        __atomic_load_n(&(object), __ATOMIC_ACQUIRE)
#define RELEASE(object, value) __atomic_store_n(&(object), value, __ATOMIC_RELEASE)

/* Stores `value` if `object` equals *expected. Otherwise copies `object` to *expected and returns
 * false. */
#define COMPARE_EXCHANGE(object, expected, value)                                    \
    __atomic_compare_exchange_n(&(object), expected, value, false, __ATOMIC_ACQ_REL, \
                                __ATOMIC_ACQUIRE)

/* For a function that reads or marks what another thread is recording, by design without ordering.
 * With no_sanitize alone, ThreadSanitizer would still check its atomic operations. */
#if __has_feature(thread_sanitizer) && __has_attribute(disable_sanitizer_instrumentation)
#define UCSPROF_RACY __attribute__((disable_sanitizer_instrumentation))
#else
#define UCSPROF_RACY __attribute__((no_sanitize("thread")))
#endif

#endif
