/* The recording thread's side of a watch. */
#include "runtime/buffers/watch.h"

#include "runtime/buffers/thread_context.h"
#include "runtime/state/background_thread.h"
#include "runtime/state/clock.h"
#include "runtime/state/lock.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/resource.h>

/* The low bits of the id of a thread's CPU clock, which are part of the kernel's ABI. */
enum {
    CLOCK_BITS_USER_AND_KERNEL = 4,
    CLOCK_BITS_USER = 5,
    CLOCK_BITS_SCHEDULER = 6
};

ucsprof_watches_t ucsprof_watches;
UCSPROF_WIPE_ON_FORK(ucsprof_watches);

static uint64_t read_thread_clock(uint32_t tid, unsigned clock_bits)
{
    struct timespec time = {};

    clock_gettime((clockid_t)(~tid << 3 | clock_bits), &time);
    return ucsprof_timespec_to_ns(time);
}

uint64_t ucsprof_read_cpu_ns(uint32_t tid)
{
    return read_thread_clock(tid, CLOCK_BITS_SCHEDULER);
}

bool ucsprof_usage_read_times(ucsprof_usage_t *usage, uint32_t tid)
{
    usage->user_ns = read_thread_clock(tid, CLOCK_BITS_USER);
    usage->kernel_ns =
        MAX(read_thread_clock(tid, CLOCK_BITS_USER_AND_KERNEL), usage->user_ns) - usage->user_ns;
    usage->cpu_ns = ucsprof_read_cpu_ns(tid);
    return usage->cpu_ns != 0;
}

void ucsprof_watches_wake_watchdog(ucsprof_watches_t *watches)
{
    if (__atomic_exchange_n(&watches->needs_wakeup, 0, __ATOMIC_SEQ_CST) != 0) {
        STORE(watches->wakeup_time, ucsprof_read_ticks());
        ucsprof_futex_wake(&watches->needs_wakeup);
    }
}

static void push_notified(ucsprof_watches_t *watches, ucsprof_watch_t *watch)
{
    ucsprof_watch_t *top = LOAD(watches->notified);

    if (LOAD(watches->wakeup_time) == 0) {
        STORE(watches->wakeup_time, ucsprof_read_ticks());
    }
    do {
        watch->next_notified = top;
    } while (!COMPARE_EXCHANGE(watches->notified, &top, watch));
    ucsprof_watches_wake_watchdog(watches);
}

void ucsprof_watch_notify(ucsprof_watch_t *watch)
{
    if (LOAD(watch->is_armed) && __atomic_exchange_n(&watch->is_armed, false, __ATOMIC_ACQ_REL)) {
        push_notified(&ucsprof_watches, watch);
    }
}

ucsprof_watch_t *ucsprof_watch_attach(ucsprof_thread_context_t *own)
{
    ucsprof_watch_t *watch = ucsprof_watches.is_enabled
                                 ? ucsprof_object_pool_alloc(&ucsprof_watches.pool, sizeof(*watch))
                                 : nullptr;

    ASSERT_LOCK_HELD();
    if (watch != nullptr) {
        memset(watch, 0, offsetof(ucsprof_watch_t, ended_calls));
        watch->tid = own->live.tid;
        watch->own = watch->current = own;
        own->watch = watch;
        push_notified(&ucsprof_watches, watch);
    }
    return watch;
}

void ucsprof_watch_detach(ucsprof_watch_t *watch)
{
    ucsprof_signal_guard_t guard;

    if (watch != nullptr) {
        ucsprof_lock(&guard);
        watch->current->watch = nullptr;
        watch->own = watch->current = nullptr;
        ucsprof_watch_notify(watch);
        ucsprof_unlock(&guard);
    }
}

void ucsprof_watch_set_context(ucsprof_watch_t *watch, ucsprof_thread_context_t *context)
{
    watch->current->watch = nullptr;
    context->watch = watch;
    RELEASE(watch->current, context);
    ucsprof_watch_notify(watch);
}

static void list_scopes(const ucsprof_frame_t *frame, ucsprof_scope_list_t *list)
{
    uint32_t first = UCSPROF_MAX_LISTED_SCOPES;

    for (; frame->depth > 0 && first > 0; frame = frame->outer) {
        if (frame->live.site != 0) {
            list->sites[--first] = frame->live.site;
        }
    }
    list->count = UCSPROF_MAX_LISTED_SCOPES - first;
    memmove(list->sites, list->sites + first, list->count * sizeof(list->sites[0]));
}

static void read_own_usage(ucsprof_usage_t *usage, uint32_t tid)
{
    int saved_errno = errno;
    struct rusage resources;

    if (getrusage(RUSAGE_THREAD, &resources) == 0 && ucsprof_usage_read_times(usage, tid)) {
        usage->minor_faults = (uint64_t)resources.ru_minflt;
        usage->major_faults = (uint64_t)resources.ru_majflt;
    }
    errno = saved_errno;
}

void ucsprof_watch_end_call(const ucsprof_thread_context_t *context, uint32_t site, uint64_t now)
{
    const ucsprof_frame_t *frame = context->stack.top;
    ucsprof_watch_t *watch = context->watch;
    ucsprof_ended_call_t *ended;

    if (now - frame->live.begin < UCSPROF_MIN_STALL_MS * LOAD(ucsprof_timebase.ticks_per_ms) ||
        watch->posted_count - ACQUIRE(watch->taken_count) == UCSPROF_ENDED_CALL_CAPACITY) {
        return;
    }
    ended = &watch->ended_calls[watch->posted_count % UCSPROF_ENDED_CALL_CAPACITY];
    *ended = (ucsprof_ended_call_t){
        .call = {context->serial, site, frame->depth, frame->live.begin},
        .end = now,
        .blocked = frame->extra.blocked,
        .preempted = frame->extra.preempted,
        .fork_cpu_ns = watch->fork.begin >= frame->live.begin && watch->fork.sequence % 2 == 0
                           ? watch->fork.cpu_ns
                           : 0,
        .has_switches = context->switches.page != nullptr,
        .has_children = frame->children != 0,
    };
    list_scopes(frame->outer, &ended->callers);
    if (LOAD(watch->is_observed)) {
        read_own_usage(&ended->usage, watch->tid);
    }
    RELEASE(watch->posted_count, watch->posted_count + 1);
    ucsprof_watch_notify(watch);
}
