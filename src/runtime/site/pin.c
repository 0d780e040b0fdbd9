/* Counts the threads that have pinned the registry. */
#include "runtime/site/pin.h"

#include "runtime/base/atomics.h"
#include "runtime/base/fork_local.h"
#include "runtime/state/lock.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

constexpr long POLL_INTERVAL_NS = 200'000;
constexpr int MAX_POLL_COUNT = 200;

static struct UCSPROF_PAGE_ALIGNED {
    int count;
    bool is_excluded;
} pins;
UCSPROF_WIPE_ON_FORK(pins);

/* Unlike nanosleep(), this is not a cancellation point. */
static void sleep_interval(void)
{
    int saved_errno = errno;

    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0,
            &(struct timespec){.tv_nsec = POLL_INTERVAL_NS}, nullptr);
    errno = saved_errno;
}

void ucsprof_registry_pin(void)
{
    __atomic_add_fetch(&pins.count, 1, __ATOMIC_SEQ_CST);
    /* The holder of the lock must not wait for a sweep that is waiting for the lock. */
    while (UNLIKELY(__atomic_load_n(&pins.is_excluded, __ATOMIC_SEQ_CST)) &&
           !ucsprof_lock_is_held()) {
        ucsprof_registry_unpin();
        while (LOAD(pins.is_excluded)) {
            sleep_interval();
        }
        __atomic_add_fetch(&pins.count, 1, __ATOMIC_SEQ_CST);
    }
}

void ucsprof_registry_unpin(void)
{
    __atomic_sub_fetch(&pins.count, 1, __ATOMIC_RELEASE);
}

void ucsprof_registry_run_unpinned(void (*sweep)(void))
{
    bool has_run = false;

    if (__atomic_exchange_n(&pins.is_excluded, true, __ATOMIC_SEQ_CST)) {
        return;
    }
    for (int i = 0; !has_run && i < MAX_POLL_COUNT; i++) {
        ucsprof_signal_guard_t guard;

        if (i > 0) {
            sleep_interval();
        }
        ucsprof_lock(&guard);
        has_run = __atomic_load_n(&pins.count, __ATOMIC_SEQ_CST) <= 0;
        if (has_run) {
            sweep();
        }
        ucsprof_unlock(&guard);
    }
    RELEASE(pins.is_excluded, false);
}
