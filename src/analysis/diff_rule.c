/* Tells a slowdown from noise. Two runs of one program differ by far more than their sampling
 * error, but in characteristic ways: the scheduler stalls a few calls, and the placement of threads
 * changes the mix of fast and slow calls while the fastest ones stay as they are. A rise is proven
 * only if neither explains it. The constants are calibrated on repeated real runs. */
#include "analysis/diff_rule.h"

#include "analysis/distribution.h"

/* The width of confidence bounds, in standard errors. */
constexpr double CONFIDENCE = 3;
/* The fraction of a run's calls that the scheduler may stall. */
constexpr double STALL_FRACTION = 0.005;
/* Smaller differences are within a few steps of the clock. */
constexpr double MIN_DIFFERENCE_NS = 25;

/* The noise of a name grows with its spread, the base's p90 / p5. Each of these factors is
 * spread^exponent, up to the maximum. */
constexpr double SHIFT_EXPONENT = 0.4;
constexpr double MAX_SHIFT_FACTOR = 1.35;
constexpr double TAIL_EXPONENT = 1.5;
constexpr double MAX_TAIL_FACTOR = 5;

/* A percentile this many times the base's counts even if the base has slower stalls above it. */
constexpr double DECISIVE_FACTOR = 10;

constexpr double FASTEST_FRACTION = 0.05;

/* The fraction of the calls at or below each percentile metric, and below the next one up. */
static const double fractions[METRIC_COUNT + 1] = {[METRIC_P50] = 0.5, 0.9, 0.99, 0.999, 0.9999};

typedef struct {
    const call_stats_t *stats;
    timing_t timing;
    double sample_count;         /* effective: below the call count if only some calls were timed */
    distribution_t distribution; /* created on demand, if both runs have a histogram */
} run_t;

diff_limits_t diff_limits_create(double limit)
{
    return (diff_limits_t){{limit, limit, limit, limit, limit}};
}

uint64_t timing_get_metric(const timing_t *timing, diff_metric_t metric)
{
    const uint64_t values[METRIC_COUNT] = {timing->avg, timing->p50, timing->p90, timing->p99,
                                           timing->p999};

    return values[metric];
}

double diff_get_change(uint64_t base, uint64_t value)
{
    return base == VALUE_UNKNOWN || value == VALUE_UNKNOWN || base == 0
               ? NAN
               : (double)value / (double)base - 1;
}

static bool has_histogram(const call_stats_t *stats)
{
    return !stats->lacks_histogram && stats->histogram.weight > 0 && stats->floor == 0;
}

static run_t create_run(const call_stats_t *stats)
{
    return (run_t){stats, call_stats_get_timing(stats),
                   .sample_count = has_histogram(stats) ? call_stats_get_sample_count(stats)
                                                        : (double)stats->timed};
}

static bool exceeds(double value, double base, double factor)
{
    return value > base * factor && value > base + MIN_DIFFERENCE_NS;
}

/* The half-width of the confidence interval of `fraction` among `sample_count` calls. */
static double get_margin(double fraction, double sample_count)
{
    return CONFIDENCE * sqrt(fraction * (1 - fraction) / sample_count);
}

static double get_quantile(const run_t *run, double fraction)
{
    return distribution_get_quantile(&run->distribution, fraction);
}

static double get_lower_bound(const run_t *run, double fraction)
{
    return get_quantile(run, fraction - get_margin(fraction, run->sample_count));
}

/* INFINITY if the run has too few calls to bound this quantile. */
static double get_upper_bound(const run_t *run, double fraction)
{
    double upper_fraction = fraction + get_margin(fraction, run->sample_count);

    return upper_fraction < 1 ? get_quantile(run, upper_fraction) : INFINITY;
}

static double get_noise_factor(const run_t *base, double exponent, double max_factor)
{
    double spread =
        fmax(get_quantile(base, 0.9), 1) / fmax(get_quantile(base, FASTEST_FRACTION), 1);

    return fmin(pow(spread, exponent), max_factor);
}

static bool is_quantile_shifted(const run_t *base, const run_t *current, double fraction)
{
    return exceeds(get_lower_bound(current, fraction), get_quantile(base, fraction),
                   get_noise_factor(base, SHIFT_EXPONENT, MAX_SHIFT_FACTOR));
}

/* True if the fastest, the typical and the slow calls have all become slower. */
static bool is_shifted(const run_t *base, const run_t *current)
{
    return is_quantile_shifted(base, current, FASTEST_FRACTION) &&
           is_quantile_shifted(base, current, 0.5) && is_quantile_shifted(base, current, 0.9);
}

/* True if the percentile `metric` is slower than a changed mix of the base's calls would make it.
 * A changed mix also moves the median, so more is required if the median has moved. */
