/* The rules for the sample interval. Times are in milliseconds. */
#include "runtime/stack/sample_interval.h"

#include <sys/param.h>

constexpr double TARGET_SAMPLE_GAP = 1.0 / UCSPROF_SAMPLES_PER_MS;

/* The interval stays below these fractions of the calls so far, so short runs have samples too. */
constexpr double SITE_CALLS_PER_INTERVAL = 8;
constexpr double THREAD_CALLS_PER_INTERVAL = 1024;

/* A total of ACCURATE_TOTAL or more has at least MIN_SAMPLE_COUNT samples for its percentiles, and
 * a relative standard error of at most 1.7%. */
constexpr double ACCURATE_TOTAL = 500;
constexpr double MIN_SAMPLE_COUNT = 4000;
constexpr double MAX_RELATIVE_VARIANCE = 0.017 * 0.017;

/* A call's time is uncertain by a part of a clock read, which more samples do not reduce. So a call
 * that is shorter than this many reads gets the variance budget of one that long. */
constexpr double MIN_RESOLVED_READS = 12;

/* A site with less time so far gets the variance budget of this much, and its ticks this variance
 * for free. Otherwise one page fault or interrupt would have its next 50,000 calls timed. Together
 * they raise the error of ACCURATE_TOTAL to at most 1.8%. */
constexpr double MIN_BUDGETED_TOTAL = 5;
constexpr double FREE_TICK_VARIANCE = 3;

/* A rare slow call that no sample has met still lengthens the gaps between samples. One such call,
 * multiplied by the interval, stays below this share of the total. */
constexpr double MAX_SAMPLE_SHARE = 0.01;

/* A timed call costs more here than under the exact clock, so shorter intervals save nothing. */
constexpr double MIN_INTERVAL = 2;

/* Returns `interval`, lowered to `numerator / denominator` if that is less. */
static double limit_to_ratio(double interval, double numerator, double denominator)
{
    return interval * denominator > numerator ? numerator / denominator : interval;
}

/* Random intervals alone make the weighted gap 1.1 times the mean for one site, and twice it for
 * many. Returns the rest. */
static double get_excess_gap(const ucsprof_site_history_t *history)
{
    return history->weighted_gap - (2 - 0.9 / history->hot_site_count) * history->mean_gap;
}

double ucsprof_get_variance_budget(double total, double read_total)
{
    total = MAX(MAX(total, MIN_BUDGETED_TOTAL), MIN_RESOLVED_READS * read_total);
    return MAX_RELATIVE_VARIANCE * MAX(total, ACCURATE_TOTAL) * total;
}

double ucsprof_choose_sample_interval(const ucsprof_site_history_t *history)
{
    double total = MAX(history->total, ACCURATE_TOTAL);
    /* Beyond ACCURATE_TOTAL the limits grow with the square of the total. Earlier samples had
     * shorter intervals, so the next may have twice the interval that would suit the whole run. */
    double growth = history->total > ACCURATE_TOTAL ? 2 : 1;
    double variance_budget =
        growth *
            ucsprof_get_variance_budget(history->total, history->call_count * history->clock_read) -
        MAX(history->tick_variance - FREE_TICK_VARIANCE, 0);
    double interval = MIN(2 * history->interval, UCSPROF_MAX_SAMPLE_INTERVAL);

    if (variance_budget < 0) {
        return 1;
    }
    /* The sites share the thread's samples equally. An idle period at most halves the interval, so
     * a burst of calls after it stays cheap. */
    interval =
        limit_to_ratio(interval, TARGET_SAMPLE_GAP * history->hot_site_count, history->call_period);
    interval = MAX(interval, history->interval / 2);

    interval = limit_to_ratio(interval, history->call_count, SITE_CALLS_PER_INTERVAL);
    interval = limit_to_ratio(interval, history->thread_call_count, THREAD_CALLS_PER_INTERVAL);
    interval = limit_to_ratio(interval, growth * total * history->call_count,
                              MIN_SAMPLE_COUNT * history->total);
    interval =
        limit_to_ratio(interval, variance_budget + history->deviation_sum, history->deviation_sum);
    interval = limit_to_ratio(interval, MAX_SAMPLE_SHARE * total, get_excess_gap(history));
    return interval < MIN_INTERVAL ? 1 : interval;
}

uint32_t ucsprof_draw_sample_interval(double mean, uint64_t *random_state)
{
    uint32_t center = (uint32_t)mean;
    uint32_t radius = center / 2;

    *random_state = *random_state * 6364136223846793005U + 1442695040888963407U;
    return center - radius + (uint32_t)((*random_state >> 32) * (2 * radius + 1) >> 32);
}
