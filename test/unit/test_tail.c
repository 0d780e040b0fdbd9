/* A seeded simulation of the tail verdict, on requests whose slow stage is known. It prints the
 * rates that docs/views.md lists. */
#include "analysis/tail.h"
#include "format/histogram.h"
#include "unit.h"

#include <stdio.h>

constexpr int STAGE_COUNT = 3;
constexpr int RUN_COUNT = 100;
constexpr int NO_CAUSE = -1;
constexpr double BASE_NS = 1000;

/* A stage takes BASE_NS * scale * exp(sigma * normal). With probability stall_rate, it stalls for
 * stall_factor times as long. With a pareto_shape, it is also multiplied by a Pareto variate. */
typedef struct {
    double scale;
    double sigma;
    double stall_rate;
    double stall_factor;
    double pareto_shape;
} stage_model_t;

typedef struct {
    const char *name;
    int cause; /* the index of the stage, or NO_CAUSE if the stages are equally to blame */
    stage_model_t stages[STAGE_COUNT];
    bool has_outlier; /* the first request spends 50 ms more in stage 0 */
} workload_t;

// clang-format off
#define QUIET               {1, .sigma = 0.1}
#define STALL(rate, factor) {1, 0.1, rate, .stall_factor = factor}
#define PARETO              {1, 0.1, .pareto_shape = 1.5}
#define NOISY               {1, .sigma = 0.5}

static const workload_t workloads[] = {
    {"2% stall 100-fold",        1, .stages = {QUIET, STALL(0.02, 100), QUIET}},
    {"5% stall 3-fold",          1, .stages = {QUIET, STALL(0.05, 3), QUIET}},
    {"0.2% stall 1000-fold",     1, .stages = {QUIET, STALL(0.002, 1000), QUIET}},
    {"log-normal stage",         1, .stages = {QUIET, {1, .sigma = 1.5}, QUIET}},
    {"Pareto stage",             1, .stages = {QUIET, PARETO, QUIET}},
    {"stall beside a long stage", 1, .stages = {{50, .sigma = 0.02}, STALL(0.02, 50), QUIET}},
    {"two stalls, 4 to 1",       1, .stages = {QUIET, STALL(0.016, 100), STALL(0.004, 100)}},
    {"stall and one outlier",    1, {QUIET, STALL(0.02, 100), QUIET}, true},
    {"equal noise",              NO_CAUSE, .stages = {NOISY, NOISY, NOISY}},
    {"equal Pareto stages",      NO_CAUSE, .stages = {PARETO, PARETO, PARETO}},
    {"two equal stalls",         NO_CAUSE, .stages = {QUIET, STALL(0.01, 100), STALL(0.01, 100)}},
    {"noise and one outlier",    NO_CAUSE, {NOISY, NOISY, NOISY}, true},
};
// clang-format on

typedef struct {
    int timed_count;
    int weight; /* the requests that each timed one stands for */
} run_size_t;

static const run_size_t run_sizes[] = {{300, 1}, {1000, 1}, {10000, 1}, {2000, 16}};

static const site_t new_site = {.kind = UCS_PROFILE_TYPE_REQUEST_NEW, .name = "request"};
static const site_t stage_sites[STAGE_COUNT] = {{.name = "a"}, {.name = "b"}, {.name = "c"}};

static double draw_duration(GRand *rng, const stage_model_t *model)
{
    double normal = sqrt(-2 * log(1 - g_rand_double(rng))) * cos(2 * G_PI * g_rand_double(rng));
    double duration = BASE_NS * model->scale * exp(model->sigma * normal);

    if (model->stall_rate > 0 && g_rand_double(rng) < model->stall_rate) {
        duration *= model->stall_factor;
    }
    if (model->pareto_shape > 0) {
        duration *= pow(1 - g_rand_double(rng), -1 / model->pareto_shape);
    }
    return duration;
}

/* Lifetimes are rounded to the buckets of a profile file, as in stored totals. */
static void add_request(request_row_t *row, const uint64_t *durations, uint64_t weight)
{
    uint64_t lifetime = 0;

    for (int i = 0; i < STAGE_COUNT; i++) {
        lifetime += durations[i];
    }
    lifetime = ucsprof_get_bucket_midpoint(ucsprof_get_bucket(lifetime));
    row->stats.count = row->stats.timed += weight;
    histogram_add(&row->stats.histogram, lifetime, weight);
    for (int i = 0; i < STAGE_COUNT; i++) {
        histogram_add(&request_row_get_stage(row, &stage_sites[i])->by_lifetime, lifetime,
                      durations[i] * weight);
    }
}

