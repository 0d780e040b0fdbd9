/* Passes stored totals, or those of a time range from the history or a log, to a visitor. */
#include "analysis/totals_source.h"

#include "analysis/counters.h"
#include "analysis/history_range.h"
#include "analysis/log_aggregator.h"
#include "analysis/log_requests.h"
#include "analysis/stats_table.h"

struct totals_source {
    const analysis_t *analysis;
    totals_visitor_t visitor;
    log_aggregator_t *log_aggregator; /* created when first needed */
    stats_table_t basic_totals;       /* for visit_basic_totals(); likewise */

    const thread_context_t *context; /* being visited */
    GArray *nodes;                   /* its stored call paths, read when first needed */

    uint32_t process_number; /* the index of the latest thread's process, plus 1 */
    bool uses_history;       /* for that process */
};

totals_source_t *totals_source_new(const analysis_t *analysis, const totals_visitor_t *visitor)
{
    totals_source_t *source = g_new(totals_source_t, 1);

    *source = (totals_source_t){.analysis = analysis, .visitor = *visitor};
    return source;
}

void totals_source_free(totals_source_t *source)
{
    g_clear_pointer(&source->log_aggregator, log_aggregator_free);
    if (source->basic_totals.handles != nullptr) {
        stats_table_clear(&source->basic_totals);
    }
    g_free(source);
}

static void aggregate_log(totals_source_t *source, const totals_visitor_t *visitor)
{
    source->log_aggregator = source->log_aggregator ?: log_aggregator_new(source->analysis);
    log_aggregator_visit(source->log_aggregator, source->context, visitor);
}

/* --- Stored totals --- */

static void visit_counter(const totals_visitor_t *visitor, const accumulator_t *accumulator)
{
    counter_totals_t totals = counter_totals_from_accumulator(accumulator);

    visitor->on_counter(&totals, visitor->data);
}

static void visit_accumulator(const accumulator_t *accumulator, void *data)
{
    const totals_visitor_t *visitor = data;
    bool is_counter = ucsprof_accumulator_kind_is_counter(accumulator->kind);

    if (visitor->on_site != nullptr &&
        (is_counter || accumulator->kind == UCSPROF_ACCUMULATOR_OF_SITE)) {
        visitor->on_site(&(site_totals_t){accumulator->site, .stored = accumulator}, visitor->data);
    }
    if (visitor->on_counter != nullptr && is_counter) {
        visit_counter(visitor, accumulator);
    }
}

static const GArray *get_stored_nodes(totals_source_t *source)
{
    return source->nodes = source->nodes ?: context_read_nodes(source->context);
}

static void visit_stored_slow_call(const slowest_call_t *call, void *data)
{
    totals_source_t *source = data;
    const totals_visitor_t *visitor = &source->visitor;
    const selection_t *selection = &source->analysis->selection;

    if (call->duration >= visitor->slow_call_thresholds[call->site->index] &&
        call->end >= selection->from && (selection->to == 0 || call->end <= selection->to)) {
        visitor->on_slow_call(source->context, call, get_stored_nodes(source), visitor->data);
    }
}

static void visit_stored_totals(totals_source_t *source)
{
    totals_visitor_t *visitor = &source->visitor;

    if (visitor->on_site != nullptr || visitor->on_counter != nullptr) {
        context_visit_accumulators(source->context, visit_accumulator, visitor);
    }
    if (visitor->on_paths != nullptr) {
        visitor->on_paths(source->context, get_stored_nodes(source), visitor->data);
    }
    if (visitor->on_slow_call != nullptr) {
        context_visit_slowest_calls(source->context, visit_stored_slow_call, source);
    }
}

/* --- Stored counts and total times only, as in UCX's files --- */

static void add_basic_totals(const site_totals_t *totals, void *table)
{
    call_stats_add_totals(stats_table_get(table, totals->site), totals, true);
}

static void replace_if_fully_logged(const site_totals_t *logged, void *table)
{
    call_stats_t *stats = stats_table_get(table, logged->site);

    if (stats->count == site_totals_get_count(logged)) {
        call_stats_clear(stats);
        call_stats_add_totals(stats, logged, true);
    }
}

/* The log supplies the self time and the histogram of each site whose calls it all holds. */
static void visit_basic_totals(totals_source_t *source)
{
    const profile_t *profile = source->analysis->profile;
    stats_table_t *table = &source->basic_totals;

    if (table->handles == nullptr) {
        stats_table_init(table, profile->site_count);
    }
    context_visit_accumulators(source->context, visit_accumulator,
                               &(totals_visitor_t){.on_site = add_basic_totals, .data = table});
    aggregate_log(source, &(totals_visitor_t){.on_site = replace_if_fully_logged, .data = table});
    for (guint i = 0; i < table->used_indices->len; i++) {
        const site_t *site = profile->sites[g_array_index(table->used_indices, uint32_t, i)];

        source->visitor.on_site(&(site_totals_t){site, .aggregated = stats_table_get(table, site)},
                                source->visitor.data);
    }
    stats_table_reset(table);
}

