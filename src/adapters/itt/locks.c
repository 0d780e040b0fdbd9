/* Waits for the collector's locks, and keeps them consistent across fork(). */
#include "adapters/itt/locks.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

constexpr int MAX_SPIN_COUNT = 1000;

itt_lock_t itt_locks[ITT_LOCK_COUNT];

/* Sleeps rather than yields, so that a holder with a lower priority can run. libc's nanosleep()
 * would be a cancellation point. */
void itt_lock_wait(unsigned index)
{
    int saved_errno = errno;
    for (unsigned spins = 0; __atomic_load_n(&itt_locks[index].is_held, __ATOMIC_RELAXED);
         spins++) {
        if (spins >= MAX_SPIN_COUNT) {
            syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000}, nullptr);
        }
    }
    errno = saved_errno;
}

static void lock_all(void)
{
    for (unsigned i = 0; i < ITT_LOCK_COUNT; i++) {
        itt_lock(i);
    }
}

static void unlock_all(void)
{
    for (unsigned i = 0; i < ITT_LOCK_COUNT; i++) {
        itt_unlock(i);
    }
}

[[gnu::constructor]] static void register_fork_handlers(void)
{
    pthread_atfork(lock_all, unlock_all, unlock_all);
}