/* Returns an array of one request_row_t *, with its verdict. */
static GPtrArray *simulate_run(GRand *rng, const workload_t *workload, run_size_t size)
{
    request_table_t table;
    request_row_t *row;

    request_table_init(&table, nullptr, GROUP_BY_SITE);
    row = request_table_get_row(&table, &new_site, 0);
    row->stats.unsampled_ratio = size.weight - 1;
    row->stats.variance = size.weight > 1;
    for (int i = 0; i < size.timed_count; i++) {
        uint64_t durations[STAGE_COUNT];

        for (int j = 0; j < STAGE_COUNT; j++) {
            durations[j] = (uint64_t)draw_duration(rng, &workload->stages[j]);
        }
        durations[0] += i == 0 && workload->has_outlier ? 50'000'000 : 0;
        add_request(row, durations, size.weight);
    }
    request_row_compute_tail(row);
    return request_table_finish(&table);
}

typedef struct {
    int hit_count;
    int false_alarm_count;
    int named_outlier_count;
} outcome_t;

static outcome_t simulate_runs(GRand *rng, const workload_t *workload, run_size_t size)
{
    outcome_t outcome = {};

    for (int run = 0; run < RUN_COUNT; run++) {
        g_autoptr(GPtrArray) rows = simulate_run(rng, workload, size);
        const request_row_t *row = rows->pdata[0];

        if (row->culprit != nullptr) {
            bool is_hit = row->culprit->site - stage_sites == workload->cause;

            outcome.hit_count += is_hit;
            outcome.false_alarm_count += !is_hit;
        }
        outcome.named_outlier_count +=
            row->outlier_stage != nullptr && row->outlier_stage->site == &stage_sites[0];
    }
    return outcome;
}

START_TEST(the_verdict_is_rarely_wrong_and_finds_the_cause_in_enough_requests)
{
    const workload_t *workload = &workloads[_i];
    g_autoptr(GRand) rng = g_rand_new_with_seed(_i + 1);
    outcome_t outcomes[G_N_ELEMENTS(run_sizes)];

    printf("%-26s hits/false alarms in %d runs:", workload->name, RUN_COUNT);
    for (size_t i = 0; i < G_N_ELEMENTS(run_sizes); i++) {
        outcomes[i] = simulate_runs(rng, workload, run_sizes[i]);
        printf(" %3d/%d of %d x %d,", outcomes[i].hit_count, outcomes[i].false_alarm_count,
               run_sizes[i].timed_count, run_sizes[i].weight);
    }
    printf("\n");
    fflush(stdout);
    for (size_t i = 0; i < G_N_ELEMENTS(run_sizes); i++) {
        ck_assert_int_le(outcomes[i].false_alarm_count, workload->cause == NO_CAUSE ? 7 : 1);
        if (workload->has_outlier) {
            ck_assert_int_eq(outcomes[i].named_outlier_count, RUN_COUNT);
        }
        if (workload->cause != NO_CAUSE && run_sizes[i].timed_count >= 10000) {
            ck_assert_int_ge(outcomes[i].hit_count, 95);
        }
    }
}
END_TEST

/* The reference is one run with so many requests that its own error is a tenth as large. */
START_TEST(the_error_of_a_sampled_tail_covers_the_truth)
{
    const workload_t *workload = &workloads[_i];
    g_autoptr(GRand) rng = g_rand_new_with_seed(_i + 1);
    g_autoptr(GPtrArray) reference = simulate_run(rng, workload, (run_size_t){500000, 1});
    double expected = (double)((const request_row_t *)reference->pdata[0])->tail;
    int covered_count = 0;

    for (int run = 0; run < RUN_COUNT; run++) {
        g_autoptr(GPtrArray) rows = simulate_run(rng, workload, (run_size_t){5000, 16});
        const request_row_t *row = rows->pdata[0];

        ck_assert_double_lt((double)row->tail_error, expected);
        covered_count += fabs((double)row->tail - expected) <= 2 * (double)row->tail_error;
    }
    printf("%-26s within two errors: %d of %d\n", workload->name, covered_count, RUN_COUNT);
    fflush(stdout);
    ck_assert_int_ge(covered_count, 85);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_verdict_is_rarely_wrong_and_finds_the_cause_in_enough_requests,
                        0, G_N_ELEMENTS(workloads));
    tcase_add_loop_test(tests, the_error_of_a_sampled_tail_covers_the_truth, 0, 4);
}
