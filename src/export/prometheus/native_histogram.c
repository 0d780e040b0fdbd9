/* Maps the model's log-linear buckets to exponential ones. */
#include "export/prometheus/native_histogram.h"

#include <math.h>

/* 2^-40 to 2^40 s. Only the values of a damaged file lie outside. */
constexpr int MAX_INDEX = 40 * NATIVE_BUCKETS_PER_OCTAVE;

/* Above every result of histogram_get_bucket(). */
constexpr uint32_t SOURCE_BUCKET_COUNT = 64 << HISTOGRAM_BITS;

/* A position is a native index plus MAX_INDEX + 1, so it is never 0. */
struct native_converter {
    double seconds_per_unit;
    uint16_t positions[SOURCE_BUCKET_COUNT]; /* by source bucket; 0 until first needed */
    uint64_t counts[2 * MAX_INDEX + 2];      /* by position; all 0 between conversions */
};

native_converter_t *native_converter_new(double seconds_per_unit)
{
    native_converter_t *converter = g_new0(native_converter_t, 1);

    converter->seconds_per_unit = seconds_per_unit;
    return converter;
}

static int get_position(native_converter_t *converter, uint32_t bucket)
{
    if (converter->positions[bucket] == 0) {
        double seconds = (double)histogram_get_bucket_value(bucket) * converter->seconds_per_unit;
        double index = ceil(log2(seconds) * NATIVE_BUCKETS_PER_OCTAVE);

        converter->positions[bucket] =
            (uint16_t)(CLAMP(index, -MAX_INDEX, MAX_INDEX) + MAX_INDEX + 1);
    }
    return converter->positions[bucket];
}

native_histogram_t native_converter_convert(native_converter_t *converter,
                                            const histogram_t *source)
{
    native_histogram_t native = {.count = source->weight,
                                 .zero_count = histogram_get_weight(source, 0),
                                 .buckets = g_new(native_bucket_t, source->used)};
    int min_position = INT_MAX;
    int max_position = 0;

    for (uint32_t i = 0; i < source->capacity; i++) {
        if (source->slots[i].weight != 0 && source->slots[i].bucket != 0) {
            int position = get_position(converter, source->slots[i].bucket);

            converter->counts[position] += source->slots[i].weight;
            min_position = MIN(min_position, position);
            max_position = MAX(max_position, position);
        }
    }
    for (int position = min_position; position <= max_position; position++) {
        if (converter->counts[position] != 0) {
            native.buckets[native.bucket_count++] =
                (native_bucket_t){converter->counts[position], position - MAX_INDEX - 1};
            converter->counts[position] = 0;
        }
    }
    return native;
}
