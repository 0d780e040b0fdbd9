/* Creates an analysis, and decides for each process whether results use its totals or its log. */
#include "analysis/analysis.h"

#include "analysis/history_range.h"
#include "analysis/selection.h"

/* Returns an analysis that selects nothing yet, with capacity for so many processes and threads. */
static analysis_t *allocate_analysis(profile_t *profile, size_t process_count, size_t context_count)
{
    analysis_t *analysis = g_new0(analysis_t, 1);

    analysis->profile = profile;
    analysis->processes = g_new(selected_process_t, process_count);
    analysis->contexts = g_new(thread_context_t *, context_count + 1);
    analysis->is_context_selected = g_new0(bool, profile->context_count);
    analysis->is_site_selected = g_new(bool, profile->site_count);
    return analysis;
}

analysis_t *analysis_new(profile_t *profile, const selection_t *selection, GError **error)
{
    g_autoptr(analysis_t) analysis =
        allocate_analysis(profile, profile->process_count, profile->context_count);

    analysis->selection = selection != nullptr ? *selection : (selection_t){};
    if (!selection_apply(analysis, error)) {
        return nullptr;
    }
    history_range_choose(analysis);
    return g_steal_pointer(&analysis);
}

/* Selects `context`. The contexts of one process must be added consecutively. */
static void add_context(analysis_t *analysis, thread_context_t *context)
{
    if (analysis->process_count == 0 ||
        analysis->processes[analysis->process_count - 1].process != context->process) {
        analysis->processes[analysis->process_count++] =
            (selected_process_t){context->process, analysis->contexts + analysis->context_count, 0};
    }
    analysis->processes[analysis->process_count - 1].context_count++;
    analysis->contexts[analysis->context_count++] = context;
    analysis->is_context_selected[context->index] = true;
}

/* Unlike add_context(), this also keeps a process that has no thread. */
static void copy_contexts(analysis_t *analysis, const analysis_t *parent)
{
    for (size_t i = 0; i < parent->process_count; i++) {
        const selected_process_t *selected = &parent->processes[i];

        analysis->processes[analysis->process_count++] = (selected_process_t){
            selected->process, analysis->contexts + analysis->context_count, 0};
        for (size_t j = 0; j < selected->context_count; j++) {
            add_context(analysis, selected->contexts[j]);
        }
    }
}

analysis_t *analysis_create_subset(const analysis_t *parent, const subset_t *subset)
{
    bool keeps_contexts = subset->contexts == nullptr;
    size_t context_count = keeps_contexts ? parent->context_count : subset->context_count;
    analysis_t *analysis = allocate_analysis(
        parent->profile, keeps_contexts ? parent->process_count : context_count, context_count);

    analysis->selection = parent->selection;
    analysis->selection.from = MAX(parent->selection.from, subset->from);
    if (subset->to != 0) {
        analysis->selection.to = MIN(parent->selection.to ?: UINT64_MAX, subset->to);
    }
    if (!subset->excludes_history && subset->from == 0 && subset->to == 0) {
        analysis->history_range = parent->history_range;
    }
    if (keeps_contexts) {
        copy_contexts(analysis, parent);
    }
    for (size_t i = 0; !keeps_contexts && i < context_count; i++) {
        if (parent->is_context_selected[subset->contexts[i]->index]) {
            add_context(analysis, subset->contexts[i]);
        }
    }
    for (size_t i = 0; i < parent->profile->site_count; i++) {
        analysis->is_site_selected[i] =
            parent->is_site_selected[i] &&
            (subset->is_site_selected == nullptr || subset->is_site_selected[i]);
    }
    return analysis;
}

void analysis_free(analysis_t *analysis)
{
    g_free(analysis->processes);
    g_free(analysis->contexts);
    g_free(analysis->is_context_selected);
    g_free(analysis->is_site_selected);
    g_free(analysis);
}

replay_options_t analysis_get_replay_options(const analysis_t *analysis)
{
    const selection_t *selection = &analysis->selection;

    return (replay_options_t){
        .from = selection->from, .to = selection->to, .pinned = selection->outliers};
}

bool analysis_uses_totals(const analysis_t *analysis, const process_t *process)
{
    return (process->mode & UCSPROF_MODE_ACCUM) && !analysis_has_range(analysis);
}

bool analysis_uses_details(const analysis_t *analysis, const process_t *process)
{
    return analysis_uses_totals(analysis, process) && process->has_call_paths &&
           process->has_request_totals && process->has_slowest_calls;
}

bool analysis_uses_stored_mismatches(const analysis_t *analysis, const process_t *process)
{
    return process->has_mismatch_counts && !analysis_has_range(analysis);
}

void analysis_report_progress(const analysis_t *analysis, const selected_process_t *selected)
{
    if (analysis->progress != nullptr && analysis->process_count > 1) {
        analysis->progress("adding up", (uint64_t)(selected - analysis->processes),
                           analysis->process_count, analysis->progress_data);
    }
}
