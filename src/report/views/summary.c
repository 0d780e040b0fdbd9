/* The summary view. */
#include "report/summary_notes.h"
#include "report/views/cells.h"

/* The text format shows the profiler's share of a row only from this fraction. */
constexpr double MIN_SHOWN_OVERHEAD = 0.05;

static const column_t columns[] = {
    {"name", "name", COLUMN_TEXT},
    {"kind", "kind", COLUMN_TEXT, 7, COLUMN_VARYING | COLUMN_DIM},
    {"count", "count", COLUMN_COUNT},
    {"total_ns", "total", COLUMN_DURATION},
    ERROR_COLUMN,
    {"self_ns", "self", COLUMN_DURATION, 4, COLUMN_OPTIONAL},
    SELF_ERROR_COLUMN,
    {"avg_ns", "avg", COLUMN_DURATION, 5},
    {"min_ns", "min", COLUMN_DURATION, 12, COLUMN_OPTIONAL},
    {"p50_ns", "p50", COLUMN_DURATION, 3, COLUMN_OPTIONAL},
    {"p99_ns", "p99", COLUMN_DURATION, 1, COLUMN_OPTIONAL},
    {"p999_ns", "p99.9", COLUMN_DURATION, 11, COLUMN_OPTIONAL},
    {"max_ns", "max", COLUMN_DURATION, 1, COLUMN_OPTIONAL},
    {"volume", nullptr, COLUMN_BYTES},
    SITE_COLUMNS,
    {"domain", nullptr, COLUMN_TEXT},
    {"owner", nullptr, COLUMN_TEXT},
    {nullptr, "volume", COLUMN_BYTES, 2, COLUMN_OPTIONAL},
    {"throughput", "throughput", COLUMN_THROUGHPUT, 2, COLUMN_OPTIONAL},
    {"suspended_ns", nullptr, COLUMN_DURATION},
    {nullptr, "suspended", COLUMN_DURATION, 2, COLUMN_OPTIONAL},
    {"allocations", "allocations", COLUMN_COUNT, 2, COLUMN_OPTIONAL},
    {"allocated", "allocated", COLUMN_BYTES, 2, COLUMN_OPTIONAL},
    {"mismatched", "mismatched", COLUMN_COUNT, 8, COLUMN_OPTIONAL},
    {"overhead_ns", nullptr, COLUMN_DURATION},
    {nullptr, "profiler", COLUMN_SHARE, 10, COLUMN_OPTIONAL},
    {nullptr, "where", COLUMN_TEXT, 9, COLUMN_OPTIONAL | COLUMN_DIM | COLUMN_CUT_START},
    AT_LEAST_COLUMN,
    /* Only a table by process or by thread has the next three, and only the latter the rest. */
    {"pid", "pid", COLUMN_PLAIN, 0, COLUMN_VARYING},
    {"rank", "rank", COLUMN_PLAIN, 0, COLUMN_VARYING},
    PROCESS_COLUMN,
    {"tid", "tid", COLUMN_PLAIN, 0},
    {"thread", "thread", COLUMN_TEXT},
};

static void add_row(table_t *table, const summary_row_t *row)
{
    const call_stats_t *stats = &row->stats;
    const site_t *site = row->site;
    timing_t timing = call_stats_get_timing(stats);
    double overhead = call_stats_get_overhead_share(stats);
    cell_t cells[] = {
        cell_indented(cell_text(site_get_name(site)), row->is_child),
        cell_text(site_get_kind_name(site)),
        cell_call_count(stats),
        ESTIMATE_CELLS(timing.total, get_sum_style(stats)),
        ESTIMATE_CELLS(timing.self, stats->self_is_minimum ? CELL_AT_LEAST : 0),
        cell_statistic(stats, timing.avg),
        cell_statistic(stats, timing.min),
        cell_statistic(stats, timing.p50),
        cell_statistic(stats, timing.p99),
        cell_statistic(stats, timing.p999),
        cell_statistic(stats, timing.max),
        cell_number(stats->volume),
        SITE_CELLS(site),
        cell_text(site->domain),
        cell_text(row->owner != nullptr ? row->owner->name : nullptr),
        cell_with_style(cell_number(stats->volume), get_sum_style(stats)),
        cell_estimated(cell_double_if(stats->volume > 0 && stats->total > 0,
                                      (double)stats->volume * 1e9 / (double)MAX(stats->total, 1)),
                       timing.total.error),
        cell_number(stats->suspended),
        cell_number_if(stats->suspended > 0, stats->suspended),
        cell_number(stats->allocations),
        cell_number(stats->allocated),
        cell_with_style(cell_number(stats->mismatched), CELL_BAD),
        cell_number_if(site_is_scope(site) && !stats->lacks_overhead,
                       MIN(stats->overhead, stats->total)),
        cell_double_if(overhead >= MIN_SHOWN_OVERHEAD && !stats->is_partial, overhead),
        cell_location(table, site),
        cell_flag(stats->is_partial),
        row->process != nullptr ? cell_number(row->process->pid) : cell_empty(),
        cell_rank(row->process),
        cell_ambiguous_process(table, row->process),
        row->context != nullptr ? cell_number(row->context->tid) : cell_empty(),
        row->context != nullptr ? cell_steal_text(table, context_format_title(row->context))
                                : cell_empty(),
    };

    static_assert(G_N_ELEMENTS(cells) == G_N_ELEMENTS(columns));
    table_add_row(table, cells, row->is_child);
}

static size_t count_columns(grouping_t grouping)
{
    return G_N_ELEMENTS(columns) - (grouping == GROUP_BY_THREAD    ? 0
                                    : grouping == GROUP_BY_PROCESS ? 2
                                                                   : 5);
}

void view_check_summary(const view_options_t *options, table_t *table)
{
    table_check(table, columns, count_columns(options->grouping), 0);
}

static void provide_row(table_t *table, size_t index, const void *summary)
{
    g_auto(call_stats_t) buffer = {};
    summary_row_t row = summary_read_row(summary, index, &buffer);

    add_row(table, &row);
}

void view_summary(analysis_t *analysis, const view_options_t *options, table_t *table)
{
    g_autoptr(summary_t) summary = summary_compute_compact(analysis, options->grouping);
    g_autoptr(notes_t) notes = notes_new();

    notes_add_summary(notes, analysis, summary);
    table_begin(table, "Summary", columns, count_columns(options->grouping), 0);
    table_add_rows(table, summary->entries->len, provide_row, summary);
    view_end(analysis, table, notes, summary->entries->len, "Nothing has finished");
}
