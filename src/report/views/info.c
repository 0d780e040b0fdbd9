/* The info and threads views. */
#include "analysis/inflight.h"
#include "report/views/cells.h"
#include "text/number_format.h"

static const column_t process_columns[] = {
    {"pid", "pid", COLUMN_PLAIN},
    {"host", "host", COLUMN_TEXT, 2},
    {"rank", "rank", COLUMN_PLAIN},
    PROCESS_COLUMN,
    {"job", "job", COLUMN_TEXT, 8, COLUMN_OPTIONAL},
    {"command", "command", COLUMN_TEXT, 1},
    {"mode", "mode", COLUMN_TEXT, 4},
    {"clock", "clock", COLUMN_TEXT, 7},
    {"threads", "threads", COLUMN_COUNT, 3},
    {"records", "records", COLUMN_COUNT, 1},
    {"overwritten", "overwritten", COLUMN_COUNT, 5},
    {"dropped", "dropped", COLUMN_COUNT, 6},
    {"lost", "lost", COLUMN_COUNT, 0, COLUMN_OPTIONAL},
    {"mismatched", "mismatched", COLUMN_COUNT, 6},
    {"ended", "ended", COLUMN_TEXT},
    {"start_ns", nullptr, COLUMN_TIMESTAMP},
    {"started", "started", COLUMN_TEXT, 10},
    {"duration_ns", "duration", COLUMN_DURATION, 2},
    {"recorded_duration_ns", "to last record", COLUMN_DURATION, 2, COLUMN_OPTIONAL},
    {"scope_cost_ns", "scope cost", COLUMN_DURATION, 11, COLUMN_OPTIONAL},
    {"request_cost_ns", "request cost", COLUMN_DURATION, 11, COLUMN_OPTIONAL},
    {"log_size", "log size", COLUMN_BYTES, 12, COLUMN_OPTIONAL},
    {"filter", "filter", COLUMN_TEXT, 9, COLUMN_OPTIONAL},
    {"pauses", "pauses", COLUMN_COUNT, 9, COLUMN_OPTIONAL},
    {"metadata", "metadata", COLUMN_TEXT, 9, COLUMN_OPTIONAL},
    {"mismatch_sites", "mismatches", COLUMN_TEXT, 9, COLUMN_OPTIONAL},
    {"damaged", "damaged", COLUMN_PLAIN, 0, COLUMN_OPTIONAL},
    {"truncated", "truncated", COLUMN_PLAIN, 0, COLUMN_OPTIONAL},
    {"writer", "writer", COLUMN_TEXT, 13},
    {"files", "files", COLUMN_COUNT, 8, COLUMN_VARYING},
    {"path", "file", COLUMN_TEXT, 8, COLUMN_CUT_START},
};

static const column_t context_columns[] = {
    {"pid", "pid", COLUMN_PLAIN, 0, COLUMN_VARYING},
    {"rank", "rank", COLUMN_PLAIN, 1, COLUMN_VARYING},
    PROCESS_COLUMN,
    {"number", "-T", COLUMN_PLAIN},
    {"tid", "tid", COLUMN_PLAIN},
    {"kind", "kind", COLUMN_TEXT, 4, COLUMN_VARYING},
    {"group", "group", COLUMN_TEXT, 2, COLUMN_OPTIONAL},
    {"name", "name", COLUMN_TEXT},
    {"threads", "threads", COLUMN_COUNT, 6, COLUMN_VARYING},
    {"start_ns", "start", COLUMN_TIMESTAMP, 3},
    {"end_ns", "end", COLUMN_TIMESTAMP, 3},
    {"records", "records", COLUMN_COUNT, 1, COLUMN_OPTIONAL},
    {"overwritten", "overwritten", COLUMN_COUNT, 5, COLUMN_OPTIONAL},
    {"dropped", "dropped", COLUMN_COUNT, 2, COLUMN_OPTIONAL},
    {"lost", "lost", COLUMN_COUNT, 2, COLUMN_OPTIONAL},
    {"mismatched", "mismatched", COLUMN_COUNT, 2, COLUMN_OPTIONAL},
};

static char *format_mismatch_sites(const analysis_t *analysis, const selected_process_t *selected)
{
    g_autoptr(GArray) mismatches =
        summary_find_mismatches(analysis, selected->contexts, selected->context_count);
    GString *text = g_string_new(nullptr);

    for (guint i = 0; i < mismatches->len; i++) {
        g_autofree char *description =
            site_format_description(g_array_index(mismatches, site_count_t, i).site);

        g_string_append_printf(text, "%s%s", i > 0 ? "; " : "", description);
    }
    return g_string_free(text, false);
}

