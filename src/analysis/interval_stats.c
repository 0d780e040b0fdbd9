/* Subtracts and scales statistics and histograms. */
#include "analysis/interval_stats.h"

static int compare_bucket_with_bin(const void *bucket, const void *bin)
{
    return ORDER(*(const uint32_t *)bucket, ((const histogram_bin_t *)bin)->bucket);
}

/* For each of `earlier_bins`, removes the weight that it has in common with the element of `bins`
 * that lies `bucket_offset` buckets higher, from both. */
static void cancel_bins(GArray *bins, GArray *earlier_bins, int bucket_offset)
{
    for (guint i = 0; i < earlier_bins->len && bins->len > 0; i++) {
        histogram_bin_t *earlier = &g_array_index(earlier_bins, histogram_bin_t, i);
        uint32_t bucket = earlier->bucket + (uint32_t)bucket_offset;
        histogram_bin_t *bin =
            bsearch(&bucket, bins->data, bins->len, sizeof(*bin), compare_bucket_with_bin);

        if (bin != nullptr) {
            uint64_t common_weight = MIN(bin->weight, earlier->weight);

            bin->weight -= common_weight;
            earlier->weight -= common_weight;
        }
    }
}

/* Each snapshot measures the clock rate again, which can move old calls to an adjacent bucket. */
histogram_t histogram_subtract(const histogram_t *later, const histogram_t *earlier)
{
    g_autoptr(GArray) bins = histogram_get_bins(later);
    g_autoptr(GArray) earlier_bins = histogram_get_bins(earlier);
    histogram_t difference = {};

    cancel_bins(bins, earlier_bins, 0);
    cancel_bins(bins, earlier_bins, 1);
    cancel_bins(bins, earlier_bins, -1);
    for (guint i = 0; i < bins->len; i++) {
        const histogram_bin_t *bin = &g_array_index(bins, histogram_bin_t, i);
        uint64_t value = histogram_get_bucket_value(bin->bucket);

        if (bin->weight > 0) {
            histogram_add(&difference, CLAMP(value, later->min, later->max), bin->weight);
        }
    }
    return difference;
}

static uint64_t scale_value(uint64_t value, double factor)
{
    return (uint64_t)fmin(round((double)value * factor), 0x1p63);
}

void histogram_scale(histogram_t *histogram, double factor)
{
    g_autoptr(GArray) bins = histogram_get_bins(histogram);
    histogram_t scaled = {.min = histogram->min, .max = histogram->max};

    for (guint i = 0; i < bins->len; i++) {
        const histogram_bin_t *bin = &g_array_index(bins, histogram_bin_t, i);

        histogram_add_bucket(&scaled, bin->bucket, scale_value(bin->weight, factor));
    }
    histogram_clear(histogram);
    *histogram = scaled;
}

/* A variance is itself an estimate, and may shrink while calls are added. The new calls then get
 * their share, `count_share`, of the later variance. */
static double subtract_variance(double later, double earlier, double count_share)
{
    return MAX(later - earlier, later * count_share);
}

call_stats_t call_stats_subtract(const call_stats_t *later, const call_stats_t *earlier)
{
    call_stats_t difference = *later;
    double count_share;

    difference.count = subtract_saturating(later->count, earlier->count);
    difference.timed = subtract_saturating(later->timed, earlier->timed);
    difference.total = subtract_saturating(later->total, earlier->total);
    difference.self = subtract_saturating(later->self, earlier->self);
    difference.suspended = subtract_saturating(later->suspended, earlier->suspended);
    difference.overhead = subtract_saturating(later->overhead, earlier->overhead);
    difference.volume = subtract_saturating(later->volume, earlier->volume);
    difference.allocations = subtract_saturating(later->allocations, earlier->allocations);
    difference.allocated = subtract_saturating(later->allocated, earlier->allocated);
    difference.mismatched = subtract_saturating(later->mismatched, earlier->mismatched);
    count_share = (double)difference.count / (double)MAX(later->count, 1);
    difference.variance = subtract_variance(later->variance, earlier->variance, count_share);
    difference.inner_variance =
        subtract_variance(later->inner_variance, earlier->inner_variance, count_share);
    difference.histogram = histogram_subtract(&later->histogram, &earlier->histogram);
    return difference;
}

void call_stats_scale(call_stats_t *stats, double factor)
{
    uint64_t *sums[] = {&stats->count,  &stats->timed,       &stats->total,
                        &stats->self,   &stats->suspended,   &stats->overhead,
                        &stats->volume, &stats->allocations, &stats->allocated};

    for (size_t i = 0; i < G_N_ELEMENTS(sums); i++) {
        *sums[i] = scale_value(*sums[i], factor);
    }
    stats->variance *= factor * factor;
    stats->inner_variance *= factor * factor;
    histogram_scale(&stats->histogram, factor);
}
