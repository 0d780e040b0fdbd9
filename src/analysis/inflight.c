/* Lists what is in flight, from a process's own tables or else from its logs. */
#include "analysis/inflight.h"

#include "analysis/log_aggregator.h"
#include "analysis/log_requests.h"

typedef struct {
    const analysis_t *analysis;
    const process_t *process; /* being added */
    GArray *scopes;           /* inflight_row_t */
    GArray *entries;          /* inflight_row_t, of requests and spans */
    size_t limit;             /* on `entries` */
    size_t entry_count;       /* including those past the limit */
} inflight_builder_t;

uint64_t inflight_get_reference_time(const analysis_t *analysis, const inflight_row_t *row,
                                     bool *is_minimum)
{
    const process_t *process = row->process;
    /* The reader clamps a begin to the end. A process that runs on has had more time since. */
    bool began_during_snapshot =
        row->begin >= process->end &&
        (process->ended == UCSPROF_ENDED_RUNNING || process->ended == UCSPROF_ENDED_SNAPSHOT);
    uint64_t to = analysis->selection.to;
    bool ends_earlier = to != 0 && to < process->end;

    *is_minimum = !ends_earlier && (process->end_is_minimum || began_during_snapshot);
    return ends_earlier ? to : process->end;
}

uint64_t process_get_recorded_age(const process_t *process, uint64_t begin)
{
    return process->unrecorded_time > 0
               ? subtract_saturating(process->end, begin + process->unrecorded_time)
               : VALUE_UNKNOWN;
}

/* The stored tables describe only the end of the process. */
static bool uses_stored_scopes(const analysis_t *analysis, const process_t *process)
{
    return process->has_inflight &&
           (analysis->selection.to == 0 || analysis->selection.to >= process->end);
}

static bool uses_stored_requests(const analysis_t *analysis, const process_t *process)
{
    return uses_stored_scopes(analysis, process) && (process->mode & UCSPROF_MODE_ACCUM);
}

static void add_scopes(inflight_builder_t *builder, const thread_context_t *context)
{
    const analysis_t *analysis = builder->analysis;
    g_autoptr(GArray) scopes = uses_stored_scopes(analysis, context->process)
                                   ? context_read_open_scopes(context)
                                   : log_read_open_scopes(context, analysis->selection.to);

    for (guint i = 0; i < scopes->len; i++) {
        const open_scope_t *scope = &g_array_index(scopes, open_scope_t, i);
        inflight_row_t row = {.site = scope->site,
                              .process = context->process,
                              .context = context,
                              .begin = scope->begin,
                              .tid = context->tid,
                              .depth = i,
                              .peer = scope->has_envelope ? scope->peer : UCSPROF_NONE,
                              .tag = scope->has_envelope ? scope->tag : UCSPROF_NONE};

        if (i + 1 < scopes->len && scope[1].site->kind == UCS_PROFILE_TYPE_PHASE) {
            row.stage = scope[1].site;
            row.stage_time = scope[1].begin;
        }
        if (analysis->is_site_selected[scope->site->index] &&
            scope->begin >= analysis->selection.from) {
            g_array_append_val(builder->scopes, row);
        }
    }
}

/* Passes the selected entries on to `visit`. */
typedef struct {
    const analysis_t *analysis;
    GHashTable *tids; /* of the selected threads; nullptr if all are selected */
    inflight_visitor_t *visit;
    void *data;
} entry_filter_t;

static GHashTable *create_tid_set(const selected_process_t *selected)
{
    GHashTable *tids = nullptr;

    if (selected->context_count < selected->process->context_count) {
        tids = g_hash_table_new(nullptr, nullptr);
        for (size_t i = 0; i < selected->context_count; i++) {
            g_hash_table_add(tids, GUINT_TO_POINTER(selected->contexts[i]->tid));
        }
    }
    return tids;
}

static void filter_entry(const inflight_entry_t *entry, void *data)
{
    const entry_filter_t *filter = data;

    if (filter->analysis->is_site_selected[entry->site->index] &&
        (filter->tids == nullptr ||
         g_hash_table_contains(filter->tids, GUINT_TO_POINTER(entry->tid)))) {
        filter->visit(entry, filter->data);
    }
}

void selected_visit_inflight(const analysis_t *analysis, const selected_process_t *selected,
                             inflight_visitor_t *visit, void *data)
{
    g_autoptr(GHashTable) tids = create_tid_set(selected);

    process_visit_inflight(selected->process, filter_entry,
                           &(entry_filter_t){analysis, tids, visit, data});
}

