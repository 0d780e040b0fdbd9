/* Attributes the time of a call, a request or a thread's interval to the causes of stalls. */
#ifndef UCSPROF_ANALYSIS_CAUSES_H
#define UCSPROF_ANALYSIS_CAUSES_H

#include "analysis/request_path.h"
#include "model/stall.h"

/* Nothing shorter is attributed: it cannot contain much of a stall. */
constexpr uint64_t MIN_ATTRIBUTED_DURATION = 1'000'000;

/* The part of a stall that falls into the interval. The order of a stall's parts in time is
 * unknown, so where the interval cuts the stall, `time` is the least that must lie inside. */
typedef struct {
    const stall_t *stall;
    const stall_part_t *part;
    uint64_t time;
} cause_share_t;

/* Points into the stall_set_t that it was computed from. */
typedef struct {
    uint64_t duration;
    GArray *shares; /* cause_share_t, by descending time */
    /* They add up to `duration`: time that no share covers is UNKNOWN. */
    uint64_t cause_times[UCSPROF_CAUSE_COUNT];
    ucsprof_cause_t cause; /* the one with the most time */
    /* Of a request: its longest wait for another thread. Its `context` is nullptr if that is under
     * a tenth of `duration`. */
    request_segment_t queue_wait;
    thread_activity_t queue_activity; /* of that thread, meanwhile */
} causes_t;

/* The parts of `stall` alone. The result's duration excludes stall->nested. */
causes_t *causes_compute_for_stall(const stall_t *stall);

/* What the holder of the mutex of `share` was doing during that stall. */
causes_t *causes_compute_for_holder(const stall_set_t *set, const cause_share_t *share);

/* A scope gets the stalls inside it. A request gets those of each thread that served it, and for
 * time between two threads, those of the thread that took it. */
causes_t *causes_compute_for_call(const stall_set_t *set, const slow_call_t *call);

void causes_free(causes_t *causes);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(causes_t, causes_free)

static inline bool causes_are_empty(const causes_t *causes)
{
    return causes->shares->len == 0 && causes->queue_wait.context == nullptr;
}

/* The longest share whose cause is known, or else the longest, or nullptr. */
const cause_share_t *causes_get_main_share(const causes_t *causes);

static inline bool process_has_stalls(const process_t *process)
{
    return (process->extra & UCSPROF_EXTRA_STALLS) != 0;
}

/* True if any selected process was recorded with PROFILE_EXTRA=stalls. */
bool analysis_has_stalls(const analysis_t *analysis);

/* True if the name, the thread and the end of `stall` are selected. */
bool stall_is_selected(const analysis_t *analysis, const stall_t *stall);

#endif
