/* The stalls view, and the overview's sentences on stalls. */
#include "report/stall_list.h"
#include "report/views/cells.h"
#include "text/number_format.h"

constexpr int DEFAULT_TEXT_ROWS = 20;
constexpr int DIGEST_SIZE = 3;

// clang-format off
#define CAUSE_TIME_COLUMN(key) {key, nullptr, COLUMN_DURATION}
// clang-format on

static const column_t columns[] = {
    {"name", "name", COLUMN_TEXT},
    {"kind", "kind", COLUMN_TEXT, 7, COLUMN_VARYING | COLUMN_DIM},
    {"duration_ns", "duration", COLUMN_DURATION},
    {"usual_ns", "usual", COLUMN_DURATION, 4, COLUMN_OPTIONAL},
    {"nested_ns", "nested", COLUMN_DURATION, 3, COLUMN_OPTIONAL},
    {"time_ns", "began at", COLUMN_TIMESTAMP, 5},
    {"pid", "pid", COLUMN_PLAIN, 2, COLUMN_VARYING},
    {"rank", "rank", COLUMN_PLAIN, 1, COLUMN_VARYING},
    PROCESS_COLUMN,
    {"tid", nullptr, COLUMN_PLAIN},
    {"thread", "thread", COLUMN_TEXT, 6},
    {"cause", "cause", COLUMN_TEXT},
    {"detail", "detail", COLUMN_TEXT},
    {"stack"},
    {"path"},
    {"holder_tid", nullptr, COLUMN_PLAIN},
    AT_LEAST_COLUMN,
    CAUSE_TIME_COLUMN("cpu_ns"),
    CAUSE_TIME_COLUMN("page_faults_ns"),
    CAUSE_TIME_COLUMN("preempted_ns"),
    CAUSE_TIME_COLUMN("lock_ns"),
    CAUSE_TIME_COLUMN("io_ns"),
    CAUSE_TIME_COLUMN("sleep_ns"),
    CAUSE_TIME_COLUMN("syscall_ns"),
    CAUSE_TIME_COLUMN("stopped_ns"),
    CAUSE_TIME_COLUMN("unknown_ns"),
};

static void add_row(table_t *table, size_t index, const void *rows)
{
    const stall_row_t *row = &g_array_index((const GArray *)rows, stall_row_t, index);
    const explanation_t *explanation = row->explanation;
    const uint64_t *times = explanation->cause_times;
    g_autofree char *stack = explanation_format_stack(explanation);

    table_add_row(table,
                  (cell_t[]){
                      cell_text(site_get_name(row->site)),
                      cell_text(site_get_kind_name(row->site)),
                      cell_with_style(cell_number(row->duration), row->is_open ? CELL_AT_LEAST : 0),
                      cell_number_if(row->usual != 0, row->usual),
                      cell_number_if(row->nested != 0, row->nested),
                      cell_number(row->begin),
                      cell_number(row->process->pid),
                      cell_rank(row->process),
                      cell_ambiguous_process(table, row->process),
                      cell_number(row->tid),
                      cell_text(row->thread),
                      cell_text(cause_get_name(explanation->cause)),
                      cell_text(explanation->detail),
                      cell_text(stack),
                      cell_text(row->path),
                      cell_number_if(explanation->holder_tid != 0, explanation->holder_tid),
                      cell_flag(row->is_open),
                      cell_number(times[UCSPROF_CAUSE_CPU]),
                      cell_number(times[UCSPROF_CAUSE_PAGE_FAULTS]),
                      cell_number(times[UCSPROF_CAUSE_PREEMPTED]),
                      cell_number(times[UCSPROF_CAUSE_LOCK]),
                      cell_number(times[UCSPROF_CAUSE_IO]),
                      cell_number(times[UCSPROF_CAUSE_SLEEP]),
                      cell_number(times[UCSPROF_CAUSE_SYSCALL]),
                      cell_number(times[UCSPROF_CAUSE_STOPPED]),
                      cell_number(times[UCSPROF_CAUSE_UNKNOWN]),
                  },
                  0);
}

