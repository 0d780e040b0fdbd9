/* The sparse histogram: an open-addressing hash table from bucket to weight. */
#include "model/histogram.h"

#include "model/numbers.h"

#include <math.h>

enum {
    INITIAL_CAPACITY = 8,
    BUCKETS_PER_OCTAVE = 1 << HISTOGRAM_BITS
};

uint64_t histogram_get_bucket_value(uint32_t bucket)
{
    unsigned shift = bucket < BUCKETS_PER_OCTAVE ? 0 : (bucket >> HISTOGRAM_BITS) - 1;

    return ((uint64_t)(bucket - (shift << HISTOGRAM_BITS)) << shift) +
           ((UINT64_C(1) << shift) >> 1);
}

/* Returns the slot of `bucket`, or the free slot for it. Fibonacci hashing scatters the runs of
 * adjacent buckets that real histograms consist of. */
static inline histogram_bin_t *find_slot(const histogram_t *histogram, uint32_t bucket)
{
    uint32_t index = (uint32_t)((uint64_t)(bucket * 0x9e3779b9U) * histogram->capacity >> 32);

    while (histogram->slots[index].bucket != bucket && histogram->slots[index].weight != 0) {
        index = (index + 1) & (histogram->capacity - 1);
    }
    return &histogram->slots[index];
}

[[gnu::noinline]] static void grow_table(histogram_t *histogram)
{
    g_autofree histogram_bin_t *old_slots = histogram->slots;
    uint32_t old_capacity = histogram->capacity;

    histogram->capacity = MAX(2 * old_capacity, INITIAL_CAPACITY);
    histogram->slots = g_new0(histogram_bin_t, histogram->capacity);
    histogram->used = 0;
    for (uint32_t i = 0; i < old_capacity; i++) {
        if (old_slots[i].weight != 0) {
            *find_slot(histogram, old_slots[i].bucket) = old_slots[i];
            histogram->used++;
        }
    }
}

void histogram_add_bucket(histogram_t *histogram, uint32_t bucket, uint64_t weight)
{
    histogram_bin_t *slot;

    if (weight == 0) {
        return;
    }
    if (G_UNLIKELY(2 * histogram->used >= histogram->capacity)) {
        grow_table(histogram);
    }
    slot = find_slot(histogram, bucket);
    if (G_UNLIKELY(slot->weight == 0)) {
        slot->bucket = bucket;
        histogram->used++;
    }
    slot->weight += weight;
    histogram->weight += weight;
}

void histogram_merge(histogram_t *into, const histogram_t *from)
{
    if (from->weight != 0) {
        histogram_widen(into, from->min, from->max);
    }
    for (uint32_t i = 0; i < from->capacity; i++) {
        histogram_add_bucket(into, from->slots[i].bucket, from->slots[i].weight);
    }
}

uint64_t histogram_get_weight(const histogram_t *histogram, uint32_t bucket)
{
    return histogram->capacity == 0 ? 0 : find_slot(histogram, bucket)->weight;
}

static int compare_bins(const void *left, const void *right)
{
    return ORDER(((const histogram_bin_t *)left)->bucket, ((const histogram_bin_t *)right)->bucket);
}

GArray *histogram_get_bins(const histogram_t *histogram)
{
    GArray *bins = g_array_sized_new(FALSE, FALSE, sizeof(histogram_bin_t), histogram->used);

    for (uint32_t i = 0; i < histogram->capacity; i++) {
        if (histogram->slots[i].weight != 0) {
            g_array_append_val(bins, histogram->slots[i]);
        }
    }
    g_array_sort(bins, compare_bins);
    return bins;
}

void histogram_get_percentiles(const histogram_t *histogram, const double *shares, size_t count,
                               uint64_t *values)
{
    g_autoptr(GArray) bins = histogram_get_bins(histogram);

    histogram_bins_get_percentiles(histogram, bins, shares, count, values);
}

void histogram_bins_get_percentiles(const histogram_t *histogram, const GArray *bins,
                                    const double *shares, size_t count, uint64_t *values)
{
    uint64_t value = 0;
    double cumulative_weight = 0;
    guint next = 0;

    for (size_t i = 0; i < count; i++) {
        /* The factor keeps rounding error from turning rank 0.99 * 100 into 100. */
        double rank = MAX(1, ceil(shares[i] * (double)histogram->weight * (1 - 1e-14)));

        for (; cumulative_weight < rank && next < bins->len; next++) {
            const histogram_bin_t *bin = &g_array_index(bins, histogram_bin_t, next);

            cumulative_weight += (double)bin->weight;
            value = histogram_get_bucket_value(bin->bucket);
        }
        values[i] = CLAMP(value, histogram->min, histogram->max);
    }
}

void histogram_clear(histogram_t *histogram)
{
    g_free(histogram->slots);
    *histogram = (histogram_t){};
}
