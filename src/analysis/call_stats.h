/* The statistics of a set of calls, and how they add up. Times are in nanoseconds. */
#ifndef UCSPROF_ANALYSIS_CALL_STATS_H
#define UCSPROF_ANALYSIS_CALL_STATS_H

#include "analysis/analysis.h"
#include "model/totals.h"

/* All zero is the empty set. */
typedef struct {
    uint64_t count;
    uint64_t timed; /* the calls that `total` covers; if 0, the times are meaningless */
    uint64_t total;
    uint64_t self;
    uint64_t suspended;
    uint64_t overhead; /* the part of `total` that the profiler spent on inner records */
    uint64_t volume;
    uint64_t allocations;
    uint64_t allocated;
    uint64_t mismatched;
    histogram_t histogram;

    double variance;       /* of `total`; if not 0, all times are estimates */
    double inner_variance; /* of the inner scopes' totals, which adds to that of `self` */
    /* The average number of unsampled calls for each sampled call in the histogram. */
    double unsampled_ratio;
    uint64_t floor;           /* the histogram cannot resolve durations below this */
    bool lacks_self;          /* `self` is unknown, or the site's kind has none */
    bool lacks_overhead;      /* the cost of a scope was not measured */
    bool lacks_histogram;     /* some durations are missing from the histogram */
    bool self_is_minimum;     /* a call began before the log or the selected range */
    bool is_partial;          /* from a sampled log: the count and the sums are lower bounds */
    bool has_estimated_count; /* `count` is extrapolated from a sample */
} call_stats_t;

/* The times that follow from a call_stats_t. Each is VALUE_UNKNOWN if it cannot be computed. */
typedef struct {
    estimate_t total; /* if it is an estimate, so are the average and the percentiles */
    estimate_t self;  /* may be an estimate although the total is exact */
    uint64_t avg;
    uint64_t min;
    uint64_t p50;
    uint64_t p90;
    uint64_t p99;
    uint64_t p999;
    uint64_t max;
} timing_t;

timing_t call_stats_get_timing(const call_stats_t *stats);

static inline uint64_t get_rounded_average(uint64_t total, uint64_t count)
{
    return (total + count / 2) / count;
}

/* The effective sample size of the histogram. */
static inline double call_stats_get_sample_count(const call_stats_t *stats)
{
    return (double)MIN(stats->timed, stats->histogram.weight) / (1 + stats->unsampled_ratio);
}

/* stats->overhead as a fraction of stats->total, from 0 to 1. */
static inline double call_stats_get_overhead_share(const call_stats_t *stats)
{
    return (double)MIN(stats->overhead, stats->total) / (double)MAX(stats->total, 1);
}

/* Returns the number of its calls that have a duration. */
uint64_t accumulator_count_calls_with_duration(const accumulator_t *accumulator);

/* Decoding the histogram is most of the cost, so `with_histogram` can omit it. */
void call_stats_add_accumulator(call_stats_t *stats, const accumulator_t *accumulator,
                                bool with_histogram);

/* Returns the variance of a total after adding `duration` from a log with coarse timestamps. A
 * call that spans a tick stands for a whole tick of such calls, and a long call is off by up to a
 * tick. The minimum is one tick squared: if no call spans a tick, they still took some time. */
static inline double add_coarse_variance(double variance, uint64_t duration)
{
    return MAX(variance, (double)(FAST_TICK * FAST_TICK)) +
           (double)(MIN(duration, FAST_TICK) * FAST_TICK);
}

/* Adds `duration` to the histogram, but not to the count or the total. `resolution` is
 * process_get_log_resolution() of the log that it comes from. */
static inline void call_stats_add_logged(call_stats_t *stats, uint64_t resolution,
                                         uint64_t duration)
{
    stats->timed++;
    histogram_add(&stats->histogram, duration, 1);
    if (G_UNLIKELY(resolution != 0)) {
        stats->floor = resolution;
        stats->variance = add_coarse_variance(stats->variance, duration);
    }
}

/* Adds the `duration` of something that does not nest. Does not increment the count. */
static inline void call_stats_add_interval(call_stats_t *stats, uint64_t duration)
{
    stats->total += duration;
    stats->lacks_self = true;
    call_stats_add_logged(stats, 0, duration);
}

void call_stats_merge(call_stats_t *destination, const call_stats_t *source);

/* Frees the histogram, and leaves the empty set. */
void call_stats_clear(call_stats_t *stats);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(call_stats_t, call_stats_clear)

#endif
