/* The imbalance view, and its verdict. */
#include "analysis/imbalance.h"

#include "report/views/cells.h"
#include "text/number_format.h"

#include <inttypes.h>

static const column_t columns[] = {
    {"name", "name", COLUMN_TEXT},
    {nullptr, "process", COLUMN_TEXT, 0, COLUMN_VARYING},
    {"pid", nullptr, COLUMN_PLAIN},
    {"rank", nullptr, COLUMN_PLAIN},
    {"count", "count", COLUMN_COUNT, 3},
    {"threads", "threads", COLUMN_COUNT, 2},
    {"total_ns", "total", COLUMN_DURATION},
    {"min_ns", "min work", COLUMN_DURATION, 4},
    {"mean_ns", "mean work", COLUMN_DURATION},
    {"max_ns", "max work", COLUMN_DURATION},
    ERROR_COLUMN,
    {"imbalance", "over mean", COLUMN_CHANGE, 1},
    {"wait_share", "waiting", COLUMN_SHARE, 1},
    {"slowest_tid", nullptr, COLUMN_PLAIN},
    {"outlier_tid", nullptr, COLUMN_PLAIN},
    {"verdict", "verdict", COLUMN_TEXT},
};

static bool is_imbalanced(const imbalance_row_t *row)
{
    return row->verdict.outcome == IMBALANCE_OVERLOADED ||
           row->verdict.outcome == IMBALANCE_UNDERLOADED;
}

static bool is_undecided(const imbalance_row_t *row)
{
    return row->verdict.outcome >= IMBALANCE_WITHIN_NOISE &&
           row->verdict.outcome != IMBALANCE_SINGLE_THREAD;
}

static bool is_balanced(const imbalance_row_t *row)
{
    return row->verdict.outcome == IMBALANCE_NONE;
}

static void add_row(table_t *table, const imbalance_row_t *row)
{
    double imbalance = (double)row->max_work / (double)MAX(row->mean_work, 1) - 1;
    double wait_share = fmax(1 - (double)row->mean_work / (double)MAX(row->wall_time, 1), 0);
    bool is_comparable = row->verdict.outcome < IMBALANCE_VARYING_TEAM;
    const char *verdict = is_imbalanced(row)  ? "imbalanced"
                          : is_undecided(row) ? "undecided"
                          : is_balanced(row)  ? "balanced"
                                              : "serial";
    cell_t cells[] = {
        cell_text(row->site->name),
        cell_steal_text(table, process_format_title(row->process)),
        cell_number(row->process->pid),
        cell_rank(row->process),
        cell_number(row->call_count),
        cell_number(row->thread_count),
        cell_time(row->wall_time, row->error),
        cell_time(row->min_work, row->error),
        cell_time(row->mean_work, row->error),
        cell_time(row->max_work, row->error),
        cell_number_if_known(row->error),
        cell_estimated(cell_double_if(is_comparable && row->mean_work > 0, imbalance), row->error),
        cell_estimated(cell_double_if(is_comparable, wait_share), row->error),
        cell_number(row->slowest->tid),
        is_imbalanced(row) ? cell_number(row->outlier->tid) : cell_empty(),
        cell_with_style(cell_text(verdict), is_imbalanced(row) ? CELL_BAD : 0),
    };

    static_assert(G_N_ELEMENTS(cells) == G_N_ELEMENTS(columns));
    table_add_row(table, cells, 0);
}

static const imbalance_row_t *find_row(const GArray *rows, bool (*matches)(const imbalance_row_t *))
{
    for (guint i = 0; i < rows->len; i++) {
        if (matches(&g_array_index(rows, imbalance_row_t, i))) {
            return &g_array_index(rows, imbalance_row_t, i);
        }
    }
    return nullptr;
}

/* Returns `thread 2 (tid 4711) works 80 ms, against a median of 20 ms`, which the caller frees. */
static char *format_outlier(const imbalance_row_t *row)
{
    return g_strdup_printf("thread %zu (tid %" PRIu32 ") works %s%s, against a median of %s",
                           context_get_number(row->outlier), row->outlier->tid,
                           row->error != VALUE_UNKNOWN ? "about " : "",
                           DURATION_TEXT(row->outlier_work),
                           DURATION_TEXT(row->verdict.median_work));
}

/* `row` is imbalanced or undecided. */
static void write_row_verdict(table_t *table, const imbalance_row_t *row, bool names_process)
{
    g_autofree char *title = process_format_title(row->process);
    g_autofree char *region = g_strdup_printf(
        "\"%s\"%s%s", row->site->name, names_process ? " of " : "", names_process ? title : "");
    g_autofree char *outlier = row->outlier ? format_outlier(row) : nullptr;

    if (is_imbalanced(row)) {
        table_write_message(
            table, MESSAGE_FINDING,
            "The threads are imbalanced in %s: %s. Equal shares would save about %s.", region,
            outlier, DURATION_TEXT(row->max_work - row->mean_work));
    } else if (row->verdict.outcome == IMBALANCE_WITHIN_NOISE) {
        table_write_message(table, MESSAGE_FINDING,
                            "Undecided for %s: %s, but the variation among the calls can explain "
                            "that.",
                            region, outlier);
    } else if (row->verdict.outcome == IMBALANCE_UNEVEN_CALLS) {
        table_write_message(table, MESSAGE_FINDING,
                            "Undecided for %s: the threads have equal work in total, but each "
                            "waits for about %s. The slow thread may change from call to call.",
                            region,
                            DURATION_TEXT(subtract_saturating(row->wall_time, row->mean_work)));
    } else {
        table_write_message(table, MESSAGE_FINDING, "Undecided for %s: %s", region,
                            row->verdict.outcome == IMBALANCE_VARYING_TEAM
                                ? "not all of its calls ran on the same threads."
                                : "the profile lacks some of its calls or waits. Record with "
                                  "PROFILE_MODE=accum and no filter on the domain \"openmp\".");
    }
}

void view_imbalance(analysis_t *analysis, const view_options_t *, table_t *table)
{
    g_autoptr(imbalance_t) imbalance = imbalance_compute(analysis);
    const GArray *rows = imbalance->rows;
    const imbalance_row_t *main_row = find_row(rows, is_imbalanced) ?: find_row(rows, is_undecided);
    g_autoptr(notes_t) notes = notes_new();

    table_begin(table, "Imbalance: each parallel region's work per thread", columns,
                G_N_ELEMENTS(columns), 0);
    for (guint i = 0; i < rows->len; i++) {
        add_row(table, &g_array_index(rows, imbalance_row_t, i));
    }
    table_end(table);
    if (main_row != nullptr) {
        write_row_verdict(table, main_row, analysis->process_count > 1);
    } else if (rows->len > 0) {
        table_write_message(table, MESSAGE_FINDING, "%s",
                            find_row(rows, is_balanced)
                                ? "The threads are balanced: no difference in their work is large "
                                  "against the time of its region."
                                : "Each region ran on only one of the selected threads.");
    }
    notes_add_coverage(notes, analysis, &imbalance->coverage);
    view_conclude(analysis, table, notes, rows->len,
                  "No parallel region recorded by profile_ctl run --openmp has ended");
}
