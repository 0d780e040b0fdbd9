/* The proxy thread, and the start and end of the watchdog thread. */
#include "runtime/stalls/proxy.h"

#include "runtime/buffers/watch.h"
#include "runtime/stalls/reading.h"
#include "runtime/state/background_thread.h"
#include "runtime/state/lock.h"
#include "runtime/state/process.h"

#include <limits.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From <linux/close_range.h>, which is newer than the oldest supported kernel. */
constexpr long CLOSE_RANGE_NUMBER = 436;
constexpr unsigned CLOSE_RANGE_UNSHARE_FLAG = 2;

constexpr uint64_t NO_TIMEOUT_NS = INT64_MAX / 2;
constexpr uint64_t START_TIMEOUT_NS = 100'000'000;

static struct UCSPROF_PAGE_ALIGNED {
    void (*run)(void);
    uint32_t tid;
    uint32_t watchdog_tid; /* 0 until it runs */
    uint32_t ready_count;  /* a futex: how many of the two threads have finished starting */
    bool is_stopping;
    uint32_t has_request; /* a futex for both threads */
    void (*function)(void *);
    void *argument;
    /* The proxy thread's voluntary context switches once it has blocked in its current or next
     * wait, if no stop has been missed. 0 until its first wait. */
    uint64_t expected_switch_count;
    /* Only the watchdog uses the rest. */
    uint64_t cpu_ns; /* the proxy thread's, at the latest check for a stop */
    bool has_unreported_stop;
    uint64_t exit_check_ns;
} proxy;
UCSPROF_WIPE_ON_FORK(proxy);

bool ucsprof_proxy_is_stopping(void)
{
    return ACQUIRE(proxy.is_stopping);
}

static uint64_t read_own_switch_count(void)
{
    struct rusage usage = {};

    getrusage(RUSAGE_THREAD, &usage);
    return (uint64_t)usage.ru_nvcsw;
}

/* For the watchdog, while no request is pending. */
static void check_proxy_for_stop(void)
{
    uint64_t expected_count = ACQUIRE(proxy.expected_switch_count);
    uint64_t count = 0;

    /* The count is consistent only if the thread did not run while it was read. */
    for (uint64_t cpu_ns;
         expected_count != 0 && (cpu_ns = ucsprof_read_cpu_ns(proxy.tid)) != proxy.cpu_ns;) {
        proxy.cpu_ns = cpu_ns;
        count = ucsprof_read_switches_until_blocked(proxy.tid);
    }
    if (count > expected_count) {
        proxy.has_unreported_stop = true;
        STORE(proxy.expected_switch_count, count);
    }
}

bool ucsprof_proxy_detect_stop(void)
{
    bool was_stopped;

    check_proxy_for_stop();
    was_stopped = proxy.has_unreported_stop;
    proxy.has_unreported_stop = false;
    return was_stopped;
}

/* A request may block the proxy thread, so meanwhile the watchdog's own switches show a stop. */
void ucsprof_proxy_call(void (*function)(void *), void *argument)
{
    uint64_t expected_count;

    ASSERT(!ucsprof_lock_is_held());
    check_proxy_for_stop();
    proxy.function = function;
    proxy.argument = argument;
    expected_count = read_own_switch_count();
    RELEASE(proxy.has_request, 1);
    ucsprof_futex_wake(&proxy.has_request);
    /* The loss of the live file can end the proxy in the middle of a request. */
    for (; ACQUIRE(proxy.has_request) != 0 &&
           !(ucsprof_proxy_is_stopping() && ucsprof_read_cpu_ns(proxy.tid) == 0);
         expected_count++) {
        ucsprof_futex_wait(&proxy.has_request, 1, UCSPROF_SECOND);
    }
    proxy.has_unreported_stop |= read_own_switch_count() > expected_count;
}

void ucsprof_proxy_report_ready(void)
{
    if (__atomic_add_fetch(&proxy.ready_count, 1, __ATOMIC_RELEASE) == 2) {
        ucsprof_futex_wake(&proxy.ready_count);
    }
}

