/* A process measures the cost of a scope and of a request's record. The other kinds are multiples
 * of a scope, which the benchmark's group `share` checks. */
#include "analysis/record_cost.h"

#include "analysis/sites.h"

typedef struct {
    double exact;
    /* Under the fast clock, where the scope's cost is that of an untimed call. */
    double untimed;
    double timed;
} cost_factors_t;

/* The END of a pair counts its BEGIN. */
static const cost_factors_t kind_factors[UCS_PROFILE_TYPE_FRAME + 1] = {
    [UCS_PROFILE_TYPE_SAMPLE] = {0.5, 0.5, 0},
    [UCS_PROFILE_TYPE_SCOPE] = {1, 1, 16},
    [UCS_PROFILE_TYPE_REQUEST_NEW] = {0.5, 0.5, 0},
    [UCS_PROFILE_TYPE_REQUEST_EVENT] = {0.5, 0.5, 0},
    [UCS_PROFILE_TYPE_REQUEST_FREE] = {0.5, 0.5, 0},
    [UCS_PROFILE_TYPE_PHASE] = {1, 2, 16},
    [UCS_PROFILE_TYPE_SPAN] = {1.2, 2.8, 3.4},
    [UCS_PROFILE_TYPE_COUNTER] = {0.5, 1.5, 0},
    [UCS_PROFILE_TYPE_MARKER] = {0.5, 0.5, 6},
    [UCS_PROFILE_TYPE_FRAME] = {0.6, 0.5, 16},
};
static const cost_factors_t allocation_factors = {0.2, 1.3, 0};
static const cost_factors_t uncounted_factors = {0.35, 1.5, 0};

/* Returns the calls of known duration that the fast clock has timed. The log does not tell. */
static uint64_t get_timed_call_count(const accumulator_t *accumulator)
{
    if (accumulator == nullptr) {
        return 0;
    }
    return accumulator->samples != 0 || accumulator->error != 0
               ? MIN(accumulator->samples, accumulator->count)
               : accumulator_count_calls_with_duration(accumulator);
}

static double get_factor(const cost_factors_t *factors, const process_t *process)
{
    return process->is_sampled ? factors->untimed : factors->exact;
}

double site_totals_get_cost(const site_totals_t *totals, const process_t *process)
{
    ucsprof_kind_t kind = totals->site->kind;
    double count = (double)site_totals_get_count(totals);
    uint64_t allocations =
        totals->stored ? totals->stored->allocations : totals->aggregated->allocations;
    const cost_factors_t *factors =
        &kind_factors[kind < G_N_ELEMENTS(kind_factors) ? kind : UCS_PROFILE_TYPE_SAMPLE];
    double timed = process->is_sampled ? (double)get_timed_call_count(totals->stored) : 0;

    if (process->request_cost > 0 && kind >= UCS_PROFILE_TYPE_REQUEST_NEW &&
        kind <= UCS_PROFILE_TYPE_REQUEST_FREE) {
        return count * process->request_cost;
    }
    return process->scope_cost *
           ((count - timed) * get_factor(factors, process) + timed * factors->timed +
            (double)allocations * get_factor(&allocation_factors, process));
}

uint64_t site_totals_get_record_count(const site_totals_t *totals)
{
    return site_totals_get_count(totals) * (site_is_scope(totals->site) ? 2 : 1);
}

double context_get_uncounted_cost(const thread_context_t *context, uint64_t counted_records)
{
    const process_t *process = context->process;
    /* The totals of a retired thread are those of another context. */
    uint64_t logged = counted_records > 0 || context->threads == 0
                          ? subtract_saturating(context->records, counted_records)
                          : 0;

    return (double)(process->is_sampled ? context->untimed_calls : logged) *
           get_factor(&uncounted_factors, process) * process->scope_cost;
}
