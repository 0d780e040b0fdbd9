/* The estimates for timed calls, and for untimed calls that contain a tick. */
#include "runtime/stack/estimator.h"

#include "runtime/stack/sample_interval.h"

#include <sys/param.h>

/* The standard error of a long untimed call's begin time. */
constexpr double BEGIN_ERROR_MS = 0.1;

/* The relative error of unobserved time, which may have belonged to other code. It does not
 * average out, so where it matters it exhausts the site's variance budget, and all calls are timed.
 */
constexpr double UNOBSERVED_ERROR = 0.5;

/* The sum only controls the interval, and one sample at most halves that. Slow calls that matter to
 * the total recur, and lower it further. An interrupt that hits a timed call does not. */
static void add_deviation(ucsprof_estimator_t *estimator, double weight, double deviation,
                          double clock_read, double ticks_per_ms)
{
    double increment = weight * deviation * deviation;

    if (increment > estimator->deviation_sum) {
        double budget =
            ucsprof_get_variance_budget(estimator->total / ticks_per_ms,
                                        estimator->weight_sum * clock_read / ticks_per_ms) *
            ticks_per_ms * ticks_per_ms;

        increment = MIN(increment, MAX(estimator->deviation_sum, budget / weight));
    }
    estimator->deviation_sum += increment;
}

ucsprof_estimate_t ucsprof_estimate_sample(ucsprof_estimator_t *estimator,
                                           const ucsprof_sample_t *sample, double ticks_per_ms)
{
    double clip = UCSPROF_CLIP_MS * ticks_per_ms;
    double mean = ucsprof_estimator_get_mean(estimator);
    bool is_long = sample->is_stall ||
                   (sample->is_scope && sample->duration >= UCSPROF_LONG_MS * ticks_per_ms);
    double clipped = sample->is_scope ? MIN(sample->duration, clip) : sample->duration;
    /* A short interval's preemption stands for no other call. Times its weight, it could exceed the
     * run. A request's does, because its lifetime is the sum of its weighted stages. */
    bool is_alone = is_long || (sample->may_be_preempted && sample->is_interval && mean < clip);
    double untimed = is_alone ? mean : MAX(clipped - sample->overhead, 0);
    double deviation = (sample->is_recursive ? 0 : untimed) - mean;
    double time = sample->duration + (sample->weight - 1) * untimed;

    /* A preemption says nothing about the site, and no affordable interval would average it out. It
     * counts in the estimate and its variance, but not in the sums that control the interval. */
    if (!sample->may_be_preempted) {
        double call_count = sample->weight * sample->repeat_count;

        estimator->weight_sum += call_count;
        estimator->clipped_total += call_count * (mean + deviation);
        estimator->total += sample->is_recursive ? 0 : time * sample->repeat_count;
        add_deviation(estimator, call_count, deviation, sample->clock_read, ticks_per_ms);
    }
    if (sample->is_scope && !sample->is_recursive && !sample->may_be_preempted &&
        sample->duration > clip && sample->duration < ticks_per_ms) {
        estimator->tick_variance += (ticks_per_ms - sample->duration) * (sample->duration - clip);
    }
    return (ucsprof_estimate_t){
        .time = time,
        .variance = sample->weight * (sample->weight - 1) *
                    (deviation * deviation + sample->other_share * untimed * untimed + 1),
        .is_long = is_long};
}

ucsprof_estimate_t ucsprof_estimate_ticked(ucsprof_estimator_t *estimator,
                                           const ucsprof_ticked_call_t *call, double ticks_per_ms)
{
    double interval = call->tick_interval;
    double begin_error = BEGIN_ERROR_MS * ticks_per_ms;
    double unobserved_variance = UNOBSERVED_ERROR * UNOBSERVED_ERROR * call->unobserved_time *
                                 (call->unobserved_time + 2 * estimator->unobserved_total);
    ucsprof_estimate_t estimate = {};

    if (call->time_after_tick < UCSPROF_CLIP_MS * ticks_per_ms) {
        return estimate;
    }
    if (call->max_duration >= UCSPROF_LONG_MS * ticks_per_ms) {
        estimate = (ucsprof_estimate_t){call->max_duration, begin_error * begin_error, true};
    } else {
        estimate.time = interval;
        estimate.variance = interval * MAX(interval - call->max_duration, begin_error);
        estimator->tick_variance += estimate.variance;
    }
    estimate.time += call->unobserved_time;
    estimate.variance += unobserved_variance;
    estimator->tick_variance += unobserved_variance;
    estimator->unobserved_total += call->unobserved_time;
    estimator->total += estimate.time;
    return estimate;
}
