/* Explains the stalls of one process at a time, and keeps the longest. */
#include "report/stall_list.h"

#include "text/display_names.h"
#include "text/number_format.h"

typedef struct {
    const analysis_t *analysis;
    const stall_list_options_t *options;
    stall_list_t *list;
    uint64_t threshold; /* a shorter row cannot be among the first options->limit */
    uint64_t evicted_count;
    unsigned refused_sources;
} list_builder_t;

static void clear_row(void *pointer)
{
    stall_row_t *row = pointer;

    g_free(row->thread);
    g_free(row->path);
    explanation_free(row->explanation);
}

static uint64_t get_own_time(const stall_row_t *row)
{
    return row->duration - row->nested;
}

static int compare_rows(const void *left, const void *right)
{
    const stall_row_t *a = left;
    const stall_row_t *b = right;

    return ORDER(get_own_time(b), get_own_time(a)) ?: ORDER(a->begin, b->begin);
}

/* Sorts the rows, and removes those that the options exclude. */
static void prune_rows(list_builder_t *builder)
{
    GArray *rows = builder->list->rows;
    size_t limit = builder->options->limit;
    g_autoptr(GHashTable) names = g_hash_table_new(nullptr, nullptr);

    g_array_sort(rows, compare_rows);
    for (guint i = 0; builder->options->is_digest && i < rows->len;) {
        if (g_hash_table_add(names, (void *)g_array_index(rows, stall_row_t, i).site->name)) {
            i++;
        } else {
            g_array_remove_index(rows, i);
        }
    }
    if (limit != 0 && rows->len >= limit) {
        g_array_set_size(rows, (guint)limit);
        builder->threshold = get_own_time(&g_array_index(rows, stall_row_t, limit - 1));
    }
}

static void add_stall(list_builder_t *builder, const stall_set_t *set, const stall_t *stall)
{
    GString *path = g_string_new(nullptr);
    stall_row_t row = {.site = stall->site,
                       .process = stall->process,
                       .context = stall->context,
                       .tid = stall->tid,
                       .thread = format_thread_title_or_tid(stall->context, stall->tid),
                       .begin = stall->begin,
                       .end = stall->end,
                       .duration = stall->duration,
                       .nested = stall->nested,
                       .usual = stall->usual,
                       .is_open = stall->is_open,
                       .explanation =
                           explanation_create_for_stall(builder->list->symbolizer, set, stall)};

    cause_append_path(path, stall->callers, stall->caller_count);
    g_string_append_printf(path, "%s%s", stall->caller_count > 0 ? ";" : "",
                           site_get_name(stall->site));
    row.path = g_string_free(path, FALSE);
    g_array_append_val(builder->list->rows, row);
}

static void add_process(list_builder_t *builder, const process_t *process)
{
    g_autoptr(stall_set_t) set = process_read_stalls(process);
    size_t limit = builder->options->limit;

    builder->evicted_count += set->evicted_count;
    builder->refused_sources |= set->refused_sources;
    for (size_t i = 0; i < set->stall_count; i++) {
        const stall_t *stall = &set->stalls[i];

        if (!stall_is_selected(builder->analysis, stall)) {
            continue;
        }
        builder->list->stall_count++;
        if (stall->duration - stall->nested >= builder->threshold) {
            add_stall(builder, set, stall);
        }
        if (limit != 0 && builder->list->rows->len >= 2 * limit) {
            prune_rows(builder);
        }
    }
}

static slowest_t *find_slowest_requests(const analysis_t *analysis)
{
    const profile_t *profile = analysis->profile;
    g_autofree bool *is_request = g_new(bool, profile->site_count);
    g_autoptr(analysis_t) requests = nullptr;

    for (size_t i = 0; i < profile->site_count; i++) {
        is_request[i] = profile->sites[i]->kind == UCS_PROFILE_TYPE_REQUEST_NEW;
    }
    requests = analysis_create_subset(analysis, &(subset_t){.is_site_selected = is_request});
    return slowest_compute(requests, GROUP_BY_NAME);
}

