/* ucsprof_measure(): the totals and percentiles of one name. */
#include "runtime/base/fp_guard.h"
#include "runtime/output/sums.h"
#include "runtime/state/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

static uint64_t convert_to_ns(uint64_t ticks, double ns_per_tick)
{
    return (uint64_t)((double)ticks * ns_per_tick + 0.5);
}

static uint64_t get_percentile_ns(const ucsprof_sum_t *sum, unsigned permille, double ns_per_tick)
{
    uint64_t ticks = ucsprof_merged_histogram_get_permille(sum->histogram, permille);

    return convert_to_ns(MIN(MAX(ticks, sum->min), sum->max), ns_per_tick);
}

/* Not inlined, so that its arithmetic stays inside the floating-point guard. */
[[gnu::noinline]] static ucsprof_measurement_t convert_sum(const ucsprof_sum_t *sum, size_t size)
{
    double ns_per_tick = ucsprof_timebase_get_ns_per_tick(&ucsprof_timebase);
    uint64_t total_ns = convert_to_ns(sum->total, ns_per_tick);

    return (ucsprof_measurement_t){
        .size = size,
        .count = sum->count,
        .total_ns = total_ns,
        .self_ns = convert_to_ns(sum->self, ns_per_tick),
        .avg_ns = total_ns / sum->count,
        .min_ns = convert_to_ns(sum->min, ns_per_tick),
        .max_ns = convert_to_ns(sum->max, ns_per_tick),
        .last_ns = convert_to_ns(sum->last, ns_per_tick),
        .volume = sum->volume,
        .p50_ns = get_percentile_ns(sum, 500, ns_per_tick),
        .p90_ns = get_percentile_ns(sum, 900, ns_per_tick),
        .p99_ns = get_percentile_ns(sum, 990, ns_per_tick),
        .p999_ns = get_percentile_ns(sum, 999, ns_per_tick),
    };
}

static int measure_name(const char *name, ucsprof_merged_histogram_t *histogram,
                        ucsprof_measurement_t *measurement)
{
    ucsprof_sums_t sums;
    int result;

    histogram->used_groups = histogram->weight = 0;
    result = ucsprof_sums_gather(name, histogram, &sums) ?: sums.count == 0 ? -ENOENT : 0;
    if (result == 0) {
        ucsprof_measurement_t converted;
        ucsprof_fp_guard_t guard;

        ucsprof_fp_guard_enter(&guard);
        converted = convert_sum(sums.sums, measurement->size);
        ucsprof_fp_guard_exit(&guard);
        memcpy(measurement, &converted, MIN(measurement->size, sizeof(converted)));
    }
    ucsprof_sums_free(&sums);
    return result;
}

int ucsprof_measure(const char *name, ucsprof_measurement_t *measurement)
{
    int saved_errno = errno;
    ucsprof_merged_histogram_t *histogram; /* too large for a fiber's stack */
    int result;

    if (name == nullptr || measurement == nullptr || measurement->size < sizeof(size_t)) {
        return -EINVAL;
    }
    histogram = malloc(sizeof(*histogram));
    result = histogram ? measure_name(name, histogram, measurement) : -ENOMEM;
    free(histogram);
    errno = saved_errno;
    return result;
}