void ucsprof_proxy_stop(void)
{
    RELEASE(proxy.is_stopping, true);
    ucsprof_futex_wake(&proxy.has_request);
}

static void stop_if_last(void *)
{
    if (ucsprof_background_thread_should_exit()) {
        RELEASE(proxy.is_stopping, true);
    }
}

void ucsprof_proxy_check_exit(void)
{
    uint64_t now_ns = ucsprof_read_clock_ns(CLOCK_MONOTONIC);

    if (now_ns - proxy.exit_check_ns >= UCSPROF_SECOND * UCSPROF_EXIT_CHECK_MS / 1000) {
        proxy.exit_check_ns = now_ns;
        if (ucsprof_is_main_thread_zombie()) {
            ucsprof_proxy_call(stop_if_last, nullptr);
        }
    }
}

/* Waits for a request for at most `timeout_ns`, and serves it. */
static void serve_request(uint64_t timeout_ns)
{
    bool has_request;

    ucsprof_futex_wait(&proxy.has_request, 0, timeout_ns);
    has_request = ACQUIRE(proxy.has_request) != 0;
    if (has_request) {
        proxy.function(proxy.argument);
    }
    /* Another thread's setuid() also ends the wait. */
    STORE(proxy.expected_switch_count, read_own_switch_count() + 1);
    if (has_request) {
        RELEASE(proxy.has_request, 0);
        ucsprof_futex_wake(&proxy.has_request);
    }
}

static void *run_watchdog(void *)
{
    ucsprof_signal_guard_t guard;

    prctl(PR_SET_NAME, "ucsprof-stalls");
    RELEASE(proxy.watchdog_tid, (uint32_t)gettid());
    /* Without this call the table stays shared, so no descriptor is ever kept open. */
    syscall(CLOSE_RANGE_NUMBER, 0, UINT_MAX, CLOSE_RANGE_UNSHARE_FLAG);
    /* An outer guard makes taking the lock cheap. */
    ucsprof_signal_guard_enter(&guard);
    proxy.run();
    /* The proxy thread has no timeout, and may have missed the first call. */
    ucsprof_proxy_stop();
    ucsprof_signal_guard_exit(&guard);
    return nullptr;
}

static void *run_proxy(void *)
{
    prctl(PR_SET_NAME, "ucsprof-proxy");
    proxy.tid = (uint32_t)gettid();
    ucsprof_background_thread_request_short_slice();
    /* The watchdog inherits the time slice. */
    if (ucsprof_background_thread_start(run_watchdog, nullptr, "PROFILE_EXTRA=stalls")) {
        RELEASE(proxy.expected_switch_count, read_own_switch_count() + 1);
        ucsprof_proxy_report_ready();
        while (!ucsprof_proxy_is_stopping()) {
            serve_request(NO_TIMEOUT_NS);
        }
    }
    while (!ucsprof_proxy_is_stopping()) {
        serve_request(UCSPROF_SECOND);
        stop_if_last(nullptr);
    }
    /* The last thread runs the exit handlers, which need the program's descriptors. */
    while (ACQUIRE(proxy.watchdog_tid) != 0 && ucsprof_read_cpu_ns(LOAD(proxy.watchdog_tid)) != 0) {
        serve_request(UCSPROF_SECOND / 1000);
    }
    return nullptr;
}

void ucsprof_proxy_start(void (*run)(void))
{
    uint64_t deadline_ns = ucsprof_read_clock_ns(CLOCK_MONOTONIC) + START_TIMEOUT_NS;
    uint64_t now_ns;

    proxy.run = run;
    if (!ucsprof_background_thread_start(run_proxy, nullptr, "PROFILE_EXTRA=stalls")) {
        return;
    }
    for (uint32_t count; (count = ACQUIRE(proxy.ready_count)) < 2 &&
                         (now_ns = ucsprof_read_clock_ns(CLOCK_MONOTONIC)) < deadline_ns;) {
        ucsprof_futex_wait(&proxy.ready_count, count, deadline_ns - now_ns);
    }
}
