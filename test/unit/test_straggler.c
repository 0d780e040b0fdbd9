/* The straggler rule, on simulated bulk-synchronous jobs with known truth. It prints the rates that
 * docs/many-processes.md quotes. */
#include "analysis/straggler.h"
#include "simulation.h"
#include "unit.h"

#include <stdio.h>

constexpr int MAX_RANKS = 64;
constexpr int JOB_COUNT = 300;
constexpr double STEP_NS = 1e6;

enum {
    COMPUTE,
    CHECKPOINT,
    BARRIER,
    UNNAMED_WAIT,
    SCOPE_COUNT
};

/* How one rank differs from the rest. */
typedef enum {
    BALANCED,
    SLOW_COMPUTE, /* by 30% to 300% */
    EXTRA_SCOPE,  /* only it runs CHECKPOINT */
    SLOW_OUTSIDE, /* in no scope */
    FAST_COMPUTE, /* so it only waits */
    LATE_START,
    ONE_STALL
} anomaly_t;

/* Which ranks wait in UNNAMED_WAIT, which the evidence takes for work, and not in BARRIER. */
typedef enum {
    NOBODY,
    NEIGHBOR,
    EVERYBODY
} hidden_wait_t;

typedef struct {
    const char *name;
    anomaly_t anomaly;
    hidden_wait_t hidden_wait;
    double min_hit_rate;
} scenario_t;

static const scenario_t scenarios[] = {
    {"slow rank", SLOW_COMPUTE, NOBODY, 90},
    {"scope that only one rank runs", EXTRA_SCOPE, NOBODY, 65},
    {"slow rank, all waiting unrecognized", SLOW_COMPUTE, EVERYBODY, 0},
    {"slow rank, a neighbor's waiting unrecognized", SLOW_COMPUTE, NEIGHBOR, 0},
    {"slow outside scopes, a neighbor's waiting unrecognized", SLOW_OUTSIDE, NEIGHBOR, 0},
    {"fast rank", FAST_COMPUTE, NOBODY, 0},
    {"fast rank, all waiting unrecognized", FAST_COMPUTE, EVERYBODY, 0},
    {"balanced", BALANCED, NOBODY, 0},
    {"balanced, a neighbor's waiting unrecognized", BALANCED, NEIGHBOR, 0},
    {"balanced, late start", LATE_START, NOBODY, 0},
    {"balanced, one stall", ONE_STALL, NOBODY, 0},
};

typedef struct {
    double count;
    double sum;
    double square_sum;
} calls_t;

typedef struct {
    const scenario_t *scenario;
    uint32_t rank_count;
    uint32_t odd_rank; /* the one with the anomaly */
    int step_count;
    double sigma;  /* of the logarithm of a step's compute time */
    double excess; /* the size of the anomaly, in steps */
    double elapsed;
    calls_t calls[SCOPE_COUNT][MAX_RANKS];
} job_t;

static double add_call(job_t *job, int scope, uint32_t rank, double ns)
{
    calls_t *calls = &job->calls[scope][rank];

    *calls = (calls_t){calls->count + 1, calls->sum + ns, calls->square_sum + ns * ns};
    return ns;
}

/* Returns the time at which `rank` reaches the barrier. */
static double simulate_work(job_t *job, GRand *rng, uint32_t rank, int step)
{
    anomaly_t anomaly = rank == job->odd_rank ? job->scenario->anomaly : BALANCED;
    double compute = STEP_NS * draw_lognormal(rng, job->sigma);
    double extra = STEP_NS * job->excess;
    double once = step == 0 ? extra * job->step_count : 0;

    compute *= anomaly == SLOW_COMPUTE ? 1 + job->excess : anomaly == FAST_COMPUTE ? 0.1 : 1;
    return add_call(job, COMPUTE, rank, compute + (anomaly == ONE_STALL ? once : 0)) +
           (anomaly == EXTRA_SCOPE    ? add_call(job, CHECKPOINT, rank, extra)
            : anomaly == SLOW_OUTSIDE ? extra
            : anomaly == LATE_START   ? once
                                      : 0);
}

static void simulate_step(job_t *job, GRand *rng, int step)
{
    hidden_wait_t hidden_wait = job->scenario->hidden_wait;
    double arrivals[MAX_RANKS];
    double end = 0;

    for (uint32_t rank = 0; rank < job->rank_count; rank++) {
        arrivals[rank] = simulate_work(job, rng, rank, step);
        end = fmax(end, arrivals[rank]);
    }
    for (uint32_t rank = 0; rank < job->rank_count; rank++) {
        bool is_hidden = hidden_wait == EVERYBODY ||
                         (hidden_wait == NEIGHBOR && rank == (job->odd_rank + 1) % job->rank_count);

        add_call(job, is_hidden ? UNNAMED_WAIT : BARRIER, rank, end - arrivals[rank] + 1000);
    }
    job->elapsed += end;
}

