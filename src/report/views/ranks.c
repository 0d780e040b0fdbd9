/* The ranks view. */
#include "report/straggler_verdict.h"
#include "report/views/cells.h"

static const column_t columns[] = {
    {"name", "name", COLUMN_TEXT},
    {"ranks", "ranks", COLUMN_COUNT, 2},
    {"min_ns", "min", COLUMN_DURATION},
    {"mean_ns", "mean", COLUMN_DURATION},
    {"max_ns", "max", COLUMN_DURATION},
    ERROR_COLUMN,
    {"imbalance", "over mean", COLUMN_CHANGE, 1},
    {"slowest_rank", nullptr, COLUMN_PLAIN},
    {"slowest_pid", nullptr, COLUMN_PLAIN},
    {nullptr, "slowest", COLUMN_TEXT},
    {"slowest_host", "host", COLUMN_TEXT, 4, COLUMN_VARYING},
    {"fastest_rank", nullptr, COLUMN_PLAIN},
    {nullptr, "fastest", COLUMN_TEXT, 3},
    {"is_straggler", nullptr, COLUMN_PLAIN},
    {"straggler_rank", nullptr, COLUMN_PLAIN},
    {"straggler_pid", nullptr, COLUMN_PLAIN},
};

/* `straggler` is nullptr unless the verdict rests on `row`. */
static void add_row(table_t *table, const ranks_row_t *row, const process_t *straggler)
{
    double imbalance = (double)row->max / (double)MAX(row->mean, 1) - 1;
    cell_t cells[] = {
        cell_text(site_get_name(row->site)),
        cell_number(row->totals->len),
        cell_time(row->min, row->error),
        cell_time(row->mean, row->error),
        cell_time(row->max, row->error),
        cell_number_if_known(row->error),
        cell_estimated(cell_double_if(row->mean > 0, imbalance), row->error),
        cell_rank(row->slowest),
        cell_number(row->slowest->pid),
        cell_with_style(cell_steal_text(table, process_format_title(row->slowest)),
                        row->slowest == straggler ? CELL_BAD : 0),
        cell_text(row->slowest->host),
        cell_rank(row->fastest),
        cell_steal_text(table, process_format_title(row->fastest)),
        cell_flag(row->is_straggler),
        cell_rank(straggler),
        straggler != nullptr ? cell_number(straggler->pid) : cell_empty(),
    };

    static_assert(G_N_ELEMENTS(cells) == G_N_ELEMENTS(columns));
    table_add_row(table, cells, 0);
}

void view_ranks(analysis_t *analysis, const view_options_t *, table_t *table)
{
    g_autoptr(ranks_t) ranks = ranks_compute(analysis);
    g_autofree char *verdict = format_straggler_verdict(ranks);
    g_autoptr(notes_t) notes = notes_new();

    table_begin(table, "Ranks: each scope's total time per process", columns, G_N_ELEMENTS(columns),
                0);
    for (guint i = 0; i < ranks->rows->len; i++) {
        const ranks_row_t *row = ranks->rows->pdata[i];

        add_row(table, row, row->is_straggler ? ranks->process : nullptr);
    }
    table_end(table);
    table_write_message(table, MESSAGE_FINDING, "%s", verdict);
    notes_add_coverage(notes, analysis, &ranks->coverage);
    view_conclude(analysis, table, notes, ranks->rows->len, "No scope has ended");
}
