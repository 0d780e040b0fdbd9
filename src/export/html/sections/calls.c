/* The sections that list single calls: "slowest", "stacks" and "inflight". */
#include "analysis/inflight.h"
#include "analysis/slowest.h"
#include "export/html/sections/sections.h"
#include "export/html/timeline/call_ref.h"
#include "text/display_names.h"
#include "text/number_format.h"

constexpr int MAX_SLOWEST_CALLS = 5000;
constexpr int MAX_OPEN_SCOPES = 5000;
constexpr int MAX_INFLIGHT_ROWS = 1000;

/* In descending order of priority. */
typedef enum {
    SLOWEST_OF_NAME,
    SLOWEST_OF_SITE,
    RUNNER_UP,
    CALL_CLASS_COUNT
} call_class_t;

/* Begins the object of a CallRef, and appends `call` to `calls`. */
static void begin_call(page_data_t *data, GArray *calls, const call_ref_t *call)
{
    data_begin_object(data, nullptr);
    data_put_number(data, "id", calls->len);
    data_put_site(data, "site", call->site);
    data_put_number(data, "begin", call->begin);
    data_put_number(data, "process", call->process->index);
    g_array_append_vals(calls, call, 1);
}

static void put_slow_call(page_data_t *data, GArray *calls, const slow_call_t *call,
                          call_class_t class)
{
    begin_call(data, calls,
               &(call_ref_t){.site = call->site,
                             .process = call->context->process,
                             .context = call->context,
                             .begin = call->begin,
                             .end = call->end,
                             .address = call->param64});
    data_put_number(data, "duration", call->duration);
    data_put_owned_string(data, "thread", slow_call_format_thread(call));
    data_put_flag(data, "isSlowestOfName", class == SLOWEST_OF_NAME);
    data_put_string(data, "path", call->path);
    data_put_number(data, "error", call->error);
    data_put_number(data, "blocked", call->blocked);
    data_put_number(data, "preempted", call->preempted);
    data_put_flag(data, "isSplitEstimated", call->is_split_estimated);
    data_end_object(data);
}

/* Returns the class of each of `slow_calls`, which are sorted by descending duration. */
static call_class_t *classify_calls(const GArray *slow_calls)
{
    g_autoptr(GHashTable) names = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) sites = g_hash_table_new(nullptr, nullptr);
    call_class_t *classes = g_new(call_class_t, slow_calls->len);

    for (unsigned i = 0; i < slow_calls->len; i++) {
        const site_t *site = g_array_index(slow_calls, slow_call_t, i).site;

        classes[i] = g_hash_table_add(sites, (gpointer)site) ? SLOWEST_OF_SITE : RUNNER_UP;
        if (g_hash_table_add(names, (gpointer)site->name)) {
            classes[i] = SLOWEST_OF_NAME;
        }
    }
    return classes;
}

static void put_slowest_section(page_data_t *data, GArray *calls)
{
    g_autoptr(slowest_t) slowest = slowest_compute_all(data->analysis);
    g_autofree call_class_t *classes = classify_calls(slowest->calls);
    size_t remaining = data_begin_section(data, "slowest", slowest->calls->len, MAX_SLOWEST_CALLS);

    for (call_class_t class = 0; class < CALL_CLASS_COUNT; class++) {
        for (unsigned i = 0; i < slowest->calls->len && remaining > 0; i++) {
            if (classes[i] == class) {
                put_slow_call(data, calls, &g_array_index(slowest->calls, slow_call_t, i), class);
                remaining--;
            }
        }
    }
    data_end_array(data);
    notes_add_coverage(data->notes, data->analysis, &slowest->coverage);
    data_end_section(data);
}

static void put_thread_title(page_data_t *data, const inflight_row_t *row)
{
    const thread_context_t *context =
        row->context ?: process_find_context(row->process, row->tid, row->begin);

    data_put_owned_string(data, "thread", format_thread_title_or_tid(context, row->tid));
}

static void put_open_call(page_data_t *data, GArray *calls, const inflight_row_t *row)
{
    bool is_minimum = false;
    uint64_t now = inflight_get_reference_time(data->analysis, row, &is_minimum);
    call_ref_t call = {.site = row->site,
                       .process = row->process,
                       .context = row->context,
                       .begin = row->begin,
                       .end = MAX(now, row->begin),
                       .address = row->param64,
                       .is_open = true};

    begin_call(data, calls, &call);
    data_put_number(data, "duration", call.end - call.begin);
    data_put_flag(data, "durationIsMinimum", is_minimum);
    put_thread_title(data, row);
    if (row->context != nullptr) {
        data_put_number(data, "depth", row->depth);
    } else {
        data_put_string(data, "address", NUMBER_TEXT(format_hex, row->param64));
        data_put_site(data, "stage", row->stage);
    }
    data_end_object(data);
}

/* Returns the number of leading rows that are of the same thread as rows[0]. */
static size_t get_stack_depth(const inflight_row_t *rows, size_t row_count)
{
    size_t depth = 1;

    while (depth < row_count && rows[depth].context == rows[0].context) {
        depth++;
    }
    return depth;
}

static void put_stack(page_data_t *data, GArray *calls, const inflight_row_t *scopes, size_t depth)
{
    const thread_context_t *context = scopes[0].context;

    data_begin_object(data, nullptr);
    data_put_number(data, "process", context->process->index);
    data_put_nonzero(data, "tid", context->kind == UCSPROF_CONTEXT_IS_THREAD ? context->tid : 0);
    put_thread_title(data, &scopes[0]);
    data_begin_array(data, "scopes");
    for (size_t i = 0; i < depth; i++) {
        put_open_call(data, calls, &scopes[i]);
    }
    data_end_array(data);
    data_end_object(data);
}

/* Includes whole stacks, up to the one that reaches the limit. */
static void put_stacks_section(page_data_t *data, GArray *calls, const inflight_row_t *scopes,
                               size_t scope_count)
{
    size_t omitted_count = 0;

    data_begin_object(data, "stacks");
    data_begin_array(data, "rows");
    for (size_t first = 0, depth; first < scope_count; first += depth) {
        depth = get_stack_depth(&scopes[first], scope_count - first);
        if (first < data_get_limit(data, MAX_OPEN_SCOPES)) {
            put_stack(data, calls, &scopes[first], depth);
        } else {
            omitted_count++;
        }
    }
    data_end_array(data);
    data_put_nonzero(data, "omittedCount", omitted_count);
    data_put_number(data, "scopeCount", scope_count);
    data_end_section(data);
}

void put_call_sections(page_data_t *data, GArray *calls)
{
    g_autoptr(inflight_t) inflight = inflight_compute(data->analysis, MAX_INFLIGHT_ROWS);
    const inflight_row_t *rows = (const inflight_row_t *)inflight->rows->data;
    size_t scope_count = 0;
    size_t row_count;

    while (scope_count < inflight->rows->len && rows[scope_count].context != nullptr) {
        scope_count++;
    }
    put_slowest_section(data, calls);
    put_stacks_section(data, calls, rows, scope_count);

    row_count =
        data_begin_section(data, "inflight", inflight->count - scope_count, MAX_INFLIGHT_ROWS);
    for (size_t i = 0; i < row_count; i++) {
        put_open_call(data, calls, &rows[scope_count + i]);
    }
    data_end_array(data);
    data_put_flag(data, "isSampled", inflight->coverage.sampled.count > 0);
    notes_add_coverage(data->notes, data->analysis, &inflight->coverage);
    data_end_section(data);
}