static void add_requests(list_builder_t *builder)
{
    stall_list_t *list = builder->list;
    g_autoptr(slowest_t) slowest = find_slowest_requests(builder->analysis);
    g_autoptr(GHashTable) explanations =
        explanation_create_for_calls(list->symbolizer, builder->analysis, slowest->calls);

    for (guint i = 0; i < slowest->calls->len; i++) {
        const slow_call_t *call = &g_array_index(slowest->calls, slow_call_t, i);
        explanation_t *explanation = g_hash_table_lookup(explanations, call);

        /* A request that only waited in a queue has inherited nothing from a stall. */
        if (explanation != nullptr &&
            explanation->cause_times[UCSPROF_CAUSE_UNKNOWN] < call->duration) {
            stall_row_t row = {.site = call->site,
                               .process = call->context->process,
                               .context = call->context,
                               .tid = call->tid,
                               .thread = slow_call_format_thread(call),
                               .path = g_strdup(call->path),
                               .begin = call->begin,
                               .end = call->end,
                               .duration = call->duration,
                               .address = call->param64,
                               .explanation = explanation};

            g_hash_table_steal(explanations, call);
            g_array_append_val(list->rows, row);
            list->row_count++;
        }
    }
}

static void add_refusal_notes(notes_t *notes, unsigned refused_sources)
{
    static const struct {
        unsigned source;
        const char *name;
        const char *consequence;
    } sources[] = {
        {UCSPROF_SOURCE_SYSTEM_CALLS, "/proc/self/task/TID/syscall", "blocked time has no cause"},
        {UCSPROF_SOURCE_SCHEDULER, "/proc/self/task/TID/schedstat", "preemption may be missed"},
        {UCSPROF_SOURCE_FAULTS, "/proc/self/task/TID/stat", "page faults are not counted"},
        {UCSPROF_SOURCE_SAMPLES, "perf_event_open()", "time on a CPU has no functions"},
        {UCSPROF_SOURCE_MEMORY, "process_vm_readv()",
         "mutexes have no holders, and blocked threads no callers"}};

    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        if (refused_sources & sources[i].source) {
            notes_add(notes, "The kernel refused %s, so %s.", sources[i].name,
                      sources[i].consequence);
        }
    }
}

stall_list_t *stall_list_compute(const analysis_t *analysis, const stall_list_options_t *options)
{
    stall_list_t *list = g_new(stall_list_t, 1);
    list_builder_t builder = {.analysis = analysis, .options = options, .list = list};

    *list = (stall_list_t){.rows = g_array_new(FALSE, FALSE, sizeof(stall_row_t)),
                           .notes = notes_new(),
                           .symbolizer = symbolizer_new()};
    g_array_set_clear_func(list->rows, clear_row);
    for (size_t i = 0; i < analysis->process_count; i++) {
        add_process(&builder, analysis->processes[i].process);
    }
    list->row_count = list->stall_count;
    if (!options->is_digest && analysis_has_stalls(analysis) &&
        profile_has_requests(analysis->profile)) {
        add_requests(&builder);
    }
    prune_rows(&builder);
    add_refusal_notes(list->notes, builder.refused_sources);
    if (builder.evicted_count > 0 && !options->is_digest) {
        notes_add(list->notes,
                  "Only the longest stalls of each period are kept; %s shorter %s not.",
                  COUNT_TEXT(builder.evicted_count),
                  builder.evicted_count == 1 ? "one was" : "ones were");
    }
    notes_add_module_problems(list->notes, list->symbolizer);
    return list;
}

void stall_list_free(stall_list_t *list)
{
    g_array_unref(list->rows);
    g_ptr_array_unref(list->notes);
    symbolizer_free(list->symbolizer);
    g_free(list);
}