/* --- The history --- */

/* Passes the totals of a whole process with its first thread. The paths are those of the whole run
 * without their totals, which still say in which scope each phase lies. */
static void visit_history(totals_source_t *source)
{
    const thread_context_t *context = source->context;
    totals_visitor_t *visitor = &source->visitor;

    if (context == context->process->contexts[0]) {
        history_range_visit(source->analysis, context->process, visit_accumulator, visitor);
    }
    if (visitor->on_paths != nullptr) {
        for (guint i = 0; i < get_stored_nodes(source)->len; i++) {
            path_node_t *node = &g_array_index(source->nodes, path_node_t, i);

            *node = (path_node_t){node->site, node->parent, .id = node->id};
        }
        visitor->on_paths(context, source->nodes, visitor->data);
    }
}

static void read_history_requests(const analysis_t *analysis, const process_t *process,
                                  request_table_t *table)
{
    history_range_visit(analysis, process, request_table_add_accumulator, table);
    for (size_t i = 0; i < process->context_count; i++) {
        context_visit_accumulators(process->contexts[i], request_table_add_stage_order, table);
    }
}

/* --- Logs --- */

static void visit_stored_mismatches(const accumulator_t *accumulator, void *data)
{
    const totals_visitor_t *visitor = data;

    if (accumulator->mismatched > 0) {
        call_stats_t stats = {.mismatched = accumulator->mismatched};

        visitor->on_site(&(site_totals_t){accumulator->site, .aggregated = &stats}, visitor->data);
    }
}

static void visit_log(totals_source_t *source)
{
    const thread_context_t *context = source->context;
    const process_t *process = context->process;
    totals_visitor_t *visitor = &source->visitor;

    if (visitor->on_site != nullptr && context->mismatched > 0 &&
        analysis_uses_stored_mismatches(source->analysis, process)) {
        context_visit_accumulators(context, visit_stored_mismatches, visitor);
    }
    /* The stored slowest calls supply those in the range whose records have been overwritten. */
    if (visitor->on_slow_call != nullptr && (process->mode & UCSPROF_MODE_ACCUM) &&
        (process->mode & UCSPROF_MODE_LOG)) {
        context_visit_slowest_calls(context, visit_stored_slow_call, source);
    }
    aggregate_log(source, visitor);
}

void totals_source_visit_context(totals_source_t *source, const thread_context_t *context)
{
    const analysis_t *analysis = source->analysis;

    source->context = context;
    if (source->process_number != context->process->index + 1) {
        source->process_number = context->process->index + 1;
        source->uses_history =
            source->visitor.accepts_history && analysis_uses_history(analysis, context->process);
    }
    if (source->uses_history) {
        visit_history(source);
    } else if (analysis_uses_details(analysis, context->process)) {
        visit_stored_totals(source);
    } else if (source->visitor.on_site != nullptr &&
               analysis_uses_totals(analysis, context->process)) {
        visit_basic_totals(source);
    } else {
        visit_log(source);
    }
    g_clear_pointer(&source->nodes, g_array_unref);
}

coverage_t totals_visit_all(const analysis_t *analysis, const totals_visitor_t *visitor)
{
    g_autoptr(totals_source_t) source = totals_source_new(analysis, visitor);
    coverage_t coverage =
        (visitor->accepts_history ? coverage_compute_with_history
                                  : coverage_compute)(analysis, analysis_uses_details);
    bool needs_requests =
        visitor->on_slow_call != nullptr && profile_has_requests(analysis->profile);

    for (size_t i = 0; i < analysis->process_count; i++) {
        const selected_process_t *selected = &analysis->processes[i];

        analysis_report_progress(analysis, selected);
        for (size_t j = 0; j < selected->context_count; j++) {
            totals_source_visit_context(source, selected->contexts[j]);
        }
        if (needs_requests && !analysis_uses_details(analysis, selected->process)) {
            coverage.lacks_requests |=
                !log_visit_slow_requests(analysis, selected->process, visitor);
        }
    }
    coverage.lacks_paths =
        source->log_aggregator != nullptr && log_aggregator_lacks_paths(source->log_aggregator);
    return coverage;
}

coverage_t totals_read_requests(const analysis_t *analysis, request_table_t *table)
{
    coverage_t coverage = coverage_compute_with_history(analysis, analysis_uses_details);

    for (size_t i = 0; i < analysis->process_count; i++) {
        const selected_process_t *selected = &analysis->processes[i];

        analysis_report_progress(analysis, selected);
        if (analysis_uses_history(analysis, selected->process)) {
            read_history_requests(analysis, selected->process, table);
            continue;
        }
        if (!analysis_uses_details(analysis, selected->process)) {
            coverage.lacks_requests |= !log_read_requests(analysis, selected->process, table);
            continue;
        }
        for (size_t j = 0; j < selected->context_count; j++) {
            context_visit_accumulators(selected->contexts[j], request_table_add_accumulator, table);
        }
    }
    return coverage;
}