void view_write_explanation(table_t *table, const explanation_t *explanation)
{
    static const column_t frame_columns[] = {
        {nullptr, "function", COLUMN_TEXT},
        {nullptr, "where", COLUMN_TEXT, 1, COLUMN_DIM | COLUMN_CUT_START}};
    const char *sort = table->sort;
    bool reverse = table->reverse;
    size_t top = table->top;

    table_write_message(table, MESSAGE_FINDING, "%s%s%s", explanation->summary,
                        explanation->holder_summary != nullptr ? " " : "",
                        explanation->holder_summary ?: "");
    if (explanation->frames->len == 0 || !table->writer->human_readable) {
        return;
    }
    /* The user's options are for the view's own table. */
    table->sort = nullptr;
    table->reverse = false;
    table->top = 0;
    table_begin(table, "Native stack, innermost first", frame_columns, G_N_ELEMENTS(frame_columns),
                0);
    for (guint i = 0; i < explanation->frames->len; i++) {
        const native_frame_t *frame = &g_array_index(explanation->frames, native_frame_t, i);
        char *function =
            g_strconcat(frame->function, frame->is_inlined ? " (inlined)" : "", nullptr);

        table_add_row(table,
                      (cell_t[]){cell_steal_text(table, function),
                                 cell_steal_text(table, native_frame_format_location(frame))},
                      0);
    }
    table_end(table);
    table->sort = sort;
    table->reverse = reverse;
    table->top = top;
}

void view_stalls(analysis_t *analysis, const view_options_t *, table_t *table)
{
    g_autoptr(stall_list_t) list = nullptr;
    bool has_stalls = analysis_has_stalls(analysis);

    if (table->writer->human_readable && table->top == 0) {
        table->top = DEFAULT_TEXT_ROWS;
    }
    list = stall_list_compute(
        analysis, &(stall_list_options_t){.limit = table_is_sorted(table) ? 0 : table->top});
    table_begin(table, "Calls that were unusually long for their site", columns,
                G_N_ELEMENTS(columns), 0);
    table_add_rows(table, list->rows->len, add_row, list->rows);
    table->omitted_count += list->row_count - list->rows->len;
    table_end(table);
    if (list->rows->len > 0 && table->writer->human_readable && table->error == nullptr) {
        const stall_row_t *row = &g_array_index(list->rows, stall_row_t, 0);

        table_write_message(table, MESSAGE_FINDING, "The longest, \"%s\", took %s%s, from %s.",
                            site_get_name(row->site), row->is_open ? "at least " : "",
                            DURATION_TEXT(row->duration), TIMESTAMP_TEXT(row->begin));
        view_write_explanation(table, row->explanation);
        notes_add(list->notes, "To explain another, select it with --name, --from and --to.");
    }
    if (!has_stalls) {
        notes_add(list->notes, "Record with PROFILE_EXTRA=stalls to find stalls and their causes.");
    }
    view_conclude(analysis, table, list->notes, list->rows->len,
                  has_stalls ? "No call was unusually long" : "The profile has no stalls");
}

void view_write_stall_digest(const analysis_t *analysis, table_t *table)
{
    g_autoptr(stall_list_t) list =
        stall_list_compute(analysis, &(stall_list_options_t){DIGEST_SIZE, .is_digest = true});

    for (guint i = 0; i < list->rows->len; i++) {
        const stall_row_t *row = &g_array_index(list->rows, stall_row_t, i);
        g_autofree char *title =
            analysis->process_count > 1 ? process_format_title(row->process) : nullptr;

        table_write_message(table, MESSAGE_FINDING, "%s%s%s%s", title != nullptr ? "In " : "",
                            title ?: "", title != nullptr ? ", " : "", row->explanation->summary);
    }
    if (list->stall_count > 0) {
        notes_add(list->notes, "--view=stalls lists %s stall%s, with evidence and native stacks.",
                  COUNT_TEXT(list->stall_count), get_plural_suffix(list->stall_count));
    }
    view_write_notes(table, list->notes);
}
