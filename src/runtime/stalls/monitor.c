/* The watchdog's state for each thread. */
#include "runtime/stalls/monitor.h"

#include "runtime/stalls/ticks.h"
#include "runtime/state/lock.h"

#include <sys/param.h>

/* A thread is polled for this long after a record. So only sparse records pay for a wakeup. */
constexpr unsigned LINGER_MS = 8;

/* A thread whose records resume after this long is armed again at once, and polled only until its
 * latest record is UCSPROF_MIN_STALL_MS old. */
constexpr unsigned SPARSE_GAP_MS = 64;

/* Work that is due later than this is parked, and is done in batches on this grid. */
constexpr unsigned PARKING_MS = 64;

constexpr unsigned MAX_WAIT_INTERVAL_MS = 1024;

/* With many threads, a wait is first read after this time for each, which bounds the total cost. */
constexpr unsigned WAIT_DELAY_MS_PER_THREAD = 2;

/* A thread that does not record is watched for this long after it last held a contended mutex. */
constexpr unsigned HOLDER_TIMEOUT_MS = 4 * MAX_WAIT_INTERVAL_MS;

/* The shortest sleep: this, or the second value for each thread that is polled. */
constexpr uint64_t MIN_SLEEP_NS = 250'000;
constexpr uint64_t MIN_SLEEP_NS_PER_THREAD = 10'000;

typedef struct ucsprof_monitor {
    LIST_ENTRY(ucsprof_monitor) link;
    uint64_t due_time;
    bool is_armed;          /* or its notification has not been taken yet */
    bool is_sparse;         /* see SPARSE_GAP_MS */
    uint32_t serial;        /* of the thread's own context */
    uint64_t activity_time; /* of its latest record or notification; see HOLDER_TIMEOUT_MS */
    uint64_t next_wait_time;
    ucsprof_stall_slot_t *wait_slot; /* nullptr unless it has a WAIT entry */
    uint64_t wait_begin;
    uint64_t wait_cpu_ns;       /* the thread's, during that wait */
    uint64_t wait_reading_time; /* of the reading that the entry describes */
    ucsprof_probe_t probe;
    ucsprof_candidates_t candidates;
} monitor_t;

void ucsprof_monitors_init(ucsprof_monitors_t *monitors)
{
    ucsprof_object_pool_reserve(&monitors->pool, sizeof(monitor_t));
    ucsprof_stall_services_init(&monitors->services);
}

static monitor_t *create_monitor(ucsprof_monitors_t *monitors, uint32_t tid, ucsprof_watch_t *watch)
{
    monitor_t *monitor = ucsprof_object_pool_alloc(&monitors->pool, sizeof(*monitor));

    if (monitor != nullptr) {
        *monitor =
            (monitor_t){.candidates = {.services = &monitors->services, .probe = &monitor->probe}};
        ucsprof_probe_init(&monitors->services.probes, &monitor->probe, tid, watch);
        LIST_INSERT_HEAD(&monitors->active, monitor, link);
        monitors->count++;
    }
    return monitor;
}

static void clear_wait(ucsprof_monitors_t *monitors, monitor_t *monitor)
{
    ucsprof_slot_pool_free(&monitors->services.store.small_slots, monitor->wait_slot);
    monitor->wait_slot = nullptr;
}

static void destroy_monitor(ucsprof_monitors_t *monitors, monitor_t *monitor)
{
    ucsprof_signal_guard_t guard;

    if (monitor->probe.watch != nullptr) {
        ucsprof_lock(&guard);
        ucsprof_object_pool_free(&ucsprof_watches.pool, monitor->probe.watch);
        ucsprof_unlock(&guard);
    }
    clear_wait(monitors, monitor);
    ucsprof_probe_destroy(&monitors->services.probes, &monitor->probe);
    LIST_REMOVE(monitor, link);
    ucsprof_object_pool_free(&monitors->pool, monitor);
    monitors->count--;
}

static void move_monitor(struct ucsprof_monitor_list *list, monitor_t *monitor)
{
    LIST_REMOVE(monitor, link);
    LIST_INSERT_HEAD(list, monitor, link);
}

static void take_notifications(ucsprof_monitors_t *monitors, uint64_t now)
{
    ucsprof_watch_t *next;

    for (ucsprof_watch_t *watch =
             __atomic_exchange_n(&ucsprof_watches.notified, nullptr, __ATOMIC_ACQ_REL);
         watch != nullptr; watch = next) {
        monitor_t *monitor = watch->monitor ?: create_monitor(monitors, watch->tid, watch);

        next = watch->next_notified;
        watch->monitor = monitor;
        if (monitor != nullptr) {
            monitor->is_sparse = monitor->is_armed &&
                                 monitor->activity_time + ucsprof_ms_to_ticks(SPARSE_GAP_MS) < now;
            monitor->is_armed = false;
            monitor->activity_time = now;
            move_monitor(&monitors->active, monitor);
        }
    }
}

