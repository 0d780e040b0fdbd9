/* Schedules the watchdog's work on each thread, and keeps the WAIT entries of blocked threads.
 *
 * A thread that records is polled every UCSPROF_MIN_STALL_MS, which costs the thread nothing. One
 * that has stopped recording is armed: it is examined only when something is due, or when its next
 * record notifies the watchdog. Times are in ticks. */
#ifndef UCSPROF_RUNTIME_STALLS_MONITOR_H
#define UCSPROF_RUNTIME_STALLS_MONITOR_H

#include "runtime/stalls/candidates.h"

#pragma GCC visibility push(hidden)

LIST_HEAD(ucsprof_monitor_list, ucsprof_monitor);

/* Starts zeroed. */
typedef struct {
    struct ucsprof_monitor_list active; /* visited at every wakeup */
    struct ucsprof_monitor_list parked; /* armed, with nothing due before parked_due_time */
    uint64_t parked_due_time;
    uint32_t count;
    ucsprof_object_pool_t pool;
    ucsprof_stall_services_t services;
} ucsprof_monitors_t;

/* Does in advance what the first reading of a stall would otherwise need mmap() for. That blocks
 * for as long as another thread is in munmap(). */
void ucsprof_monitors_init(ucsprof_monitors_t *monitors);

/* Examines the threads that need it. Returns when to call it again if no thread notifies. */
uint64_t ucsprof_monitors_run(ucsprof_monitors_t *monitors);

#pragma GCC visibility pop

#endif