static bool has_slow_path(const run_t *base, const run_t *current, diff_metric_t metric)
{
    double value = get_lower_bound(current, fractions[metric] - STALL_FRACTION);
    double base_value = get_quantile(base, fractions[metric]);
    double factor = get_noise_factor(base, TAIL_EXPONENT, MAX_TAIL_FACTOR);

    return value > get_upper_bound(base, fractions[metric]) &&
           value > fmin(get_quantile(base, fractions[metric + 1]), DECISIVE_FACTOR * base_value) &&
           exceeds(value, base_value,
                   is_quantile_shifted(base, current, 0.5) ? factor * factor : factor);
}

/* A confidence bound on the mean with the values above the quantile `fraction` capped at it.
 * `sign` is -1 for the lower bound and 1 for the upper. */
static double get_mean_bound(const run_t *run, double fraction, int sign)
{
    moments_t moments = distribution_get_moments(&run->distribution, get_quantile(run, fraction));

    return moments.mean + sign * CONFIDENCE * sqrt(moments.variance / run->sample_count);
}

static bool is_average_rise_proven(const run_t *base, const run_t *current, double limit)
{
    double fraction = 1 - STALL_FRACTION -
                      get_margin(STALL_FRACTION, fmin(base->sample_count, current->sample_count));
    bool has_cause = is_shifted(base, current);

    for (diff_metric_t metric = METRIC_P50; metric < METRIC_COUNT && !has_cause; metric++) {
        has_cause = has_slow_path(base, current, metric);
    }
    return has_cause && exceeds(get_mean_bound(current, fraction, -1),
                                get_mean_bound(base, fraction, 1), 1 + limit);
}

static bool is_percentile_rise_proven(const run_t *base, const run_t *current, diff_metric_t metric,
                                      double limit)
{
    return exceeds(get_lower_bound(current, fractions[metric] - STALL_FRACTION),
                   get_upper_bound(base, fractions[metric]), 1 + fmax(limit, BUCKET_STEP)) &&
           (is_shifted(base, current) || has_slow_path(base, current, metric));
}

/* A confidence bound on the average of a run without a histogram. `sign` is -1 or 1. */
static double get_average_bound(const call_stats_t *stats, int sign)
{
    return ((double)stats->total + sign * CONFIDENCE * sqrt(stats->variance)) /
           (double)stats->timed;
}

static bool is_rise_proven(run_t *base, run_t *current, diff_metric_t metric, double limit)
{
    if (!has_histogram(base->stats) || !has_histogram(current->stats)) {
        return metric == METRIC_AVG && exceeds(get_average_bound(current->stats, -1),
                                               get_average_bound(base->stats, 1), 1 + limit);
    }
    if (base->distribution.bins == nullptr) {
        base->distribution = distribution_create(&base->stats->histogram);
        current->distribution = distribution_create(&current->stats->histogram);
    }
    return metric == METRIC_AVG ? is_average_rise_proven(base, current, limit)
                                : is_percentile_rise_proven(base, current, metric, limit);
}

/* Returns DIFF_SLOWER, DIFF_INCONCLUSIVE, DIFF_SAME or DIFF_TOO_FEW. */
static diff_decision_t find_rise(run_t *base, run_t *current, const diff_limits_t *limits)
{
    diff_decision_t decision = {.verdict = DIFF_TOO_FEW};
    double max_change = 0;

    for (diff_metric_t metric = 0; metric < METRIC_COUNT; metric++) {
        uint64_t base_value = timing_get_metric(&base->timing, metric);
        uint64_t value = timing_get_metric(&current->timing, metric);
        double change = diff_get_change(MAX(base_value, 1), value);
        double limit = limits->by_metric[metric];
        diff_verdict_t verdict = DIFF_SAME;

        if (isnan(change) || isinf(limit)) {
            continue;
        }
        if (change > limit) {
            verdict =
                is_rise_proven(base, current, metric, limit) ? DIFF_SLOWER : DIFF_INCONCLUSIVE;
        }
        if (verdict < decision.verdict || (verdict == decision.verdict && change > max_change)) {
            decision = (diff_decision_t){verdict, metric};
            max_change = change;
        }
    }
    return decision;
}

diff_decision_t diff_decide(const call_stats_t *base, const call_stats_t *current,
                            const diff_limits_t *limits)
{
    run_t runs[] = {create_run(base), create_run(current)};
    diff_decision_t rise;
    diff_decision_t fall;

    if (current->timed == 0 || base->timed == 0) {
        return (diff_decision_t){.verdict = current->timed == 0 ? DIFF_VANISHED : DIFF_NEW};
    }
    /* The calls in a sampled log are not a random sample: long ones are always logged. */
    if (base->is_partial || current->is_partial ||
        round(fmin(runs[0].sample_count, runs[1].sample_count)) < DIFF_MIN_SAMPLES) {
        return (diff_decision_t){.verdict = DIFF_TOO_FEW};
    }
    rise = find_rise(&runs[0], &runs[1], limits);
    fall = find_rise(&runs[1], &runs[0], limits);
    distribution_clear(&runs[0].distribution);
    distribution_clear(&runs[1].distribution);
    return rise.verdict != DIFF_SLOWER && fall.verdict == DIFF_SLOWER
               ? (diff_decision_t){DIFF_FASTER, fall.metric}
               : rise;
}
