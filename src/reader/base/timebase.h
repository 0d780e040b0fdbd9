/* Converts the ticks of one process to nanoseconds, by linear interpolation between sync points. */
#ifndef UCSPROF_READER_BASE_TIMEBASE_H
#define UCSPROF_READER_BASE_TIMEBASE_H

#include "common/clock.h"
#include "model/numbers.h"

#include <glib.h>
#include <stdint.h>

/* Above any real time or duration, and low enough that a sum of three does not overflow. */
constexpr uint64_t TIME_LIMIT = UINT64_C(1) << 62;

/* The linear piece of the conversion from one sync point to the next. */
typedef struct {
    uint64_t ticks; /* at its start */
    uint64_t tick_count;
    uint64_t time; /* at its start */
    double ns_per_tick;
} clock_segment_t;

/* A zeroed timebase has no segments and converts every value to 0. */
typedef struct {
    GArray *segments;           /* clock_segment_t, or nullptr */
    double ns_per_tick;         /* over the whole run */
    ucsprof_sync_point_t first; /* the first sync point */
    uint64_t last_ticks;        /* of the last sync point */
} timebase_t;

static inline uint64_t scale_ticks(uint64_t ticks, double ns_per_tick)
{
    double ns = (double)ticks * ns_per_tick + 0.5;

    return ns < (double)TIME_LIMIT ? (uint64_t)(int64_t)ns : TIME_LIMIT;
}

/* Orders ucsprof_sync_point_t by ticks, for qsort(). */
int compare_sync_points(const void *left, const void *right);

/* Builds a timebase whose time 0 is the first of `points`, an array of ucsprof_sync_point_t.
 * Ignores a point that is not later than its predecessor. With fewer than two points left, the
 * timebase is zeroed. */
void timebase_init(timebase_t *timebase, const GArray *points);

void timebase_clear(timebase_t *timebase);

static inline bool timebase_is_valid(const timebase_t *timebase)
{
    return timebase->segments != nullptr;
}

/* Adds `offset` to every time. */
void timebase_shift(timebase_t *timebase, uint64_t offset);

/* From `time` on, `offset` is added to the times. */
typedef struct {
    uint64_t time;
    int64_t offset;
} clock_step_t;

/* Returns new segments for a valid `timebase`, with `steps` applied. `steps` holds clock_step_t by
 * time, from time 0, with offsets that do not decrease. */
GArray *timebase_create_stepped_segments(const timebase_t *timebase, const GArray *steps);

/* `timebases` are valid, aligned, and based on one hardware counter. Gives them common segments,
 * made from all their sync points. A timebase that disagrees with those keeps its own segments.
 * ns_per_tick does not change. */
void timebase_share_segments(const GPtrArray *timebases);

/* Converts `ticks`, and stores the segment that it used in *cache, shortened so that both its
 * ticks and its ns are below TIME_LIMIT. */
uint64_t timebase_get_time_slow(const timebase_t *timebase, uint64_t ticks, clock_segment_t *cache);

/* *cache starts zeroed and belongs to `timebase`. */
static inline uint64_t timebase_get_time_cached(const timebase_t *timebase, uint64_t ticks,
                                                clock_segment_t *cache)
{
    if (G_LIKELY(ticks - cache->ticks < cache->tick_count)) {
        /* scale_ticks() without its range checks, which the cached tick_count makes redundant. */
        return cache->time +
               (uint64_t)(int64_t)((double)(int64_t)(ticks - cache->ticks) * cache->ns_per_tick +
                                   0.5);
    }
    return timebase_get_time_slow(timebase, ticks, cache);
}

static inline uint64_t timebase_get_time(const timebase_t *timebase, uint64_t ticks)
{
    clock_segment_t cache;

    return timebase_get_time_slow(timebase, ticks, &cache);
}

static inline uint64_t timebase_get_duration(const timebase_t *timebase, uint64_t ticks)
{
    return scale_ticks(ticks, timebase->ns_per_tick);
}

#endif
