/* Spin locks for the collector's tables. A thread holds at most one. Unlocking a mutex is a second
 * atomic operation, and four of those per span would cost more than the span. */
#ifndef UCSPROF_ADAPTERS_ITT_LOCKS_H
#define UCSPROF_ADAPTERS_ITT_LOCKS_H

constexpr int ITT_LOCK_COUNT = 64;

typedef struct {
    alignas(64) bool is_held;
} itt_lock_t;

[[gnu::visibility("hidden")]] extern itt_lock_t itt_locks[ITT_LOCK_COUNT];

/* Returns once lock `index` has been observed unlocked. */
[[gnu::cold]] void itt_lock_wait(unsigned index);

static inline void itt_lock(unsigned index)
{
    /* With the release below, orders what the lock guards. */
    while (__atomic_exchange_n(&itt_locks[index].is_held, true, __ATOMIC_ACQUIRE)) {
        itt_lock_wait(index);
    }
}

static inline void itt_unlock(unsigned index)
{
    __atomic_store_n(&itt_locks[index].is_held, false, __ATOMIC_RELEASE);
}

#endif
