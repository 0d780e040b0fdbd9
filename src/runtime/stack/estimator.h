/* PROFILE_CLOCK=fast: estimates the time of a site's untimed calls. Pure functions; times are in
 * ticks.
 *
 * A timed call of weight w stands for itself and the w - 1 untimed calls before it. For scopes it
 * stands only for their first UCSPROF_CLIP_MS. The ticker finds the rest, so that one slow call is
 * never multiplied by an interval:
 *
 * - An untimed call of UCSPROF_LONG_MS or more always contains a tick, and counts in full.
 * - A shorter one that goes on for UCSPROF_CLIP_MS after a tick counts for one tick interval. In
 *   expectation, that equals its time beyond UCSPROF_CLIP_MS. */
#ifndef UCSPROF_RUNTIME_STACK_ESTIMATOR_H
#define UCSPROF_RUNTIME_STACK_ESTIMATOR_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

/* Well above the time for which the ticker itself preempts a thread. */
constexpr unsigned UCSPROF_CLIP_US = 50;
constexpr double UCSPROF_CLIP_MS = UCSPROF_CLIP_US / 1e3;
constexpr unsigned UCSPROF_LONG_US = 1200;
constexpr double UCSPROF_LONG_MS = UCSPROF_LONG_US / 1e3;

/* One site's running sums. All zero is none. */
typedef struct {
    double weight_sum;
    double clipped_total; /* the weighted sum of what samples say about an untimed call */
    double total;
    double deviation_sum;
    double tick_variance;
    double unobserved_total; /* the part of `total` that a late ticker has not seen */
} ucsprof_estimator_t;

typedef struct {
    double duration;
    double weight;
    double repeat_count; /* the timed calls, counted on their own, that it stands for in the sums */
    double other_share;  /* of the calls that it stands for, those that count for other names */
    double overhead;     /* the part of `duration` that an untimed call does not have */
    double clock_read;   /* the time of one */
    bool is_scope;       /* ticks find its site's long calls */
    bool is_unnamed;     /* its site is a SCOPE_BEGIN */
    bool is_stall;       /* a span that its stop would have timed anyway */
    bool is_interval;    /* a span, a frame or a poll */
    bool is_recursive;   /* it is inside a call of its site, and adds nothing to the site's total */
    bool may_be_preempted; /* it is an outlier, and its thread was preempted in the last tick */
} ucsprof_sample_t;

/* What one call adds to a total and to that total's variance. */
typedef struct {
    double time;
    double variance;
    bool is_long; /* the duration is known, and stands for no other call */
} ucsprof_estimate_t;

/* The estimate for one untimed call. */
static inline double ucsprof_estimator_get_mean(const ucsprof_estimator_t *estimator)
{
    return estimator->weight_sum > 0 ? estimator->clipped_total / estimator->weight_sum : 0;
}

ucsprof_estimate_t ucsprof_estimate_sample(ucsprof_estimator_t *estimator,
                                           const ucsprof_sample_t *sample, double ticks_per_ms);

/* An untimed scope that contains a tick. */
typedef struct {
    double max_duration;    /* from the last clock reading before its begin */
    double time_after_tick; /* from the first tick in it */
    double tick_interval;   /* between that tick and the one before; 0 if it stands for no time */
    double unobserved_time; /* its share of the slow calls that a late ticker has missed */
} ucsprof_ticked_call_t;

ucsprof_estimate_t ucsprof_estimate_ticked(ucsprof_estimator_t *estimator,
                                           const ucsprof_ticked_call_t *call, double ticks_per_ms);

#pragma GCC visibility pop

#endif
