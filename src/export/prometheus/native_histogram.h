/* A histogram of seconds on Prometheus's exponential grid. Bucket `index` holds the durations above
 * 2^((index - 1) / NATIVE_BUCKETS_PER_OCTAVE) s, up to 2^(index / NATIVE_BUCKETS_PER_OCTAVE) s. */
#ifndef UCSPROF_EXPORT_PROMETHEUS_NATIVE_HISTOGRAM_H
#define UCSPROF_EXPORT_PROMETHEUS_NATIVE_HISTOGRAM_H

#include "model/histogram.h"

/* Buckets are 2.2% wide, which bounds the difference between a quantile in Prometheus and in
 * profile_dump. A recorded bucket goes into one of them whole, so that counts only increase. */
constexpr int NATIVE_SCHEMA = 5;
constexpr int NATIVE_BUCKETS_PER_OCTAVE = 1 << NATIVE_SCHEMA;

typedef struct {
    uint64_t count; /* not 0 */
    int index;
} native_bucket_t;

typedef struct {
    uint64_t count;      /* includes zero_count */
    uint64_t zero_count; /* durations of 0 */
    size_t bucket_count;
    native_bucket_t *buckets; /* by ascending index; for g_free() */
} native_histogram_t;

/* Converts histograms whose values are in units of `seconds_per_unit`. Free it with g_free(). */
typedef struct native_converter native_converter_t;

native_converter_t *native_converter_new(double seconds_per_unit);

native_histogram_t native_converter_convert(native_converter_t *converter,
                                            const histogram_t *source);

#endif
