/* Selects the clock, and measures its rate against CLOCK_MONOTONIC while the process runs. */
#ifndef UCSPROF_RUNTIME_STATE_CLOCK_H
#define UCSPROF_RUNTIME_STATE_CLOCK_H

#include "runtime/state/process.h"

#pragma GCC visibility push(hidden)

/* Fork-local. */
typedef struct UCSPROF_PAGE_ALIGNED {
    ucsprof_control_t *control; /* holds the sync points */
    uint64_t ticks_per_ms;
    int64_t ticks_per_ns;    /* in fixed point */
    uint64_t next_sync_time; /* in ticks; UINT64_MAX while a thread is adding a sync point */
} ucsprof_timebase_t;

/* The profiler's own overhead on this machine, in ticks. record/ measures it. */
typedef struct {
    double read;         /* of one clock read */
    double scope;        /* of one empty scope */
    double request;      /* of one record of a request */
    uint64_t read_ticks; /* `read`, for code outside a floating-point guard */
} ucsprof_cost_t;

extern ucsprof_timebase_t ucsprof_timebase;
extern ucsprof_cost_t ucsprof_cost;

/* True if the cycle counter is a reliable clock, given the kernel's `current` and `available` clock
 * sources and whether the processor reports an invariant counter. */
bool ucsprof_clock_is_counter_reliable(ucsprof_text_t current, ucsprof_text_t available,
                                       bool is_invariant);

/* Sets ucsprof_hot.clock and ucsprof_hot.cycles from the settings, and takes the first sync point.
 */
void ucsprof_clock_select(void);

/* Returns CLOCK_REALTIME, in ns, at the time of ucsprof_clock_select(). */
uint64_t ucsprof_clock_get_load_time(void);

/* Stores the first sync points and the start time in a new control block. */
void ucsprof_timebase_init(ucsprof_timebase_t *timebase, ucsprof_control_t *control);

/* Adds a sync point if the run's length has doubled since the last one. `now` is in ticks.
 * Async-signal-safe. */
void ucsprof_timebase_sync(ucsprof_timebase_t *timebase, uint64_t now);

/* Returns the second on the clock of format/history.h, and sets *end to when it ends. `now` is the
 * current time. Both are in ticks. */
uint32_t ucsprof_timebase_get_second(const ucsprof_timebase_t *timebase, uint64_t now,
                                     uint64_t *end);

/* Converts a duration to ns. */
uint64_t ucsprof_timebase_to_ns(const ucsprof_timebase_t *timebase, uint64_t ticks);

/* Returns the time, in ticks, at which to retry an operation that has just failed for lack of
 * space. */
uint64_t ucsprof_timebase_get_retry_time(const ucsprof_timebase_t *timebase);

/* Call it inside a floating-point guard or a signal guard. */
double ucsprof_timebase_get_ns_per_tick(const ucsprof_timebase_t *timebase);

/* Converts a CLOCK_MONOTONIC time to ticks. */
uint64_t ucsprof_timebase_to_ticks(const ucsprof_timebase_t *timebase, uint64_t monotonic_ns);

#pragma GCC visibility pop

#endif
