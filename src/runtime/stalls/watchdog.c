/* The watchdog thread's loop. */
#include "runtime/stalls/watchdog.h"

#include "runtime/base/file.h"
#include "runtime/base/memory.h"
#include "runtime/base/warn.h"
#include "runtime/stalls/forks.h"
#include "runtime/stalls/monitor.h"
#include "runtime/stalls/proxy.h"
#include "runtime/stalls/sources.h"
#include "runtime/stalls/ticks.h"
#include "runtime/state/background_thread.h"
#include "runtime/state/lock.h"
#include "runtime/thread/thread.h"

#include <errno.h>
#include <sys/param.h>

/* The margin lets a check for the program's exit share the wakeup of other work. */
constexpr unsigned MAX_SLEEP_MS = UCSPROF_EXIT_CHECK_MS + 100;
constexpr uint64_t FLUSH_POLL_NS = 1'000'000;

static struct UCSPROF_PAGE_ALIGNED {
    ucsprof_monitors_t *monitors; /* only the watchdog uses it; nullptr until it is started */
    uint32_t requested_flushes;
    uint32_t finished_flushes; /* a futex */
} watchdog;
UCSPROF_WIPE_ON_FORK(watchdog);

static void wake_watchdog(void)
{
    __atomic_store_n(&ucsprof_watches.needs_wakeup, 0, __ATOMIC_SEQ_CST);
    ucsprof_futex_wake(&ucsprof_watches.needs_wakeup);
}

/* The exchange orders this thread's checks after the store that a waker's exchange reads. */
static void sleep_unless_notified(uint64_t timeout_ns, bool needs_wakeup)
{
    __atomic_exchange_n(&ucsprof_watches.needs_wakeup, needs_wakeup, __ATOMIC_SEQ_CST);
    if ((!needs_wakeup || ACQUIRE(ucsprof_watches.notified) == nullptr) &&
        ACQUIRE(watchdog.requested_flushes) == watchdog.finished_flushes &&
        !ucsprof_proxy_is_stopping()) {
        ucsprof_futex_wait(&ucsprof_watches.needs_wakeup, needs_wakeup, timeout_ns);
    }
    STORE(ucsprof_watches.needs_wakeup, 0);
}

static void sleep_until(ucsprof_suspensions_t *suspensions, uint64_t due_time)
{
    uint64_t now = ucsprof_read_ticks();
    uint64_t timeout =
        MIN(ucsprof_subtract_saturating(due_time, now), ucsprof_ms_to_ticks(MAX_SLEEP_MS));
    uint64_t wakeup_time;

    ucsprof_suspensions_begin_sleep(suspensions);
    sleep_unless_notified(ucsprof_timebase_to_ns(&ucsprof_timebase, timeout),
                          timeout > ucsprof_ms_to_ticks(UCSPROF_MIN_STALL_MS));
    wakeup_time = LOAD(ucsprof_watches.wakeup_time);
    ucsprof_suspensions_end_sleep(suspensions, wakeup_time > now ? MIN(wakeup_time, now + timeout)
                                                                 : now + timeout);
}

static void apply_reset(ucsprof_stall_services_t *services, uint32_t *epoch)
{
    uint32_t current = ACQUIRE(ucsprof_process.control->epoch);

    if (*epoch != current) {
        *epoch = current;
        ucsprof_stall_store_reset(&services->store, LOAD(ucsprof_process.control->start));
        memset(&services->norms, 0, sizeof(services->norms));
    }
}

/* The first thread that records notifies, and by then the live file is open. Returns false if the
 * watchdog must stop instead. */
static bool wait_for_live_file(ucsprof_suspensions_t *suspensions)
{
    while (!ucsprof_is_open()) {
        ucsprof_proxy_check_exit();
        if (ucsprof_proxy_is_stopping()) {
            return false;
        }
        sleep_unless_notified(UCSPROF_SECOND * MAX_SLEEP_MS / 1000, true);
    }
    ucsprof_suspensions_end_sleep(suspensions,
                                  LOAD(ucsprof_watches.wakeup_time) ?: ucsprof_read_ticks());
    return true;
}