static int compare_by_age(const void *left, const void *right)
{
    const inflight_row_t *a = left;
    const inflight_row_t *b = right;

    return ORDER(a->begin, b->begin)
               ?: ORDER(a->process->index, b->process->index) ?: ORDER(a->param64, b->param64);
}

static void keep_oldest_entries(inflight_builder_t *builder)
{
    g_array_sort(builder->entries, compare_by_age);
    g_array_set_size(builder->entries, (guint)MIN(builder->entries->len, builder->limit));
}

static void add_entry(const inflight_entry_t *entry, void *data)
{
    inflight_builder_t *builder = data;
    GArray *entries = builder->entries;
    inflight_row_t row = {
        .site = entry->site,
        .stage = entry->site->kind == UCS_PROFILE_TYPE_SPAN ? nullptr : entry->stage,
        .process = builder->process,
        .begin = entry->begin,
        .stage_time = entry->stage_time,
        .param64 = entry->param64,
        .param32 = entry->param32,
        .tid = entry->tid,
    };

    if (entry->begin < builder->analysis->selection.from) {
        return;
    }
    request_get_envelope(entry->site, entry->param64, &row.peer, &row.tag);
    /* Once entries have been discarded, the array starts with the `limit` oldest of that time. */
    if (builder->entry_count++ == entries->len ||
        compare_by_age(&row, &g_array_index(entries, inflight_row_t, builder->limit - 1)) < 0) {
        g_array_append_val(entries, row);
    }
    if (entries->len / 2 >= builder->limit) {
        keep_oldest_entries(builder);
    }
}

/* Started spans are in the stored table in every mode, and never in the log. */
static void add_if_span(const inflight_entry_t *entry, void *builder)
{
    if (entry->site->kind == UCS_PROFILE_TYPE_SPAN) {
        add_entry(entry, builder);
    }
}

static void add_logged_requests(inflight_builder_t *builder, const selected_process_t *selected)
{
    g_autoptr(GHashTable) tids = create_tid_set(selected);

    log_visit_unfreed_requests(selected->process, builder->analysis->selection.to, filter_entry,
                               &(entry_filter_t){builder->analysis, tids, add_entry, builder});
}

inflight_t *inflight_compute(const analysis_t *analysis, size_t limit)
{
    g_autoptr(GArray) scopes = g_array_new(false, false, sizeof(inflight_row_t));
    inflight_builder_t builder = {analysis, .scopes = scopes,
                                  .entries = g_array_new(false, false, sizeof(inflight_row_t)),
                                  .limit = limit ?: SIZE_MAX};
    bool has_requests = profile_has_requests(analysis->profile);
    coverage_t coverage =
        coverage_compute(analysis, has_requests ? uses_stored_requests : uses_stored_scopes);
    inflight_t *inflight = g_new(inflight_t, 1);

    /* At an earlier time, the open scopes come from the sampled log too. */
    if (coverage.sampled.count == 0 || uses_stored_scopes(analysis, coverage.sampled.first)) {
        coverage_set_sampled(&coverage, analysis, SAMPLING_OMITS_INFLIGHT);
    }
    for (size_t i = 0; i < analysis->process_count; i++) {
        const selected_process_t *selected = &analysis->processes[i];
        bool has_stored_requests = uses_stored_requests(analysis, selected->process);

        analysis_report_progress(analysis, selected);
        builder.process = selected->process;
        for (size_t j = 0; j < selected->context_count; j++) {
            add_scopes(&builder, selected->contexts[j]);
        }
        if (uses_stored_scopes(analysis, selected->process)) {
            selected_visit_inflight(analysis, selected,
                                    has_stored_requests ? add_entry : add_if_span, &builder);
        }
        if (has_requests && !has_stored_requests) {
            add_logged_requests(&builder, selected);
            /* Even a thread whose ring shows no request may have begun one that hangs. */
            coverage.lacks_requests |= selected->process->overwritten > 0;
        }
    }
    keep_oldest_entries(&builder);
    *inflight = (inflight_t){g_array_prepend_vals(builder.entries, scopes->data, scopes->len),
                             scopes->len + builder.entry_count, coverage};
    return inflight;
}

void inflight_free(inflight_t *inflight)
{
    g_array_unref(inflight->rows);
    g_free(inflight);
}
