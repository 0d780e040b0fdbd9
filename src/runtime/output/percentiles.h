/* Merges the histograms of accumulators, and finds percentiles as profile_dump does. */
#ifndef UCSPROF_RUNTIME_OUTPUT_PERCENTILES_H
#define UCSPROF_RUNTIME_OUTPUT_PERCENTILES_H

#include "runtime/buffers/accumulator.h"

#pragma GCC visibility push(hidden)

/* Zero `used_groups` and `weight` to make it empty; `counts` needs no initialization. */
typedef struct ucsprof_merged_histogram {
    uint64_t used_groups; /* bit i: counts[i] is initialized */
    uint64_t weight;
    uint64_t counts[UCSPROF_GROUPS][UCSPROF_GROUP_BUCKETS];
} ucsprof_merged_histogram_t;

/* Adds the durations of `accumulator`, whose thread may still be recording. Needs the lock. */
void ucsprof_merged_histogram_add(ucsprof_merged_histogram_t *histogram,
                                  const ucsprof_accumulator_t *accumulator);

/* Returns the midpoint, in ticks, of the bucket that holds the quantile permille / 1000, or 0 if
 * the histogram is empty. */
uint64_t ucsprof_merged_histogram_get_permille(const ucsprof_merged_histogram_t *histogram,
                                               unsigned permille);

#pragma GCC visibility pop

#endif
