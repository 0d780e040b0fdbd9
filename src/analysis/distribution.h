/* A histogram as a continuous distribution, for statistical tests. Values are nanoseconds. */
#ifndef UCSPROF_ANALYSIS_DISTRIBUTION_H
#define UCSPROF_ANALYSIS_DISTRIBUTION_H

#include "model/histogram.h"

/* An upper bound on the relative distance between adjacent buckets of a profile's histograms. */
constexpr double BUCKET_STEP = 0.07;

typedef struct {
    GArray *bins; /* histogram_bin_t, in ascending order */
    double weight;
} distribution_t;

typedef struct {
    double mean;
    double variance;
} moments_t;

/* `histogram` must not be empty. */
distribution_t distribution_create(const histogram_t *histogram);
void distribution_clear(distribution_t *distribution);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(distribution_t, distribution_clear)

/* The value that `fraction` of the weight does not exceed, interpolated between adjacent buckets.
 * `fraction` is clamped to [0, 1]. */
double distribution_get_quantile(const distribution_t *distribution, double fraction);

/* The mean and variance after each value above `max_value` is replaced by `max_value`. */
moments_t distribution_get_moments(const distribution_t *distribution, double max_value);

#endif