/* A deadlock's cycle may pass through a thread that has never recorded. */
static void watch_holder(ucsprof_monitors_t *monitors, uint32_t tid, uint64_t now)
{
    ucsprof_probe_t *probe = ucsprof_probes_find(&monitors->services.probes, tid);
    monitor_t *holder = probe ? (void *)((char *)probe - offsetof(monitor_t, probe))
                              : create_monitor(monitors, tid, nullptr);

    if (holder != nullptr && holder->probe.watch == nullptr) {
        holder->activity_time = now;
    }
}

/* Makes the WAIT entry describe the probe's latest reading. */
static void publish_wait(ucsprof_monitors_t *monitors, monitor_t *monitor)
{
    const ucsprof_reading_t *reading = &monitor->probe.reading;
    bool is_same_wait = monitor->wait_slot && monitor->wait_cpu_ns == reading->usage.cpu_ns;

    monitor->wait_reading_time = reading->time;
    if (reading->state != UCSPROF_THREAD_BLOCKED) {
        clear_wait(monitors, monitor);
        return;
    }
    if (is_same_wait && reading->evidence.object != UCSPROF_OBJECT_MUTEX) {
        return;
    }
    monitor->wait_cpu_ns = reading->usage.cpu_ns;
    monitor->wait_begin =
        is_same_wait ? monitor->wait_begin : reading->blocked_since ?: reading->time;
    monitor->wait_slot = monitor->wait_slot
                             ?: ucsprof_slot_pool_alloc(&monitors->services.store.small_slots,
                                                        UCSPROF_SMALL_SLOT_SIZE);
    if (monitor->wait_slot != nullptr) {
        ucsprof_wait_write(monitor->wait_slot, monitor->probe.tid, monitor->serial,
                           monitor->wait_begin, &reading->evidence);
    }
    if (reading->evidence.holder_tid != 0) {
        watch_holder(monitors, reading->evidence.holder_tid, reading->time);
    }
}

/* Returns the first multiple of `grid_ms` after `time`. */
static uint64_t round_to_grid(uint64_t time, uint64_t grid_ms)
{
    return time - time % ucsprof_ms_to_ticks(grid_ms) + ucsprof_ms_to_ticks(grid_ms);
}

/* Reads what a thread waits for if that is due, at intervals that double from `quiet_since`.
 * Returns false if the thread has exited. */
static bool update_wait(ucsprof_monitors_t *monitors, monitor_t *monitor, uint64_t quiet_since,
                        uint64_t now)
{
    uint64_t interval_ms = PARKING_MS;
    bool is_alive;

    if (now < monitor->next_wait_time) {
        return true;
    }
    is_alive = ucsprof_probe_read_wait(&monitors->services.probes, &monitor->probe);
    publish_wait(monitors, monitor);
    while (interval_ms < MAX_WAIT_INTERVAL_MS &&
           quiet_since + ucsprof_ms_to_ticks(interval_ms) < now) {
        interval_ms *= 2;
    }
    monitor->next_wait_time = round_to_grid(now, interval_ms);
    return is_alive;
}

/* The functions below return false if they have destroyed `monitor`. */

static bool examine_holder(ucsprof_monitors_t *monitors, monitor_t *monitor, uint64_t now)
{
    ucsprof_probe_t *probe = &monitor->probe;

    if (ucsprof_probes_find(&monitors->services.probes, probe->tid) != probe ||
        monitor->activity_time + ucsprof_ms_to_ticks(HOLDER_TIMEOUT_MS) < now ||
        !update_wait(monitors, monitor, monitor->wait_slot ? monitor->wait_begin : now, now)) {
        destroy_monitor(monitors, monitor);
        return false;
    }
    monitor->due_time = monitor->next_wait_time;
    return true;
}

static void note_activity(ucsprof_monitors_t *monitors, monitor_t *monitor,
                          const ucsprof_call_view_t *view, uint64_t now)
{
    uint64_t delay_ms = MAX(PARKING_MS, (uint64_t)monitors->count * WAIT_DELAY_MS_PER_THREAD);

    monitor->serial = view->own_serial;
    monitor->activity_time = MAX(monitor->activity_time, MIN(view->last_record_time, now));
    if (monitor->activity_time > monitor->wait_reading_time) {
        clear_wait(monitors, monitor);
        monitor->next_wait_time =
            round_to_grid(monitor->activity_time + ucsprof_ms_to_ticks(delay_ms - PARKING_MS / 2),
                          PARKING_MS / 2);
    }
}

