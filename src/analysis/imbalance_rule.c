/* Applies the straggler rule to threads. A thread waits whenever it does not work in the region, so
 * unlike a process's, its waiting is known. */
#include "analysis/imbalance_rule.h"

#include "analysis/straggler.h"

#include <math.h>

/* A few calls show too little of their variation, so a call's standard deviation is taken to be at
 * least this fraction of its work. */
constexpr double MIN_RELATIVE_DEVIATION = 0.1;
/* A program has many regions, and each could raise a false alarm. This makes the rule stricter. */
constexpr double VARIANCE_FACTOR = 1.5;
/* A thread is underloaded only with less than this fraction of the median work. */
constexpr double MAX_UNDERLOADED_FRACTION = 0.9;
/* Equal totals are not called balanced if uneven calls can have lost this fraction of the time. */
constexpr double MAX_UNEVEN_FRACTION = 0.2;

typedef struct {
    const thread_load_t *loads;
    uint32_t thread_count;
    double call_count;
    uint64_t wall_time; /* at least each thread's work */
} team_t;

static work_variation_t get_work_variation(size_t, uint32_t thread, void *data)
{
    const team_t *team = data;
    double min_deviation = MIN_RELATIVE_DEVIATION * (double)team->loads[thread].work;
    double min_variance = min_deviation * min_deviation / team->call_count;

    return (work_variation_t){team->call_count,
                              fmax(VARIANCE_FACTOR * team->loads[thread].variance, min_variance)};
}

/* With `is_inverted`, work and waiting change roles, so that it finds the thread that waits most.
 */
static straggler_verdict_t find_straggler(team_t *team, bool is_inverted)
{
    g_autofree lifetime_t *lifetimes = g_new0(lifetime_t, team->thread_count);
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(scope_time_t));

    for (uint32_t i = 0; i < team->thread_count; i++) {
        uint64_t work = team->loads[i].work;
        uint64_t wait = team->wall_time - work;
        scope_time_t time = {
            .process = i, .wait = is_inverted ? work : wait, .work = is_inverted ? wait : work};

        g_array_append_val(times, time);
    }
    return straggler_decide(&(straggler_evidence_t){.lifetimes = lifetimes,
                                                    .process_count = team->thread_count,
                                                    .scopes = &times,
                                                    .scope_count = 1,
                                                    .get_work_variation = get_work_variation,
                                                    .data = team});
}

/* An excess that may be waiting for a process is work for a thread. */
static imbalance_outcome_t convert_outcome(straggler_outcome_t outcome, imbalance_outcome_t found)
{
    return outcome == STRAGGLER_FOUND || outcome == STRAGGLER_MAY_BE_WAITING ? found
           : outcome == STRAGGLER_WITHIN_NOISE ? IMBALANCE_WITHIN_NOISE
                                               : IMBALANCE_NONE;
}

/* True if the threads wait much, and their work varies enough among the calls to explain that. In a
 * call, the slowest thread exceeds the mean by at most the root of the sum of squared deviations.
 */
static bool has_uneven_calls(const team_t *team)
{
    double wait = (double)team->wall_time;
    double variance = 0;

    for (uint32_t i = 0; i < team->thread_count; i++) {
        wait -= (double)team->loads[i].work / team->thread_count;
        variance += fmax(team->loads[i].variance, 0);
    }
    return fmin(wait, sqrt(variance * team->call_count)) >
           MAX_UNEVEN_FRACTION * (double)team->wall_time;
}

imbalance_verdict_t imbalance_decide(const thread_load_t *loads, uint32_t thread_count,
                                     uint64_t call_count, uint64_t wall_time)
{
    team_t team = {loads, thread_count, (double)MAX(call_count, 1), wall_time};
    straggler_verdict_t straggler;
    imbalance_verdict_t verdict;

    for (uint32_t i = 0; i < thread_count; i++) {
        team.wall_time = MAX(team.wall_time, loads[i].work);
    }
    straggler = find_straggler(&team, false);
    verdict = (imbalance_verdict_t){convert_outcome(straggler.outcome, IMBALANCE_OVERLOADED),
                                    straggler.process, straggler.median_work};
    if (verdict.outcome != IMBALANCE_NONE) {
        return verdict;
    }
    straggler = find_straggler(&team, true);
    verdict = (imbalance_verdict_t){convert_outcome(straggler.outcome, IMBALANCE_UNDERLOADED),
                                    straggler.process, team.wall_time - straggler.median_work};
    if (verdict.outcome != IMBALANCE_NONE &&
        (double)loads[verdict.thread].work <
            MAX_UNDERLOADED_FRACTION * (double)verdict.median_work) {
        return verdict;
    }
    return (imbalance_verdict_t){.outcome = has_uneven_calls(&team) ? IMBALANCE_UNEVEN_CALLS
                                                                    : IMBALANCE_NONE};
}
