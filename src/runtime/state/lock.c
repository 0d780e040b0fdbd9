/* The process lock. */
#include "runtime/state/lock.h"

#include "runtime/base/fork_local.h"

#include <pthread.h>

/* A zeroed mutex is unlocked, so a child never inherits the lock from another thread. */
static struct UCSPROF_PAGE_ALIGNED {
    pthread_mutex_t mutex;
} process_lock;
UCSPROF_WIPE_ON_FORK_ONLY(process_lock);

static thread_local unsigned lock_depth;

void ucsprof_lock(ucsprof_signal_guard_t *guard)
{
    ucsprof_signal_guard_enter(guard);
    if (lock_depth++ == 0) {
        pthread_mutex_lock(&process_lock.mutex);
    }
}

void ucsprof_unlock(const ucsprof_signal_guard_t *guard)
{
    ASSERT_LOCK_HELD();
    if (--lock_depth == 0) {
        pthread_mutex_unlock(&process_lock.mutex);
    }
    ucsprof_signal_guard_exit(guard);
}

void ucsprof_unlock_all(void)
{
    if (lock_depth > 0) {
        lock_depth = 0;
        pthread_mutex_unlock(&process_lock.mutex);
    }
    ucsprof_signal_guard_exit_all();
}

bool ucsprof_lock_is_held(void)
{
    return lock_depth > 0;
}
