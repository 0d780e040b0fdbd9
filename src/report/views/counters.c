/* The counters view. */
#include "analysis/counters.h"

#include "report/views/cells.h"

static const column_t columns[] = {
    {"name", "name", COLUMN_TEXT},
    {"count", "count", COLUMN_COUNT},
    {"min", "min", COLUMN_COUNT},
    {"max", "max", COLUMN_COUNT},
    {"last", "last", COLUMN_COUNT},
    {"last_time_ns", "last at", COLUMN_TIMESTAMP, 1},
    {"last_time_error_ns", "+/-", COLUMN_DURATION, 1, COLUMN_OPTIONAL},
    AT_LEAST_COLUMN,
};

static cell_t cell_counter_number(const counter_row_t *row, counter_number_t number)
{
    return cell_with_style(cell_scalar(scalar_decode(number.type, &number.value, 0)),
                           row->is_partial ? CELL_ESTIMATE : 0);
}

void view_counters(analysis_t *analysis, const view_options_t *, table_t *table)
{
    g_autoptr(counters_t) counters = counters_compute(analysis);
    g_autoptr(notes_t) notes = notes_new();

    notes_add_coverage(notes, analysis, &counters->coverage);
    table_begin(table, "Counters", columns, G_N_ELEMENTS(columns), 0);
    for (guint i = 0; i < counters->rows->len; i++) {
        const counter_row_t *row = counters->rows->pdata[i];
        cell_t cells[] = {
            cell_text(row->site->name),
            cell_with_style(cell_number(row->count), row->is_partial ? CELL_AT_LEAST : 0),
            cell_counter_number(row, row->min),
            cell_counter_number(row, row->max),
            cell_counter_number(row, row->last),
            ESTIMATE_CELLS(row->last_time, 0),
            cell_flag(row->is_partial),
        };

        static_assert(G_N_ELEMENTS(cells) == G_N_ELEMENTS(columns));
        table_add_row(table, cells, 0);
    }
    view_end(analysis, table, notes, counters->rows->len, "No counter was recorded");
}
