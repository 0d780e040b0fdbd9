/* The table of --diff. */
#include "report/diff_verdict.h"
#include "report/views/cells.h"

/* The base's value of a metric, the new value, and the relative change. */
#define METRIC_CELLS(row, metric)                                                  \
    cell_time(timing_get_metric(&(row)->base, metric), (row)->base.total.error),   \
        cell_time(timing_get_metric(&(row)->now, metric), (row)->now.total.error), \
        cell_change(row, metric)

static const column_t columns[] = {
    {"name", "name", COLUMN_TEXT},
    {"kind", "kind", COLUMN_TEXT, 9, COLUMN_VARYING | COLUMN_DIM},
    {"verdict", "verdict", COLUMN_TEXT},
    {nullptr, "metric", COLUMN_TEXT, 0, COLUMN_OPTIONAL},
    {nullptr, "change", COLUMN_CHANGE, 0, COLUMN_OPTIONAL},
    {"base_count", "base count", COLUMN_COUNT, 6, COLUMN_DIM},
    {"count", "count", COLUMN_COUNT, 2},
    {"count_change", "count %", COLUMN_CHANGE, 10},
    {"base_avg_ns", "base avg", COLUMN_DURATION, 7, COLUMN_DIM},
    {"avg_ns", "avg", COLUMN_DURATION, 4},
    {"avg_change", "avg %", COLUMN_CHANGE, 1},
    {"base_p50_ns", "base p50", COLUMN_DURATION, 4, COLUMN_DIM},
    {"p50_ns", "p50", COLUMN_DURATION, 0},
    {"p50_change", "p50 %", COLUMN_CHANGE, 0},
    {"base_p99_ns", "base p99", COLUMN_DURATION, 8, COLUMN_DIM},
    {"p99_ns", "p99", COLUMN_DURATION, 5},
    {"p99_change", "p99 %", COLUMN_CHANGE, 3},
    {"base_p999_ns", nullptr, COLUMN_DURATION},
    {"p999_ns", nullptr, COLUMN_DURATION},
    {"p999_change", nullptr, COLUMN_CHANGE},
    {"base_total_ns", nullptr, COLUMN_DURATION},
    {"total_ns", nullptr, COLUMN_DURATION},
    {"base_error_ns", nullptr, COLUMN_DURATION},
    {"error_ns", nullptr, COLUMN_DURATION},
    {"base_p90_ns", nullptr, COLUMN_DURATION},
    {"p90_ns", nullptr, COLUMN_DURATION},
    {"p90_change", nullptr, COLUMN_CHANGE},
    {"metric", nullptr, COLUMN_TEXT},
    {nullptr, "+/-", COLUMN_SHARE, 0, COLUMN_OPTIONAL},
};

static unsigned get_verdict_style(const diff_row_t *row)
{
    return row->verdict == DIFF_SLOWER ? CELL_BAD : row->verdict == DIFF_FASTER ? CELL_GOOD : 0;
}

static cell_t cell_change(const diff_row_t *row, diff_metric_t metric)
{
    double change = diff_get_change(timing_get_metric(&row->base, metric),
                                    timing_get_metric(&row->now, metric));
    bool agrees_with_verdict = (change > 0) == (row->verdict == DIFF_SLOWER);

    return cell_with_style(cell_estimated(cell_double_if(true, change),
                                          MIN(row->base.total.error, row->now.total.error)),
                           agrees_with_verdict ? get_verdict_style(row) : 0);
}

static double get_relative_error(estimate_t total)
{
    return estimate_is_exact(total) ? 0 : (double)total.error / (double)MAX(total.value, 1);
}

static void add_row(table_t *table, const diff_row_t *row)
{
    double error = hypot(get_relative_error(row->base.total), get_relative_error(row->now.total));
    const char *metric = row->verdict <= DIFF_FASTER ? diff_metric_names[row->metric] : nullptr;
    cell_t cells[] = {
        cell_text(site_get_name(row->site)),
        cell_text(site_get_kind_name(row->site)),
        cell_with_style(cell_text(get_verdict_name(row->verdict)), get_verdict_style(row)),
        cell_text(metric != nullptr && row->metric == METRIC_P999 ? "p99.9" : metric),
        metric != nullptr ? cell_change(row, row->metric) : cell_empty(),
        cell_number(row->base_count),
        cell_number(row->count),
        cell_double_if(true, diff_get_change(row->base_count, row->count)),
        METRIC_CELLS(row, METRIC_AVG),
        METRIC_CELLS(row, METRIC_P50),
        METRIC_CELLS(row, METRIC_P99),
        METRIC_CELLS(row, METRIC_P999),
        cell_number_if_known(row->base.total.value),
        cell_number_if_known(row->now.total.value),
        cell_number_if_known(row->base.total.error),
        cell_number_if_known(row->now.total.error),
        METRIC_CELLS(row, METRIC_P90),
        cell_text(metric),
        cell_double_if(error > 0, error),
    };

    static_assert(G_N_ELEMENTS(cells) == G_N_ELEMENTS(columns));
    table_add_row(table, cells, 0);
}

/* Writes the metadata of the run's first process, which tells the two runs apart. */
static void write_metadata(table_t *table, const char *label, const analysis_t *analysis)
{
    g_autofree char *text = process_format_metadata(analysis->processes[0].process);

    if (text != nullptr && text[0] != '\0') {
        table_write_message(table, MESSAGE_PLAIN, "%s: %s", label, text);
    }
}

static void write_base_notes(table_t *table, const analysis_t *base)
{
    g_autoptr(notes_t) notes = notes_new();
    coverage_t coverage = coverage_compute_with_history(base, analysis_uses_totals);

    notes_add_coverage(notes, base, &coverage);
    notes_add_run(notes, base);
    for (guint i = 0; i < notes->len; i++) {
        table_write_message(table, MESSAGE_NOTE, "Base: %s", (const char *)notes->pdata[i]);
    }
}

GArray *view_diff(const analysis_t *analysis, const analysis_t *base, const diff_limits_t *limits,
                  table_t *table)
{
    GArray *rows = diff_compute(analysis, base, limits);
    g_autofree char *verdict = format_diff_verdict(rows, limits);
    g_autoptr(notes_t) notes = notes_new();
    coverage_t coverage = coverage_compute_with_history(analysis, analysis_uses_totals);

    table_begin(table, "Changes against the base", columns, G_N_ELEMENTS(columns), 0);
    for (guint i = 0; i < rows->len; i++) {
        add_row(table, &g_array_index(rows, diff_row_t, i));
    }
    table_end(table);
    write_metadata(table, "Base run", base);
    write_metadata(table, "New run", analysis);
    /* With CSV and JSON the verdict goes to stderr, so only a rise is worth it. */
    if (table->writer->human_readable ||
        (rows->len > 0 && g_array_index(rows, diff_row_t, 0).verdict <= DIFF_INCONCLUSIVE)) {
        table_write_message(table, MESSAGE_FINDING, "%s", verdict);
    }
    notes_add_coverage(notes, analysis, &coverage);
    view_conclude(analysis, table, notes, rows->len, "Neither run has timed anything");
    write_base_notes(table, base);
    return rows;
}
