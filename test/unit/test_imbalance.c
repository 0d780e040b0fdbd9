/* The error rates of imbalance_decide(), on simulated teams. docs/openmp.md quotes the output. */
#include "analysis/imbalance_rule.h"
#include "unit.h"

#include <glib.h>
#include <math.h>
#include <stdio.h>

constexpr int TRIAL_COUNT = 300;
constexpr double CALL_WORK = 1e6;
constexpr uint32_t MAX_THREADS = 32;

typedef struct {
    const char *name;
    double factor;     /* on the work of the planted thread */
    double deviation;  /* of the logarithm of each thread's work in a call */
    double stall_rate; /* the probability that a thread's call takes 20 times as long */
    bool rotates;      /* each call has another planted thread */
    double min_rate; /* of verdicts that name the planted thread, or any thread if there is none */
    double max_rate;
} scenario_t;

static const scenario_t scenarios[] = {
    {"balanced, 5% noise", 1, 0.05, .max_rate = 0.01},
    {"balanced, 30% noise", 1, 0.3, .max_rate = 0.01},
    {"balanced, rare stalls", 1, 0.05, 0.01, .max_rate = 0.01},
    {"slow thread changes with each call", 2, 0.05, .rotates = true, .max_rate = 0.01},
    {"one thread +20%, 5% noise", 1.2, 0.05, .min_rate = 0.9, .max_rate = 1},
    {"one thread +50%, 30% noise", 1.5, 0.3, .min_rate = 0.7, .max_rate = 1},
    {"one thread +100%, rare stalls", 2, 0.05, 0.01, .min_rate = 0.4, .max_rate = 1},
    {"one thread -50%, 5% noise", 0.5, 0.05, .min_rate = 0.6, .max_rate = 1},
};

static double draw_work(GRand *rng, const scenario_t *scenario, bool is_planted)
{
    double normal = sqrt(-2 * log(1 - g_rand_double(rng))) * cos(2 * G_PI * g_rand_double(rng));

    return CALL_WORK * exp(scenario->deviation * normal) * (is_planted ? scenario->factor : 1) *
           (g_rand_double(rng) < scenario->stall_rate ? 20 : 1);
}

/* The planted thread is the first. */
static imbalance_verdict_t simulate_team(GRand *rng, const scenario_t *scenario,
                                         uint32_t thread_count, uint32_t call_count)
{
    thread_load_t loads[MAX_THREADS] = {};
    double wall_time = 0;

    for (uint32_t call = 0; call < call_count; call++) {
        uint32_t planted = scenario->rotates ? call % thread_count : 0;
        double duration = 0;

        for (uint32_t i = 0; i < thread_count; i++) {
            double work = draw_work(rng, scenario, i == planted);

            loads[i].work += (uint64_t)work;
            loads[i].variance += work * work;
            duration = fmax(duration, work);
        }
        wall_time += duration;
    }
    for (uint32_t i = 0; i < thread_count; i++) {
        loads[i].variance -= (double)loads[i].work * (double)loads[i].work / call_count;
    }
    return imbalance_decide(loads, thread_count, call_count, (uint64_t)wall_time);
}

START_TEST(error_rates_are_within_their_bounds)
{
    const scenario_t *scenario = &scenarios[_i];
    bool has_planted = scenario->factor != 1 && !scenario->rotates;
    g_autoptr(GRand) rng = g_rand_new_with_seed(_i + 1);
    int counts[IMBALANCE_INCOMPLETE + 1] = {};
    int named_count = 0;
    int total = 0;

    for (uint32_t thread_count = 2; thread_count <= MAX_THREADS; thread_count *= 4) {
        for (uint32_t call_count = 10; call_count <= 100; call_count *= 10) {
            for (int trial = 0; trial < TRIAL_COUNT; trial++, total++) {
                imbalance_verdict_t verdict =
                    simulate_team(rng, scenario, thread_count, call_count);
                bool is_named = verdict.outcome == IMBALANCE_OVERLOADED ||
                                verdict.outcome == IMBALANCE_UNDERLOADED;
                /* Of two threads, the other one is overloaded if the planted one is underloaded. */
                uint32_t expected = thread_count == 2 && scenario->factor < 1;

                counts[verdict.outcome]++;
                named_count += is_named && (!has_planted || verdict.thread == expected);
            }
        }
    }
    printf("%-36s imbalanced %5.1f%%, undecided %5.1f%%, balanced %5.1f%%\n", scenario->name,
           100.0 * named_count / total,
           100.0 * (counts[IMBALANCE_WITHIN_NOISE] + counts[IMBALANCE_UNEVEN_CALLS]) / total,
           100.0 * counts[IMBALANCE_NONE] / total);
    (void)fflush(stdout);
    ck_assert_double_ge((double)named_count / total, scenario->min_rate);
    ck_assert_double_le((double)named_count / total, scenario->max_rate);
    ck_assert_int_le(counts[IMBALANCE_OVERLOADED] + counts[IMBALANCE_UNDERLOADED] - named_count,
                     total / 100);
    ck_assert(!scenario->rotates || counts[IMBALANCE_NONE] == 0);
    ck_assert(scenario != &scenarios[0] || counts[IMBALANCE_NONE] == total);
}
END_TEST

START_TEST(one_call_needs_a_large_difference)
{
    ck_assert_int_eq(imbalance_decide((thread_load_t[]){{1200, 0}, {1000, 0}}, 2, 1, 1200).outcome,
                     IMBALANCE_WITHIN_NOISE);
    ck_assert_int_eq(imbalance_decide((thread_load_t[]){{2000, 0}, {1000, 0}}, 2, 1, 2000).outcome,
                     IMBALANCE_OVERLOADED);
}
END_TEST

START_TEST(work_that_is_small_against_the_region_is_no_imbalance)
{
    ck_assert_int_eq(imbalance_decide((thread_load_t[]){{40, 0}, {10, 0}}, 2, 1000, 1000).outcome,
                     IMBALANCE_NONE);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, error_rates_are_within_their_bounds, 0, G_N_ELEMENTS(scenarios));
    tcase_add_test(tests, one_call_needs_a_large_difference);
    tcase_add_test(tests, work_that_is_small_against_the_region_is_no_imbalance);
}
