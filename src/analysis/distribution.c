/* Interpolated quantiles and winsorized moments of a histogram. */
#include "analysis/distribution.h"

#include <math.h>

distribution_t distribution_create(const histogram_t *histogram)
{
    return (distribution_t){histogram_get_bins(histogram), (double)histogram->weight};
}

void distribution_clear(distribution_t *distribution)
{
    g_clear_pointer(&distribution->bins, g_array_unref);
}

static double get_bin_value(const distribution_t *distribution, guint index)
{
    return (double)histogram_get_bucket_value(
        g_array_index(distribution->bins, histogram_bin_t, index).bucket);
}

static double get_bin_weight(const distribution_t *distribution, guint index)
{
    return (double)g_array_index(distribution->bins, histogram_bin_t, index).weight;
}

double distribution_get_quantile(const distribution_t *distribution, double fraction)
{
    double remaining = CLAMP(fraction, 0, 1) * distribution->weight;
    guint last = distribution->bins->len - 1;
    guint index = 0;
    double offset; /* from the middle of the bin's weight: -0.5 to 0.5 */
    double value;
    double neighbor;

    for (; index < last && remaining > get_bin_weight(distribution, index); index++) {
        remaining -= get_bin_weight(distribution, index);
    }
    offset = remaining / get_bin_weight(distribution, index) - 0.5;
    value = get_bin_value(distribution, index);
    neighbor = get_bin_value(distribution, offset < 0 ? index - (index > 0) : MIN(index + 1, last));
    /* No call lies in the gap to a bin that is not adjacent. */
    if (fabs(neighbor - value) > BUCKET_STEP * fmax(value, neighbor)) {
        return value;
    }
    return value + fabs(offset) * (neighbor - value);
}

moments_t distribution_get_moments(const distribution_t *distribution, double max_value)
{
    double sum = 0;
    double square_sum = 0;
    double mean;

    for (guint i = 0; i < distribution->bins->len; i++) {
        double value = fmin(get_bin_value(distribution, i), max_value);

        sum += get_bin_weight(distribution, i) * value;
        square_sum += get_bin_weight(distribution, i) * value * value;
    }
    mean = sum / distribution->weight;
    return (moments_t){mean, fmax(square_sum / distribution->weight - mean * mean, 0)};
}
