/* Divides the time of a stall among its causes. Times are in ticks. */
#ifndef UCSPROF_RUNTIME_STALLS_TIME_SPLIT_H
#define UCSPROF_RUNTIME_STALLS_TIME_SPLIT_H

#include "runtime/stalls/observation.h"

#pragma GCC visibility push(hidden)

typedef struct {
    uint64_t duration;
    /* The kernel's record of context switches, if `has_switches`. Time from a wakeup until the
     * thread gets a CPU is in `blocked`. */
    uint64_t blocked;
    uint64_t preempted;
    bool has_switches;
    uint64_t throttled; /* an upper bound */
} ucsprof_call_times_t;

typedef struct {
    ucsprof_cause_t cause;
    ucsprof_object_t object;
    const ucsprof_part_t *part; /* nullptr if there is no further evidence */
    uint64_t time;
} ucsprof_share_t;

typedef struct {
    uint32_t count;
    ucsprof_share_t shares[UCSPROF_MAX_PARTS + 2 * UCSPROF_CAUSE_COUNT + 3]; /* longest first */
} ucsprof_time_split_t;

/* The shares add up to at most times->duration. The cause of the rest is unknown. */
void ucsprof_time_split_compute(ucsprof_time_split_t *split,
                                const ucsprof_observation_t *observation,
                                const ucsprof_call_times_t *times);

#pragma GCC visibility pop

#endif
