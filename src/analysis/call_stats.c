/* Adds up statistics, and derives averages and percentiles. */
#include "analysis/call_stats.h"

/* A percentile of sampled calls is reported only if this many samples lie above it. */
constexpr int MIN_SAMPLES_ABOVE = 5;

static uint64_t get_if_resolved(const call_stats_t *stats, uint64_t duration)
{
    return duration >= stats->floor ? duration : VALUE_UNKNOWN;
}

timing_t call_stats_get_timing(const call_stats_t *stats)
{
    static const double quantiles[] = {0.5, 0.9, 0.99, 0.999};
    uint64_t values[G_N_ELEMENTS(quantiles)];
    timing_t timing;

    memset(&timing, 0xff, sizeof(timing)); /* VALUE_UNKNOWN in every field */
    if (stats->timed == 0) {
        return timing;
    }
    timing.total = estimate_create(stats->total, stats->variance);
    if (!stats->lacks_self) {
        timing.self = estimate_create(stats->self, stats->variance + stats->inner_variance);
    }
    timing.avg = get_rounded_average(stats->total, stats->timed);
    if (stats->lacks_histogram || stats->histogram.weight == 0) {
        return timing;
    }
    histogram_get_percentiles(&stats->histogram, quantiles, G_N_ELEMENTS(quantiles), values);
    for (size_t i = 0; stats->unsampled_ratio > 0 && i < G_N_ELEMENTS(quantiles); i++) {
        if (round(call_stats_get_sample_count(stats) * (1 - quantiles[i])) < MIN_SAMPLES_ABOVE) {
            values[i] = VALUE_UNKNOWN;
        }
    }
    timing.min = get_if_resolved(stats, stats->histogram.min);
    timing.p50 = get_if_resolved(stats, values[0]);
    timing.p90 = get_if_resolved(stats, values[1]);
    timing.p99 = get_if_resolved(stats, values[2]);
    timing.p999 = get_if_resolved(stats, values[3]);
    timing.max = get_if_resolved(stats, stats->histogram.max);
    return timing;
}

/* A lasting marker is counted when it starts, but has a duration only once it ends. */
uint64_t accumulator_count_calls_with_duration(const accumulator_t *accumulator)
{
    g_auto(histogram_t) ended = {};

    if (accumulator->site->kind != UCS_PROFILE_TYPE_MARKER) {
        return accumulator->has_histogram || site_is_scope(accumulator->site) ? accumulator->count
                                                                              : 0;
    }
    accumulator_add_histogram(accumulator, &ended);
    return ended.weight;
}

/* Keeps stats->unsampled_ratio the average over all timed calls. */
static void add_timed_calls(call_stats_t *stats, uint64_t count, double unsampled_ratio)
{
    stats->timed += count;
    stats->unsampled_ratio +=
        (unsampled_ratio - stats->unsampled_ratio) * (double)count / (double)MAX(stats->timed, 1);
}

void call_stats_add_accumulator(call_stats_t *stats, const accumulator_t *accumulator,
                                bool with_histogram)
{
    const process_t *process = accumulator->context->process;
    uint64_t timed = accumulator_count_calls_with_duration(accumulator);
    uint64_t samples = accumulator->samples;

    stats->count += accumulator->count;
    stats->mismatched += accumulator->mismatched;
    stats->volume += accumulator->volume;
    stats->allocations += accumulator->allocations;
    stats->allocated += accumulator->allocated;
    if (timed == 0) {
        return;
    }
    add_timed_calls(stats, timed, samples != 0 ? fmax((double)timed / (double)samples - 1, 0) : 0);
    stats->total += accumulator->total;
    stats->self += accumulator->self;
    stats->suspended += accumulator->suspended;
    stats->variance += (double)accumulator->error * (double)accumulator->error;
    stats->has_estimated_count |= samples != 0 && accumulator->kind != UCSPROF_ACCUMULATOR_OF_SITE;
    stats->lacks_self |= !site_is_scope(accumulator->site) || !process->has_self_times;
    stats->lacks_overhead |= process->scope_cost == 0;
    stats->lacks_histogram |= !with_histogram || !process->has_histograms;
    if (with_histogram) {
        accumulator_add_histogram(accumulator, &stats->histogram);
    }
}

void call_stats_merge(call_stats_t *destination, const call_stats_t *source)
{
    destination->count += source->count;
    add_timed_calls(destination, source->timed, source->unsampled_ratio);
    destination->total += source->total;
    destination->self += source->self;
    destination->suspended += source->suspended;
    destination->overhead += source->overhead;
    destination->volume += source->volume;
    destination->allocations += source->allocations;
    destination->allocated += source->allocated;
    destination->mismatched += source->mismatched;
    histogram_merge(&destination->histogram, &source->histogram);
    destination->variance += source->variance;
    destination->inner_variance += source->inner_variance;
    destination->floor = MAX(destination->floor, source->floor);
    destination->lacks_self |= source->lacks_self;
    destination->lacks_overhead |= source->lacks_overhead;
    destination->lacks_histogram |= source->lacks_histogram;
    destination->self_is_minimum |= source->self_is_minimum;
    destination->is_partial |= source->is_partial;
    destination->has_estimated_count |= source->has_estimated_count;
}

void call_stats_clear(call_stats_t *stats)
{
    histogram_clear(&stats->histogram);
    *stats = (call_stats_t){};
}
