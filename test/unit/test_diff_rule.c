/* The rule of --diff, on simulated runs with known truth. It prints the rates that
 * docs/comparing-runs.md quotes. */
#include "analysis/diff_rule.h"
#include "format/histogram.h"
#include "simulation.h"
#include "unit.h"

#include <stdio.h>

typedef struct {
    const char *name;
    double sigma;         /* of the logarithm of a duration */
    bool has_two_modes;   /* 20% to 60% of the calls, by run, take 2.5 times as long */
    bool has_pareto_tail; /* with the exponent 2 */
} shape_t;

/* `fraction` of the calls take `factor` times as long. */
typedef struct {
    const char *name;
    double fraction;
    double factor;
} change_t;

static const shape_t shapes[] = {
    {"constant", .sigma = 0},
    {"lognormal 0.05", .sigma = 0.05},
    {"lognormal 0.2", .sigma = 0.2},
    {"lognormal 0.5", .sigma = 0.5},
    {"lognormal 1", .sigma = 1},
    {"two modes", 0.1, .has_two_modes = true},
    {"Pareto", 0.05, .has_pareto_tail = true},
};

enum {
    UNCHANGED,
    SHIFTED,
    DOUBLED,
    COMMON_PATH,
    RARE_PATH,
    RAREST_PATH,
    CHANGE_COUNT
};

static const change_t changes[CHANGE_COUNT] = {
    {"none", 0, 1},      {"all x1.45", 1, 1.45}, {"all x2", 1, 2},
    {"15% x5", 0.15, 5}, {"3% x20", 0.03, 20},   {"0.9% x1000", 0.009, 1000},
};

constexpr int POOL_SIZE = 1 << 18;

/* Adds `weight` calls, quantized like those of a profile file. */
static void add_calls(call_stats_t *stats, double ns, uint64_t weight)
{
    stats->count += weight;
    stats->timed += weight;
    stats->total += (uint64_t)ns * weight;
    histogram_add(&stats->histogram, ucsprof_get_bucket_midpoint(ucsprof_get_bucket((uint64_t)ns)),
                  weight);
}

/* Drawing from a pool of factors is much faster than drawing each anew. */
static double *create_pool(GRand *rng, const shape_t *shape)
{
    double *pool = g_new(double, POOL_SIZE);

    for (int i = 0; i < POOL_SIZE; i++) {
        pool[i] = draw_lognormal(rng, shape->sigma) /
                  (shape->has_pareto_tail ? sqrt(1 - g_rand_double(rng)) : 1);
    }
    return pool;
}

typedef struct {
    GRand *rng;
    const shape_t *shape;
    const double *pool;
    int call_count;
} simulation_t;

/* Each run has its own machine speed, within about 2%, and up to 0.3% of its calls are stalled. */
static call_stats_t simulate_run(const simulation_t *simulation, double median,
                                 const change_t *change)
{
    GRand *rng = simulation->rng;
    double scale = median * draw_lognormal(rng, 0.02);
    double stall_fraction = g_rand_double_range(rng, 0, 0.003);
    double second_mode = simulation->shape->has_two_modes ? g_rand_double_range(rng, 0.2, 0.6) : 0;
    call_stats_t stats = {};

    for (int i = 0; i < simulation->call_count; i++) {
        double ns = scale * simulation->pool[g_rand_int(rng) % POOL_SIZE];

        ns *= g_rand_int(rng) < second_mode * 0x1p32 ? 2.5 : 1;
        ns *= g_rand_int(rng) < change->fraction * 0x1p32 ? change->factor : 1;
        ns += g_rand_int(rng) < stall_fraction * 0x1p32 ? g_rand_double_range(rng, 1e6, 1e7) : 0;
        add_calls(&stats, ns, 1);
    }
    return stats;
}

/* Frees both runs. */
static diff_decision_t decide_and_clear(call_stats_t base, call_stats_t current,
                                        diff_limits_t limits)
{
    diff_decision_t decision = diff_decide(&base, &current, &limits);

    call_stats_clear(&base);
    call_stats_clear(&current);
    return decision;
}

/* Returns the percentage of `pair_count` pairs of runs whose verdict is DIFF_SLOWER. */
static double measure_slower_rate(const simulation_t *simulation, int change, int pair_count)
{
    int slower_count = 0;

    for (int i = 0; i < pair_count; i++) {
        double median = exp(g_rand_double_range(simulation->rng, log(1e3), log(1e5)));
        call_stats_t base = simulate_run(simulation, median, &changes[UNCHANGED]);
        call_stats_t current = simulate_run(simulation, median, &changes[change]);
        diff_verdict_t verdict = decide_and_clear(base, current, diff_limits_create(0.1)).verdict;

        slower_count += verdict == DIFF_SLOWER;
        /* A short run may have no call on a slow path. */
        if (change != UNCHANGED && simulation->call_count >= 10000) {
            ck_assert(verdict == DIFF_SLOWER || verdict == DIFF_INCONCLUSIVE);
        }
    }
    return 100.0 * slower_count / pair_count;
}

