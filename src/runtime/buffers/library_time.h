/* PROFILE_CLOCK=fast: measures the library's own time inside timed calls, so that their durations
 * can exclude it. Times are in ticks.
 *
 * The slow path runs rarely, so its code is not cached and its time varies. A timed call contains
 * it in two ways: from its begin record to the library's return, and for each timed call inside it.
 * Both would otherwise dominate the high percentiles of a short call. */
#ifndef UCSPROF_RUNTIME_BUFFERS_LIBRARY_TIME_H
#define UCSPROF_RUNTIME_BUFFERS_LIBRARY_TIME_H

#include "runtime/state/clock.h"

#include <sys/param.h>

/* The most that a call excludes, in clock reads: about two timed calls. More of them inside one
 * call are no rare event, and a preemption in the library is the call's own. */
constexpr unsigned UCSPROF_MAX_EXCLUDED_READS = 64;

/* All zero is the initial state. */
typedef struct {
    uint64_t *return_time; /* gets a clock reading as the library returns; or nullptr */
    uint64_t *baseline;    /* gets `total` at the same time; or nullptr */
    uint64_t total;        /* of the entries into the library while open_count > 0 */
    uint64_t total_limit;  /* from this total on, no open call can exclude more */
    uint64_t entry_time;   /* of the current entry, if it is measured; otherwise 0 */
    uint32_t open_count;   /* timed calls that stand for others; too high if one ends elsewhere */
    /* The latest such span or request stage. Unlike a scope, it has no frame to hold a baseline. */
    uint64_t interval_key;
    uint64_t interval_baseline;
} ucsprof_library_time_t;

static inline uint64_t ucsprof_library_time_limit(uint64_t ticks)
{
    return MIN(ticks, UCSPROF_MAX_EXCLUDED_READS * ucsprof_cost.read_ticks);
}

/* Starts to measure for a timed call whose begin is being recorded. */
static inline void ucsprof_library_time_open(ucsprof_library_time_t *time, uint64_t *baseline)
{
    time->baseline = baseline;
    time->total_limit = time->total + 2 * ucsprof_library_time_limit(UINT64_MAX);
    time->open_count++;
}

/* Returns the library's time inside the call that has `baseline`, which is ending. */
static inline uint64_t ucsprof_library_time_close(ucsprof_library_time_t *time, uint64_t baseline)
{
    time->open_count -= time->open_count > 0;
    return ucsprof_library_time_limit(time->total - baseline);
}

/* The same two for a span or a request stage, which `key` identifies. The second returns 0 unless
 * it is the latest one that this context has begun. */
static inline void ucsprof_library_time_open_interval(ucsprof_library_time_t *time, uint64_t key)
{
    time->open_count -= time->interval_key != 0 && time->open_count > 0;
    time->interval_key = key;
    ucsprof_library_time_open(time, &time->interval_baseline);
}

static inline uint64_t ucsprof_library_time_close_interval(ucsprof_library_time_t *time,
                                                           uint64_t key)
{
    if (key != time->interval_key) {
        return 0;
    }
    time->interval_key = 0;
    return ucsprof_library_time_close(time, time->interval_baseline);
}

/* Call it as early as possible on the way to the slow path. */
UCSPROF_HOT void ucsprof_library_time_start(ucsprof_library_time_t *time)
{
    if (time->open_count > 0) {
        time->entry_time = ucsprof_read_ticks();
    }
}

/* The last step of the slow path, before it exits the context. */
UCSPROF_HOT void ucsprof_library_time_stop(ucsprof_library_time_t *time)
{
    uint64_t *return_time = time->return_time;

    if (time->entry_time != 0 && time->open_count > (time->baseline != nullptr)) {
        time->total += ucsprof_library_time_limit(ucsprof_read_ticks() - time->entry_time);
        time->open_count = time->total < time->total_limit ? time->open_count : 0;
    }
    time->entry_time = 0;
    if (return_time != nullptr) {
        if (time->baseline != nullptr) {
            *time->baseline = time->total;
        }
        time->baseline = time->return_time = nullptr;
        *return_time = ucsprof_read_ticks();
    }
}

#endif
