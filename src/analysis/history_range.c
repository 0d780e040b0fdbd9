/* Decides whether a time range needs the history, and widens it to the bounds of its intervals. */
#include "analysis/history_range.h"

static bool has_usable_history(const analysis_t *analysis, const process_t *process)
{
    for (size_t i = 0; i < process->context_count; i++) {
        if (!analysis->is_context_selected[process->contexts[i]->index]) {
            return false;
        }
    }
    return process->has_history;
}

/* A sampled log lacks most calls, so it serves only ranges that are shorter than any interval. */
static bool log_covers_range(const process_t *process, const selection_t *selection)
{
    uint64_t end = MIN(selection->to ?: UINT64_MAX, process->end);

    for (size_t i = 0; i < process->context_count; i++) {
        const thread_context_t *context = process->contexts[i];
        uint64_t complete_from = context->logged > 0 ? context->log_complete_from : context->end;

        if (context->overwritten + context->dropped + context->lost > 0 &&
            complete_from > selection->from && context->start <= end) {
            return false;
        }
    }
    return (process->mode & UCSPROF_MODE_LOG) &&
           (!process->is_sampled || subtract_saturating(end, selection->from) < HISTORY_RESOLUTION);
}

/* An entry is empty if its process ended on a whole second, and then counts at that instant. */
static bool overlaps(const history_entry_t *entry, uint64_t from, uint64_t to)
{
    return entry->begin < to && MAX(entry->end, entry->begin + 1) > from;
}

static void widen_to_entry(const history_entry_t *entry, void *data)
{
    analysis_t *analysis = data;
    history_range_t *range = &analysis->history_range;

    if (overlaps(entry, analysis->selection.from, analysis->selection.to ?: UINT64_MAX) &&
        analysis->is_site_selected[entry->totals.site->index]) {
        range->from = MIN(range->from, entry->begin);
        range->to = MAX(range->to, entry->end);
    }
}

/* If one process needs its history, all use theirs, so that all cover the same time. */
void history_range_choose(analysis_t *analysis)
{
    history_range_t *range = &analysis->history_range;

    *range =
        (history_range_t){false, analysis->selection.from, analysis->selection.to ?: UINT64_MAX};
    for (size_t i = 0; analysis_has_range(analysis) && i < analysis->process_count; i++) {
        const process_t *process = analysis->processes[i].process;

        range->is_used |= has_usable_history(analysis, process) &&
                          !log_covers_range(process, &analysis->selection);
    }
    for (size_t i = 0; i < analysis->process_count; i++) {
        if (analysis_uses_history(analysis, analysis->processes[i].process)) {
            process_visit_history(analysis->processes[i].process, widen_to_entry, analysis);
        }
    }
}

bool analysis_uses_history(const analysis_t *analysis, const process_t *process)
{
    return analysis->history_range.is_used && has_usable_history(analysis, process);
}

typedef struct {
    const history_range_t *range;
    accumulator_visitor_t *visit;
    void *data;
} range_filter_t;

static void visit_if_in_range(const history_entry_t *entry, void *data)
{
    const range_filter_t *filter = data;

    if (overlaps(entry, filter->range->from, filter->range->to)) {
        filter->visit(&entry->totals, filter->data);
    }
}

void history_range_visit(const analysis_t *analysis, const process_t *process,
                         accumulator_visitor_t *visit, void *data)
{
    process_visit_history(process, visit_if_in_range,
                          &(range_filter_t){&analysis->history_range, visit, data});
}
