/* Detects that the whole process was not running: stopped by a signal, or throttled by its cgroup.
 * Either suspends the watchdog too. Times are in ticks. */
#ifndef UCSPROF_RUNTIME_STALLS_SUSPENSIONS_H
#define UCSPROF_RUNTIME_STALLS_SUSPENSIONS_H

#include <limits.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

constexpr unsigned UCSPROF_KEPT_STOP_COUNT = 4;

/* Starts zeroed. */
typedef struct {
    struct {
        uint64_t begin;
        uint64_t end;
        uint64_t uncertainty;         /* so much of this range may lie before or after the stop */
    } stops[UCSPROF_KEPT_STOP_COUNT]; /* a ring */
    uint32_t stop_count;
    uint64_t work_time;    /* since when the watchdog has been awake without a check for stops */
    uint64_t run_delay_ns; /* the watchdog's, at the latest check for a stop */
    uint64_t throttled_ns; /* the cgroup's, at baseline_time */
    uint64_t previous_throttled_ns; /* the same before the current wakeup */
    uint64_t baseline_time;
    char cpu_stat_path[PATH_MAX]; /* empty if the cgroup's statistics are unavailable */
} ucsprof_suspensions_t;

void ucsprof_suspensions_init(ucsprof_suspensions_t *suspensions);

/* The watchdog calls these around each sleep. It should have woken at `due_time`. They make no
 * system call unless it is late, or a baseline is due. */
void ucsprof_suspensions_begin_sleep(ucsprof_suspensions_t *suspensions);
void ucsprof_suspensions_end_sleep(ucsprof_suspensions_t *suspensions, uint64_t due_time);

/* Returns an upper bound of the time between `begin` and `end` for which the process was stopped.
 * It is 0 unless the range certainly has a part of a stop. */
uint64_t ucsprof_suspensions_get_stopped(ucsprof_suspensions_t *suspensions, uint64_t begin,
                                         uint64_t end);

/* Returns the cgroup's total throttled time, summed over its CPUs, or 0. */
uint64_t ucsprof_suspensions_read_throttled_ns(const ucsprof_suspensions_t *suspensions);

#pragma GCC visibility pop

#endif
