/* Statistics of an interval between two snapshots of a running process. */
#ifndef UCSPROF_ANALYSIS_INTERVAL_STATS_H
#define UCSPROF_ANALYSIS_INTERVAL_STATS_H

#include "analysis/call_stats.h"

/* Returns a new histogram of the durations that `later` has gained over `earlier`. Its min and max
 * are accurate only to a bucket. */
histogram_t histogram_subtract(const histogram_t *later, const histogram_t *earlier);

/* Multiplies the weight of each bucket by `factor`, rounded to the nearest integer. */
void histogram_scale(histogram_t *histogram, double factor);

/* Returns the statistics of the calls that `later` has gained over `earlier`. No field goes below
 * 0, although totals are read while they change. Free the result with call_stats_clear(). */
call_stats_t call_stats_subtract(const call_stats_t *later, const call_stats_t *earlier);

/* Extrapolates `stats` to `factor` times as many calls with the same distribution. */
void call_stats_scale(call_stats_t *stats, double factor);

#endif