START_TEST(rates_of_hits_and_false_alarms)
{
    static const int call_counts[] = {50, 1000, 20000};
    g_autoptr(GRand) rng = g_rand_new_with_seed((guint32)_i);
    const shape_t *shape = &shapes[_i];
    g_autofree double *pool = create_pool(rng, shape);
    bool is_narrow = shape->sigma <= 0.2 && !shape->has_two_modes && !shape->has_pareto_tail;
    double rates[CHANGE_COUNT];

    for (size_t i = 0; i < G_N_ELEMENTS(call_counts); i++) {
        simulation_t simulation = {rng, shape, pool, call_counts[i]};
        int pair_count = call_counts[i] > 1000 ? 20 : 100;

        printf("%-15s %5d calls:", shape->name, call_counts[i]);
        for (int change = 0; change < CHANGE_COUNT; change++) {
            rates[change] = measure_slower_rate(&simulation, change,
                                                pair_count * (change == UNCHANGED ? 5 : 1));
            printf("  %s %.1f%%", changes[change].name, rates[change]);
        }
        putchar('\n');
        fflush(stdout);
        ck_assert_double_le(rates[UNCHANGED], 1);
    }
    ck_assert_double_ge(rates[DOUBLED], shape->has_two_modes ? 70 : 95);
    ck_assert_double_ge(rates[SHIFTED], is_narrow ? 95 : 50);
    for (int change = COMMON_PATH; is_narrow && change < CHANGE_COUNT; change++) {
        ck_assert_double_ge(rates[change], change == RAREST_PATH ? 40 : 95);
    }
}
END_TEST

/* 10,000 calls of 10 us, of which `slow_count` take `slow_ns` instead. */
static call_stats_t create_stats(uint64_t slow_count, double slow_ns)
{
    call_stats_t stats = {};

    add_calls(&stats, 10000, 10000 - slow_count);
    if (slow_count > 0) {
        add_calls(&stats, slow_ns, slow_count);
    }
    return stats;
}

START_TEST(only_metrics_with_a_limit_count)
{
    static const diff_verdict_t expected[METRIC_COUNT] = {DIFF_SLOWER, DIFF_SAME, DIFF_SAME,
                                                          DIFF_SLOWER, DIFF_SLOWER};
    diff_limits_t limits = diff_limits_create(INFINITY);
    diff_decision_t decision;

    limits.by_metric[_i] = 0.2;
    decision = decide_and_clear(create_stats(0, 0), create_stats(300, 200000), limits);
    ck_assert_int_eq(decision.verdict, expected[_i]);
    ck_assert(decision.verdict == DIFF_SAME || decision.metric == (diff_metric_t)_i);
}
END_TEST

START_TEST(rare_stalls_are_inconclusive_and_a_removed_slow_path_is_faster)
{
    diff_limits_t limits = diff_limits_create(0.1);

    ck_assert_int_eq(decide_and_clear(create_stats(0, 0), create_stats(30, 4e6), limits).verdict,
                     DIFF_INCONCLUSIVE);
    ck_assert_int_eq(decide_and_clear(create_stats(300, 2e5), create_stats(0, 0), limits).verdict,
                     DIFF_FASTER);
}
END_TEST

/* The histogram is that of a proven slow path, but each timed call stands for many. */
START_TEST(estimates_count_with_their_effective_sample_size)
{
    static const double calls_per_sample[] = {1, 100, 1000};
    static const diff_verdict_t expected[] = {DIFF_SLOWER, DIFF_INCONCLUSIVE, DIFF_TOO_FEW};
    call_stats_t current = create_stats(300, 200000);

    current.unsampled_ratio = calls_per_sample[_i] - 1;
    ck_assert_int_eq(decide_and_clear(create_stats(0, 0), current, diff_limits_create(0.1)).verdict,
                     expected[_i]);
}
END_TEST

START_TEST(a_sampled_log_gives_no_verdict)
{
    call_stats_t current = create_stats(300, 200000);

    current.is_partial = true;
    ck_assert_int_eq(decide_and_clear(create_stats(0, 0), current, diff_limits_create(0.1)).verdict,
                     DIFF_TOO_FEW);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, rates_of_hits_and_false_alarms, 0, G_N_ELEMENTS(shapes));
    tcase_add_loop_test(tests, only_metrics_with_a_limit_count, 0, METRIC_COUNT);
    tcase_add_test(tests, rare_stalls_are_inconclusive_and_a_removed_slow_path_is_faster);
    tcase_add_loop_test(tests, estimates_count_with_their_effective_sample_size, 0, 3);
    tcase_add_test(tests, a_sampled_log_gives_no_verdict);
}
