/* A sparse histogram of nanoseconds on one fixed grid: exact below 256, then 128 buckets per
 * power of two. Merging only adds counts, so its order does not matter.
 *
 * The buckets in a file are 8 times as wide, and each maps to one of these. So a chart must join
 * buckets into at most 8 bars per power of two. */
#ifndef UCSPROF_MODEL_HISTOGRAM_H
#define UCSPROF_MODEL_HISTOGRAM_H

#include <glib.h>
#include <stdint.h>

constexpr int HISTOGRAM_BITS = 7;

typedef struct {
    uint64_t weight; /* a count; ns for a TAIL accumulator */
    uint32_t bucket;
} histogram_bin_t;

/* A zeroed histogram is empty. */
typedef struct {
    uint64_t weight; /* of all buckets */
    uint64_t min;    /* with max, exact; known if weight is not 0 */
    uint64_t max;

    histogram_bin_t *slots; /* a hash table, in which a weight of 0 marks a free slot */
    uint32_t capacity;
    uint32_t used;
} histogram_t;

static inline uint32_t histogram_get_bucket(uint64_t ns)
{
    unsigned shift = (63 ^ (unsigned)__builtin_clzll(ns | 1U << HISTOGRAM_BITS)) - HISTOGRAM_BITS;

    return (shift << HISTOGRAM_BITS) + (uint32_t)(ns >> shift);
}

/* The midpoint of `bucket`, in ns. */
uint64_t histogram_get_bucket_value(uint32_t bucket);

/* Adds `weight` to `bucket`. Does not update min and max. */
void histogram_add_bucket(histogram_t *histogram, uint32_t bucket, uint64_t weight);

/* Extends the histogram's range to include `min` and `max`. Call it before adding their weight. */
static inline void histogram_widen(histogram_t *histogram, uint64_t min, uint64_t max)
{
    histogram->min = histogram->weight == 0 ? min : MIN(histogram->min, min);
    histogram->max = histogram->weight == 0 ? max : MAX(histogram->max, max);
}

static inline void histogram_add(histogram_t *histogram, uint64_t ns, uint64_t weight)
{
    histogram_widen(histogram, ns, ns);
    histogram_add_bucket(histogram, histogram_get_bucket(ns), weight);
}

void histogram_merge(histogram_t *into, const histogram_t *from);

/* Returns the weight of `bucket`. */
uint64_t histogram_get_weight(const histogram_t *histogram, uint32_t bucket);

/* Returns a new array of the non-empty histogram_bin_t, ordered by bucket. */
GArray *histogram_get_bins(const histogram_t *histogram);

/* `shares` has `count` ascending fractions from 0 to 1. Sets values[i] to the nearest-rank quantile
 * for shares[i], clamped to min and max, or to 0 if the histogram is empty. */
void histogram_get_percentiles(const histogram_t *histogram, const double *shares, size_t count,
                               uint64_t *values);

/* The same for the ordered `bins`. Only the weight, min and max of `histogram` are used. */
void histogram_bins_get_percentiles(const histogram_t *histogram, const GArray *bins,
                                    const double *shares, size_t count, uint64_t *values);

/* Frees the slots and leaves `histogram` empty. */
void histogram_clear(histogram_t *histogram);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(histogram_t, histogram_clear)

#endif