static void run_watchdog(void)
{
    ucsprof_monitors_t *monitors = watchdog.monitors;
    ucsprof_stall_services_t *services = &monitors->services;
    uint32_t epoch = 0;

    ucsprof_monitors_init(monitors);
    ucsprof_proxy_report_ready();
    if (wait_for_live_file(&services->probes.suspensions)) {
        ucsprof_source_check_memory();
    }
    while (!ucsprof_proxy_is_stopping()) {
        uint32_t requested_flushes = ACQUIRE(watchdog.requested_flushes);
        bool is_flushing = requested_flushes != watchdog.finished_flushes;
        uint64_t due_time;

        ucsprof_timebase_sync(&ucsprof_timebase, ucsprof_read_ticks());
        apply_reset(services, &epoch);
        due_time = ucsprof_monitors_run(monitors);
        if (is_flushing) {
            ucsprof_stall_services_review(services);
        }
        ucsprof_stall_store_write_status(&services->store, ucsprof_sources_get_refused());
        if (is_flushing) {
            RELEASE(watchdog.finished_flushes, requested_flushes);
            ucsprof_futex_wake(&watchdog.finished_flushes);
        }
        ucsprof_proxy_check_exit();
        sleep_until(&services->probes.suspensions, due_time);
    }
}

void ucsprof_watchdog_start(void)
{
    if (watchdog.monitors != nullptr || !(ucsprof_config.extra & UCSPROF_EXTRA_STALLS)) {
        return;
    }
    watchdog.monitors = ucsprof_map_private(sizeof(*watchdog.monitors), MADV_DONTFORK);
    if (watchdog.monitors == nullptr) {
        ucsprof_warn("cannot start PROFILE_EXTRA=stalls: %s", ucsprof_get_error_text(ENOMEM));
        return;
    }
    ucsprof_file_use_high_descriptors();
    STORE(ucsprof_watches.is_enabled, true);
    ucsprof_proxy_start(run_watchdog);
}

void ucsprof_watchdog_flush(void)
{
    uint64_t deadline_ns = ucsprof_read_clock_ns(CLOCK_MONOTONIC) + UCSPROF_SECOND;
    int saved_errno = errno;
    uint32_t request;

    if (!LOAD(ucsprof_watches.is_enabled) || ucsprof_lock_is_held()) {
        return;
    }
    request = __atomic_add_fetch(&watchdog.requested_flushes, 1, __ATOMIC_SEQ_CST);
    wake_watchdog();
    /* The watchdog wakes only one of several callers, so each also polls. */
    for (uint32_t finished;
         (int32_t)((finished = ACQUIRE(watchdog.finished_flushes)) - request) < 0 &&
         !ucsprof_proxy_is_stopping() && ucsprof_read_clock_ns(CLOCK_MONOTONIC) < deadline_ns;) {
        ucsprof_futex_wait(&watchdog.finished_flushes, finished, FLUSH_POLL_NS);
    }
    errno = saved_errno;
}

static ucsprof_watch_t *find_own_watch(void)
{
    return LOAD(ucsprof_watches.is_enabled) && ucsprof_is_open() ? ucsprof_thread_get_self()->watch
                                                                 : nullptr;
}

void ucsprof_watchdog_begin_fork(uint64_t pc, uint64_t sp)
{
    ucsprof_watch_t *watch = find_own_watch();

    if (watch != nullptr) {
        ucsprof_fork_begin(watch, pc, sp);
    }
}

void ucsprof_watchdog_end_fork(void)
{
    ucsprof_watch_t *watch = find_own_watch();

    if (watch != nullptr) {
        ucsprof_fork_end(watch);
    }
}
