/* The fast clock's interval rule and estimator, on simulated calls with a known total. */
#include "format/live_sampling.h"
#include "runtime/stack/estimator.h"
#include "runtime/stack/sample_interval.h"
#include "simulation.h"
#include "unit.h"

#include <stdio.h>

/* Times are in ms. The estimator takes ticks. */
constexpr double MS = 1e6;
constexpr int SEED_COUNT = 200;

typedef struct {
    double median;
    double sigma;
    double slow_duration;
    unsigned slow_period; /* one call in so many is slow */
    bool is_periodic;     /* strictly so, and not at random */
    double total;         /* at which the run ends */
} load_t;

static const load_t loads[] = {
    {0.004, 0.3, 0, 0, false, 500},      {0.002, 1.2, 0, 0, false, 500},
    {0.002, 0.1, 0.02, 2, true, 500},    {0.002, 0.1, 0.03, 64, true, 500},
    {0.002, 0.1, 0.03, 100, false, 500}, {0.003, 0.1, 0.3, 500, false, 500},
    {0.003, 0.1, 8, 5000, false, 500},   {0.016, 1.2, 0, 0, false, 4000},
};

typedef struct {
    double true_total;
    double estimate;
    double variance;
    double timed_share;
} result_t;

static double draw_duration(const load_t *load, GRand *rng, uint64_t call)
{
    static double factors[4096];
    bool is_slow = load->slow_period != 0 &&
                   (load->is_periodic ? call : g_rand_int(rng)) % load->slow_period == 0;

    for (size_t i = 0; call == 0 && i < G_N_ELEMENTS(factors); i++) {
        factors[i] = draw_lognormal(rng, load->sigma);
    }
    return is_slow ? load->slow_duration
                   : load->median * factors[g_rand_int(rng) % G_N_ELEMENTS(factors)];
}

static result_t simulate(const load_t *load, uint32_t seed)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(seed);
    ucsprof_site_history_t history = {.interval = 1, .hot_site_count = 1};
    ucsprof_estimator_t estimator = {};
    uint64_t random_state = seed;
    result_t result = {};
    double sample_time = 0;
    uint32_t countdown = 0;
    uint32_t weight = 1;

    for (uint64_t call = 0; result.true_total < load->total || weight > 1; call++) {
        double begin = result.true_total;
        double duration = draw_duration(load, rng, call);
        double end = result.true_total += duration;
        ucsprof_estimate_t estimate = {};

        if (countdown > 0) {
            countdown--;
            weight++;
            if (ceil(begin) < end) {
                estimate = ucsprof_estimate_ticked(
                    &estimator,
                    &(ucsprof_ticked_call_t){.max_duration = duration * MS,
                                             .time_after_tick = (end - ceil(begin)) * MS,
                                             .tick_interval = MS},
                    MS);
            }
        } else {
            estimate = ucsprof_estimate_sample(&estimator,
                                               &(ucsprof_sample_t){.duration = duration * MS,
                                                                   .weight = weight,
                                                                   .repeat_count = 1,
                                                                   .is_scope = true},
                                               MS);
            history.call_count = history.thread_call_count = (double)call + 1;
            history.total = estimator.total / MS;
            history.deviation_sum = estimator.deviation_sum / MS / MS;
            history.tick_variance = estimator.tick_variance / MS / MS;
            /* As in a thread with ten such sites, which share its samples. */
            history.call_period = (end - sample_time) / weight / 10;
            history.interval =
                call < UCSPROF_COLD_CALL_COUNT ? 1 : ucsprof_choose_sample_interval(&history);
            countdown = ucsprof_draw_sample_interval(history.interval, &random_state) - 1;
            sample_time = end;
            weight = 1;
            result.timed_share++;
        }
        result.estimate += estimate.time / MS;
        result.variance += estimate.variance / MS / MS;
    }
    result.timed_share /= history.call_count;
    return result;
}

START_TEST(totals_are_unbiased_and_their_errors_are_true)
{
    double bias = 0;
    double mean_square = 0; /* of the error in units of the stated one */
    double timed_share = 0;
    int covered_count = 0;
    int accurate_count = 0;

    for (uint32_t seed = 0; seed < SEED_COUNT; seed++) {
        result_t result = simulate(&loads[_i], seed);
        double error = result.estimate - result.true_total;

        bias += error / result.true_total / SEED_COUNT;
        mean_square += error * error / result.variance / SEED_COUNT;
        timed_share += result.timed_share / SEED_COUNT;
        covered_count += fabs(error) <= 2 * sqrt(result.variance);
        accurate_count += fabs(error) <= 0.05 * result.true_total;
    }
    printf("load %d: bias %+.2f%%, within 2 errors %d, within 5%% %d of %d, timed %.1f%%, true "
           "error %.2f of stated\n",
           _i, 100 * bias, covered_count, accurate_count, SEED_COUNT, 100 * timed_share,
           sqrt(mean_square));
    ck_assert_double_lt(fabs(bias), 0.005);
    ck_assert_double_gt(sqrt(mean_square), 0.5);
    ck_assert_int_ge(covered_count, SEED_COUNT * 88 / 100);
    ck_assert_int_ge(accurate_count, SEED_COUNT * 99 / 100);
    ck_assert_double_lt(timed_share, 0.5);
}
END_TEST

START_TEST(drawn_intervals_have_the_mean_and_fit_a_countdown)
{
    uint64_t random_state = 1;
    double sum = 0;

    for (int i = 0; i < 10000; i++) {
        uint32_t interval =
            ucsprof_draw_sample_interval(UCSPROF_MAX_SAMPLE_INTERVAL, &random_state);
        uint64_t countdown = ucsprof_make_countdown(7, interval);

        if (ucsprof_countdown_get_remaining(countdown) != interval ||
            ucsprof_countdown_get_used(countdown - 1) != 8) {
            ck_abort_msg("interval %u does not fit", interval);
        }
        sum += interval;
    }
    ck_assert_double_eq_tol(sum / 10000 / UCSPROF_MAX_SAMPLE_INTERVAL, 1, 0.01);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, totals_are_unbiased_and_their_errors_are_true, 0,
                        G_N_ELEMENTS(loads));
    tcase_add_test(tests, drawn_intervals_have_the_mean_and_fit_a_countdown);
}