static cell_t cell_cost(double cost)
{
    return cell_number_if(cost > 0, (uint64_t)fmin(round(cost), 1e18));
}

static void add_process(const analysis_t *analysis, table_t *table,
                        const selected_process_t *selected)
{
    const process_t *process = selected->process;
    cell_t cells[] = {
        cell_number(process->pid),
        cell_text(process->host),
        cell_rank(process),
        cell_ambiguous_process(table, process),
        cell_text(process->job),
        cell_text(process->command),
        cell_steal_text(table, process_format_mode(process)),
        cell_text(process_get_clock_name(process)),
        cell_number(process->threads),
        cell_number(process->records),
        cell_number_if(process->has_overwritten_count, process->overwritten),
        cell_with_style(cell_number(process->dropped), process->dropped > 0 ? CELL_BAD : 0),
        cell_with_style(cell_number(process->lost), CELL_BAD),
        cell_with_style(cell_number(process->mismatched), process->mismatched > 0 ? CELL_BAD : 0),
        cell_with_style(cell_text(process_get_ended_name(process)),
                        process->ended == UCSPROF_ENDED_DIED ? CELL_BAD : 0),
        cell_number(process->start),
        process->has_start_time ? cell_steal_text(table, process_format_start_date(process))
                                : cell_empty(),
        cell_with_style(cell_number(subtract_saturating(process->end, process->start)),
                        process->end_is_minimum ? CELL_AT_LEAST : 0),
        cell_number_if_known(process_get_recorded_age(process, process->start)),
        cell_cost(process->scope_cost),
        cell_cost(process->request_cost),
        cell_number_if(process->log_size > 0 && (process->mode & UCSPROF_MODE_LOG),
                       process->log_size),
        cell_text(process->filter),
        cell_number(process->pause_count + process->omitted_pause_count),
        cell_steal_text(table, process_format_metadata(process)),
        process->mismatched > 0 ? cell_steal_text(table, format_mismatch_sites(analysis, selected))
                                : cell_text(""),
        cell_with_style(cell_flag(process->damaged), CELL_BAD),
        cell_with_style(cell_flag(process->is_truncated), CELL_BAD),
        process->ucx_format != 0
            ? cell_steal_text(table, g_strdup_printf("UCX, format %u", process->ucx_format))
            : cell_text("ucsprof"),
        cell_number(process->file_count),
        cell_steal_text(table, g_filename_display_name(process->path)),
    };

    static_assert(G_N_ELEMENTS(cells) == G_N_ELEMENTS(process_columns));
    table_add_row(table, cells, 0);
}

void view_info(analysis_t *analysis, const view_options_t *, table_t *table)
{
    g_autoptr(notes_t) notes = notes_new();

    table_begin(table, analysis->process_count > 1 ? "Processes" : "Process", process_columns,
                G_N_ELEMENTS(process_columns), TABLE_CARDS);
    for (size_t i = 0; i < analysis->process_count; i++) {
        add_process(analysis, table, &analysis->processes[i]);
    }
    notes_add_time_of_death(notes, analysis);
    view_end(analysis, table, notes, analysis->process_count, "");
}

void view_threads(analysis_t *analysis, const view_options_t *, table_t *table)
{
    static const char *const kinds[] = {"thread", "track", "retired"};
    g_autoptr(notes_t) notes = notes_new();

    table_begin(table, "Threads", context_columns, G_N_ELEMENTS(context_columns), 0);
    for (size_t i = 0; i < analysis->context_count; i++) {
        const thread_context_t *context = analysis->contexts[i];

        table_add_row(
            table,
            (cell_t[]){
                cell_number(context->process->pid),
                cell_rank(context->process),
                cell_ambiguous_process(table, context->process),
                cell_number(context_get_number(context)),
                cell_number_if(context->kind != UCSPROF_CONTEXT_IS_RETIRED, context->tid),
                cell_text(kinds[MIN(context->kind, UCSPROF_CONTEXT_IS_RETIRED)]),
                cell_text(context->group),
                cell_text(context->name),
                cell_number(context->threads),
                cell_number(context->start),
                cell_number_if(context->finished, context->end),
                cell_number(context->records),
                cell_number_if(context->process->has_overwritten_count, context->overwritten),
                cell_number(context->dropped),
                cell_number(context->lost),
                cell_number(context->mismatched),
            },
            0);
    }
    view_end(analysis, table, notes, analysis->context_count, "No thread has recorded");
}
