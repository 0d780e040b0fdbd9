/* Computes the time range that the selected logs cover. */
#include "analysis/coverage.h"

#include "analysis/history_range.h"

static void add_context(coverage_t *coverage, const thread_context_t *context)
{
    if (context->logged == 0) {
        return;
    }
    if (!coverage->has_records || context->log_start < coverage->log_start) {
        coverage->log_start = context->log_start;
    }
    if (context->overwritten > 0 || context->log_complete_from > context->log_start) {
        coverage->complete_from_time =
            MAX(coverage->complete_from_time, context->log_complete_from);
        coverage->has_gaps |= context->log_complete_from > context->log_start;
    }
    coverage->log_end = MAX(coverage->log_end, context->log_end);
    coverage->has_records = true;
}

static coverage_t compute_coverage(const analysis_t *analysis, totals_predicate_t *uses_totals,
                                   bool accepts_history)
{
    coverage_t coverage = {};

    for (size_t i = 0; i < analysis->process_count; i++) {
        const selected_process_t *selected = &analysis->processes[i];

        if (uses_totals != nullptr && uses_totals(analysis, selected->process)) {
            continue;
        }
        if (accepts_history && analysis_uses_history(analysis, selected->process)) {
            coverage.uses_history = true;
            continue;
        }
        coverage.omits_history |= accepts_history && selected->process->has_history;
        for (size_t j = 0; j < selected->context_count; j++) {
            add_context(&coverage, selected->contexts[j]);
        }
        if (!(selected->process->mode & UCSPROF_MODE_LOG)) {
            process_group_add(&coverage.without_log, selected->process);
        } else if (selected->process->is_sampled) {
            process_group_add(&coverage.sampled, selected->process);
        }
    }
    return coverage;
}

coverage_t coverage_compute(const analysis_t *analysis, totals_predicate_t *uses_totals)
{
    return compute_coverage(analysis, uses_totals, false);
}

coverage_t coverage_compute_with_history(const analysis_t *analysis,
                                         totals_predicate_t *uses_totals)
{
    return compute_coverage(analysis, uses_totals, true);
}

void coverage_set_sampled(coverage_t *coverage, const analysis_t *analysis,
                          sampling_effect_t effect)
{
    coverage->sampled = (process_group_t){};
    coverage->sampling_effect = effect;
    for (size_t i = 0; i < analysis->process_count; i++) {
        if (analysis->processes[i].process->is_sampled) {
            process_group_add(&coverage->sampled, analysis->processes[i].process);
        }
    }
}
