/* PROFILE_CLOCK=fast: chooses how many calls of a site go to one timed call. Pure functions. */
#ifndef UCSPROF_RUNTIME_STACK_SAMPLE_INTERVAL_H
#define UCSPROF_RUNTIME_STACK_SAMPLE_INTERVAL_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

/* A site's first calls in each thread are all timed. */
constexpr unsigned UCSPROF_COLD_CALL_COUNT = 100;

constexpr unsigned UCSPROF_MAX_SAMPLE_INTERVAL = 4096;

/* What a thread aims for. A sample costs about 0.3 us. */
constexpr unsigned UCSPROF_SAMPLES_PER_MS = 40;

/* What a thread has seen of one site. Times are in milliseconds. */
typedef struct {
    double call_count;
    double total;         /* the estimated time of those calls */
    double clock_read;    /* the time of one */
    double deviation_sum; /* the estimated sum of their squared deviations from the mean */
    double tick_variance; /* what estimating their long parts from ticks adds, at any interval */
    double interval;      /* the previous result, or 1 */
    double call_period;   /* since the site's previous sample */
    double thread_call_count;
    double hot_site_count; /* of the thread, including this one */
    double mean_gap;       /* between the thread's samples */
    double weighted_gap;   /* the same, with each gap weighted by its length */
} ucsprof_site_history_t;

/* Returns the mean interval, from 1 to UCSPROF_MAX_SAMPLE_INTERVAL. It grows until timed calls take
 * a fixed share of the thread's time, as far as the accuracy of totals and percentiles allows. */
double ucsprof_choose_sample_interval(const ucsprof_site_history_t *history);

/* Returns a random interval whose mean is about `mean`, so that no period in the program can
 * coincide with the samples. */
uint32_t ucsprof_draw_sample_interval(double mean, uint64_t *random_state);

/* Returns the variance that a site may have when its calls add up to `total`, and one clock read
 * for each to `read_total`. */
double ucsprof_get_variance_budget(double total, double read_total);

#pragma GCC visibility pop

#endif
