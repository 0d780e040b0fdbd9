/* Matches the series of two scrapes, and undoes small decreases. */
#include "export/prometheus/monotonic.h"

/* Each thread that is inside a record can cause a decrease of one call. */
constexpr double MAX_DECREASE = 8;

/* ucsprof_reset_name() keeps the start time, but takes a series back to 0. */
bool metrics_is_race(double previous_count, double decrease)
{
    return decrease > 0 && decrease <= MAX_DECREASE && 2 * decrease < previous_count;
}

static guint hash_series(const void *key)
{
    const metric_t *metric = key;
    guint hash = 0;

    for (size_t i = 0; i < metric->label_count; i++) {
        hash = 31 * hash + g_str_hash(metric->labels[i].value);
    }
    return hash;
}

static gboolean is_same_series(const void *left, const void *right)
{
    const metric_t *a = left;
    const metric_t *b = right;
    bool is_same = a->label_count == b->label_count && a->start_time_ms == b->start_time_ms;

    for (size_t i = 0; is_same && i < a->label_count; i++) {
        is_same = g_str_equal(a->labels[i].value, b->labels[i].value);
    }
    return is_same;
}

/* Returns the maximum of each bucket. */
static native_histogram_t merge_maxima(const native_histogram_t *a, const native_histogram_t *b)
{
    native_histogram_t merged = {.zero_count = MAX(a->zero_count, b->zero_count),
                                 .buckets =
                                     g_new(native_bucket_t, a->bucket_count + b->bucket_count)};

    merged.count = merged.zero_count;
    for (size_t i = 0, k = 0; i < a->bucket_count || k < b->bucket_count;) {
        native_bucket_t left = i < a->bucket_count ? a->buckets[i] : (native_bucket_t){0, INT_MAX};
        native_bucket_t right = k < b->bucket_count ? b->buckets[k] : (native_bucket_t){0, INT_MAX};
        native_bucket_t bucket = {.index = MIN(left.index, right.index)};

        if (left.index == bucket.index) {
            bucket.count = left.count;
            i++;
        }
        if (right.index == bucket.index) {
            bucket.count = MAX(bucket.count, right.count);
            k++;
        }
        merged.count += bucket.count;
        merged.buckets[merged.bucket_count++] = bucket;
    }
    return merged;
}

static void raise_histogram(metric_t *metric, const metric_t *previous)
{
    native_histogram_t merged = merge_maxima(&metric->histogram, &previous->histogram);

    if (metrics_is_race((double)previous->histogram.count,
                        (double)(merged.count - metric->histogram.count))) {
        g_free(metric->histogram.buckets);
        metric->histogram = merged;
        metric->value = MAX(metric->value, previous->value);
    } else {
        g_free(merged.buckets);
    }
}

static void raise_family(metric_family_t *family, const metric_family_t *previous_family)
{
    g_autoptr(GHashTable) previous_series = g_hash_table_new(hash_series, is_same_series);

    for (guint i = 0; i < previous_family->metrics->len; i++) {
        g_hash_table_add(previous_series, &g_array_index(previous_family->metrics, metric_t, i));
    }
    for (guint i = 0; i < family->metrics->len; i++) {
        metric_t *metric = &g_array_index(family->metrics, metric_t, i);
        const metric_t *previous = g_hash_table_lookup(previous_series, metric);

        if (previous != nullptr && family->type == METRIC_HISTOGRAM) {
            raise_histogram(metric, previous);
        } else if (previous != nullptr &&
                   metrics_is_race(previous->value, previous->value - metric->value)) {
            metric->value = previous->value;
        }
    }
}

void metrics_make_monotonic(metrics_t *metrics, const metrics_t *previous)
{
    static const unsigned families[] = {FAMILY_DURATION, FAMILY_STAGE_DURATION, FAMILY_CALLS};

    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        raise_family(&metrics->families[families[i]], &previous->families[families[i]]);
    }
}