static bool examine_thread(ucsprof_monitors_t *monitors, monitor_t *monitor, uint64_t now)
{
    ucsprof_watch_t *watch = monitor->probe.watch;
    uint64_t poll_time = now + ucsprof_ms_to_ticks(UCSPROF_MIN_STALL_MS);
    uint64_t linger = ucsprof_ms_to_ticks(monitor->is_sparse ? UCSPROF_MIN_STALL_MS : LINGER_MS);
    ucsprof_call_view_t view;
    bool is_quiet;

    monitor->due_time = ucsprof_candidates_update(&monitor->candidates, &view);
    if (view.has_exited) {
        /* A watch that is in the stack of notified ones must outlive that. */
        if (monitor->is_armed && !LOAD(watch->is_armed)) {
            monitor->due_time = poll_time;
            return true;
        }
        destroy_monitor(monitors, monitor);
        return false;
    }
    note_activity(monitors, monitor, &view, now);
    if (monitor->candidates.innermost == nullptr) {
        update_wait(monitors, monitor, monitor->activity_time, now);
        monitor->due_time = MIN(monitor->due_time, monitor->next_wait_time);
    } else if (monitor->probe.reading.time >
               MAX(monitor->wait_reading_time, monitor->activity_time)) {
        publish_wait(monitors, monitor);
    }
    /* A record can miss the flag as it is set. The poll after arming finds that record, unless the
     * thread has been descheduled in the middle of it. */
    is_quiet = monitor->activity_time + linger <= now;
    if (!is_quiet || !monitor->is_armed) {
        monitor->due_time = MIN(monitor->due_time, poll_time);
    } else if (view.is_in_record) {
        monitor->due_time = MIN(monitor->due_time, now + (now - monitor->activity_time) / 4);
    }
    if ((is_quiet || monitor->is_sparse) && !monitor->is_armed) {
        monitor->is_armed = true;
        __atomic_store_n(&watch->is_armed, true, __ATOMIC_SEQ_CST);
    }
    return true;
}

/* A call that ended just as its thread was armed has not notified, and a flush must not miss it. */
static bool needs_poll(const monitor_t *monitor)
{
    const ucsprof_watch_t *watch = monitor->probe.watch;

    return watch != nullptr &&
           (!monitor->is_armed || ACQUIRE(watch->posted_count) != watch->taken_count);
}

static void unpark_due_monitors(ucsprof_monitors_t *monitors, uint64_t now)
{
    monitor_t *next;

    monitors->parked_due_time = UINT64_MAX;
    for (monitor_t *monitor = LIST_FIRST(&monitors->parked); monitor != nullptr; monitor = next) {
        next = LIST_NEXT(monitor, link);
        if (monitor->due_time <= now + ucsprof_ms_to_ticks(PARKING_MS)) {
            move_monitor(&monitors->active, monitor);
        } else {
            monitors->parked_due_time = MIN(monitors->parked_due_time, monitor->due_time);
        }
    }
}

uint64_t ucsprof_monitors_run(ucsprof_monitors_t *monitors)
{
    uint64_t now = ucsprof_read_ticks();
    uint64_t due_time = UINT64_MAX;
    uint64_t polled_count = 0;
    monitor_t *next;

    take_notifications(monitors, now);
    if (now >= monitors->parked_due_time) {
        unpark_due_monitors(monitors, now);
    }
    for (monitor_t *monitor = LIST_FIRST(&monitors->active); monitor != nullptr; monitor = next) {
        bool is_polled = needs_poll(monitor);
        uint32_t count_before = monitors->count;

        next = LIST_NEXT(monitor, link);
        polled_count += is_polled;
        if ((is_polled || now >= monitor->due_time) &&
            !(monitor->probe.watch ? examine_thread : examine_holder)(monitors, monitor, now)) {
            continue;
        }
        /* A new holder is at the head of the list, so this pass does not reach it. */
        due_time = monitors->count > count_before ? now : due_time;
        if (monitor->due_time > now + ucsprof_ms_to_ticks(PARKING_MS)) {
            move_monitor(&monitors->parked, monitor);
            monitors->parked_due_time = MIN(monitors->parked_due_time, monitor->due_time);
        } else {
            due_time = MIN(due_time, monitor->due_time);
        }
    }
    return MAX(MIN(due_time, monitors->parked_due_time),
               ucsprof_read_ticks() +
                   ucsprof_ns_to_ticks(MAX(MIN_SLEEP_NS, polled_count * MIN_SLEEP_NS_PER_THREAD)));
}
