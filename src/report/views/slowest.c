/* The slowest view. */
#include "analysis/slowest.h"

#include "report/views/cells.h"

static const column_t columns[] = {
    {"name", "name", COLUMN_TEXT},
    {"kind", "kind", COLUMN_TEXT, 6, COLUMN_VARYING | COLUMN_DIM},
    {"duration_ns", "duration", COLUMN_DURATION},
    ERROR_COLUMN,
    {"blocked_ns", "blocked", COLUMN_DURATION, 1, COLUMN_OPTIONAL},
    {"preempted_ns", "preempted", COLUMN_DURATION, 1, COLUMN_OPTIONAL},
    {"time_ns", "began at", COLUMN_TIMESTAMP, 2},
    {"pid", "pid", COLUMN_PLAIN, 4, COLUMN_VARYING},
    {"rank", "rank", COLUMN_PLAIN, 1, COLUMN_VARYING},
    PROCESS_COLUMN,
    {"tid", "tid", COLUMN_PLAIN, 5},
    {"thread", "thread", COLUMN_TEXT, 3},
    {"param32", "param32", COLUMN_PLAIN, 7, COLUMN_OPTIONAL},
    {"param64", "param64", COLUMN_HEX, 8, COLUMN_OPTIONAL},
    {"path", "path", COLUMN_TEXT, 0, COLUMN_CUT_START},
    {"cause", "cause", COLUMN_TEXT, 0, COLUMN_OPTIONAL},
    {"detail", "detail", COLUMN_TEXT, 1, COLUMN_OPTIONAL},
    {"is_split_estimated", nullptr, COLUMN_PLAIN},
};

typedef struct {
    const GArray *calls;
    cell_t *thread_titles;    /* by context->index; empty until first needed */
    GHashTable *explanations; /* by call */
} slowest_rows_t;

static cell_t cell_thread(table_t *table, const slowest_rows_t *rows, const slow_call_t *call)
{
    cell_t *title = &rows->thread_titles[call->context->index];

    if (call->tid != call->context->tid) {
        return cell_steal_text(table, slow_call_format_thread(call));
    }
    if (title->type == CELL_EMPTY) {
        *title = cell_steal_text(table, slow_call_format_thread(call));
    }
    return *title;
}

static void add_row(table_t *table, size_t index, const void *data)
{
    const slowest_rows_t *rows = data;
    const slow_call_t *call = &g_array_index(rows->calls, slow_call_t, index);
    const explanation_t *explanation = g_hash_table_lookup(rows->explanations, call);
    unsigned split_style = call->is_split_estimated ? CELL_ESTIMATE : 0;

    table_add_row(
        table,
        (cell_t[]){
            cell_text(site_get_name(call->site)),
            cell_text(site_get_kind_name(call->site)),
            cell_time(call->duration, call->error),
            cell_number_if_known(call->error),
            cell_with_style(cell_number_if_known(call->blocked), split_style),
            cell_with_style(cell_number_if_known(call->preempted), split_style),
            cell_time(call->begin, call->error),
            cell_number(call->context->process->pid),
            cell_rank(call->context->process),
            cell_ambiguous_process(table, call->context->process),
            cell_number(call->tid),
            cell_thread(table, rows, call),
            cell_number(call->param32),
            cell_number(call->param64),
            cell_text(call->path),
            cell_text(explanation != nullptr ? cause_get_name(explanation->cause) : nullptr),
            cell_text(explanation != nullptr ? explanation->detail : nullptr),
            cell_flag(call->is_split_estimated),
        },
        0);
}

void view_slowest(analysis_t *analysis, const view_options_t *, table_t *table)
{
    g_autoptr(slowest_t) slowest = slowest_compute(analysis, GROUP_BY_NAME);
    const GArray *calls = slowest->calls;
    g_autoptr(notes_t) notes = notes_new();
    g_autofree cell_t *thread_titles = g_new0(cell_t, analysis->profile->context_count);
    g_autoptr(symbolizer_t) symbolizer = symbolizer_new();
    g_autoptr(GHashTable) explanations = explanation_create_for_calls(symbolizer, analysis, calls);

    notes_add_module_problems(notes, symbolizer);
    notes_add_coverage(notes, analysis, &slowest->coverage);
    if (calls->len > 0 && slowest->coverage.complete_from_time > analysis->selection.from) {
        notes_add(notes, "Calls from the overwritten part are listed only if they are among the "
                         "slowest of the run, or the slowest of their period.");
    }
    table_begin(table, "The slowest calls and requests of each name", columns,
                G_N_ELEMENTS(columns), 0);
    table_add_rows(table, calls->len, add_row,
                   &(slowest_rows_t){calls, thread_titles, explanations});
    if (calls->len > 0 && table->writer->human_readable &&
        (analysis->processes[0].process->mode & UCSPROF_MODE_LOG)) {
        notes_add(notes, "--trace=NAME prints the records around a name's slowest.");
    }
    view_end(analysis, table, notes, calls->len, "No call or request has finished");
}