static work_variation_t get_variation(size_t scope, uint32_t rank, void *data)
{
    calls_t calls = ((const job_t *)data)->calls[scope][rank];

    return (work_variation_t){calls.count,
                              fmax(calls.square_sum - calls.sum * calls.sum / calls.count, 0)};
}

static straggler_verdict_t decide(job_t *job)
{
    lifetime_t lifetimes[MAX_RANKS];
    GArray *scopes[SCOPE_COUNT];
    straggler_verdict_t verdict;

    for (int scope = 0; scope < SCOPE_COUNT; scope++) {
        scopes[scope] = g_array_new(false, false, sizeof(scope_time_t));
        for (uint32_t rank = 0; rank < job->rank_count; rank++) {
            uint64_t ns = (uint64_t)job->calls[scope][rank].sum;
            scope_time_t time = {rank, scope == BARRIER ? ns : 0, scope == BARRIER ? 0 : ns};

            g_array_append_vals(scopes[scope], &time, ns > 0);
            lifetimes[rank] = (lifetime_t){0, (uint64_t)job->elapsed};
        }
    }
    verdict = straggler_decide(&(straggler_evidence_t){lifetimes, job->rank_count, scopes,
                                                       SCOPE_COUNT, get_variation, job});
    for (int scope = 0; scope < SCOPE_COUNT; scope++) {
        g_array_unref(scopes[scope]);
    }
    return verdict;
}

static void simulate_job(job_t *job, GRand *rng, const scenario_t *scenario)
{
    *job = (job_t){.scenario = scenario};
    job->rank_count = (uint32_t)exp2(g_rand_double_range(rng, 1, 6.01));
    job->odd_rank = g_rand_int(rng) % job->rank_count;
    job->step_count = (int)exp(g_rand_double_range(rng, log(10), log(200)));
    job->sigma = g_rand_double_range(rng, 0.01, 0.3);
    job->excess = exp(g_rand_double_range(rng, log(0.3), log(3)));
    for (int step = 0; step < job->step_count; step++) {
        simulate_step(job, rng, step);
    }
}

START_TEST(rates_of_hits_and_false_blame)
{
    const scenario_t *scenario = &scenarios[_i];
    anomaly_t anomaly = scenario->anomaly;
    bool has_straggler = anomaly >= SLOW_COMPUTE && anomaly <= SLOW_OUTSIDE;
    g_autoptr(GRand) rng = g_rand_new_with_seed((guint32)_i);
    double hit_rate = 0;
    double wrong_rate = 0;
    double none_rate = 0;
    job_t job;

    for (int i = 0; i < JOB_COUNT; i++) {
        straggler_verdict_t verdict;
        bool is_odd_rank;

        simulate_job(&job, rng, scenario);
        verdict = decide(&job);
        is_odd_rank = verdict.process == job.odd_rank;
        none_rate += verdict.outcome == STRAGGLER_NONE ? 100.0 / JOB_COUNT : 0;
        if (verdict.outcome != STRAGGLER_FOUND) {
            continue;
        }
        ck_assert_uint_ne(verdict.scope, UNNAMED_WAIT);
        /* Beside one fast rank, each other rank does hold the job up. */
        if (anomaly == FAST_COMPUTE ? !is_odd_rank : has_straggler && is_odd_rank) {
            hit_rate += 100.0 / JOB_COUNT;
        } else {
            wrong_rate += 100.0 / JOB_COUNT;
        }
    }
    printf("%-55s right %5.1f%%  wrong %4.1f%%  undecided %5.1f%%  none %5.1f%%\n", scenario->name,
           hit_rate, wrong_rate, fabs(100 - hit_rate - wrong_rate - none_rate), none_rate);
    fflush(stdout);
    ck_assert_double_ge(hit_rate, scenario->min_hit_rate);
    ck_assert_double_le(wrong_rate, 1);
    ck_assert_double_le(none_rate, has_straggler ? 1 : 100);
    ck_assert_double_ge(none_rate, anomaly == BALANCED && scenario->hidden_wait == NOBODY ? 85 : 0);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, rates_of_hits_and_false_blame, 0, G_N_ELEMENTS(scenarios));
}
