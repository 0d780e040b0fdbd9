/* Records the CPU time and the stack of a fork(). */
#include "runtime/stalls/forks.h"

#include "runtime/buffers/thread_context.h"

#include <errno.h>

static struct UCSPROF_PAGE_ALIGNED {
    bool is_busy; /* a lock on the other fields that nobody waits for */
    uint32_t tid;
    ucsprof_raw_stack_t stack;
} latest_fork;
UCSPROF_WIPE_ON_FORK(latest_fork);

static bool try_lock(void)
{
    return !__atomic_exchange_n(&latest_fork.is_busy, true, __ATOMIC_ACQUIRE);
}

void ucsprof_fork_begin(ucsprof_watch_t *watch, uint64_t pc, uint64_t sp)
{
    int saved_errno = errno;

    if (try_lock()) {
        latest_fork.tid = watch->tid;
        ucsprof_raw_stack_capture(&latest_fork.stack, pc, sp, watch->own->stack_top);
        RELEASE(latest_fork.is_busy, false);
    }
    watch->fork.begin = ucsprof_read_ticks();
    watch->fork.cpu_ns = ucsprof_read_cpu_ns(watch->tid);
    STORE(watch->fork.sequence, watch->fork.sequence | 1);
    errno = saved_errno;
}

void ucsprof_fork_end(ucsprof_watch_t *watch)
{
    int saved_errno = errno;

    /* Another fork handler may have made the thread's first record. */
    if (watch->fork.sequence % 2 != 0) {
        watch->fork.cpu_ns = ucsprof_read_cpu_ns(watch->tid) - watch->fork.cpu_ns;
        STORE(watch->fork.sequence, watch->fork.sequence + 1);
    }
    errno = saved_errno;
}

void ucsprof_fork_read_stack(uint32_t tid, ucsprof_raw_stack_t *stack)
{
    stack->pc = 0;
    if (try_lock()) {
        if (latest_fork.tid == tid) {
            ucsprof_raw_stack_copy(stack, &latest_fork.stack);
        }
        RELEASE(latest_fork.is_busy, false);
    }
}
