/* Turns an interval's statistics into rates and percentiles. */
#include "tools/profile_ctl/top/top_table.h"

#include "report/views/cells.h"
#include "text/display_names.h"

const char *const top_sort_names[] = {"busy", "self", "rate", "avg",  "p50",
                                      "p99",  "max",  "name", nullptr};

/* The column that each of top_sort_names sorts by. */
static const char *const sort_columns[] = {"total_ns", "self_ns", "count",  "avg_ns",
                                           "p50_ns",   "p99_ns",  "max_ns", "name"};

static const column_t columns[] = {
    {"name", "name", COLUMN_TEXT},
    {"kind", "kind", COLUMN_TEXT, 6, COLUMN_VARYING | COLUMN_DIM},
    {"interval_ns", nullptr, COLUMN_DURATION},
    {"count", nullptr, COLUMN_COUNT},
    {"rate", nullptr, COLUMN_PLAIN},
    {"total_ns", nullptr, COLUMN_DURATION},
    {"error_ns", nullptr, COLUMN_DURATION},
    {"self_ns", nullptr, COLUMN_DURATION},
    {"self_error_ns", nullptr, COLUMN_DURATION},
    {nullptr, "calls/s", COLUMN_COUNT, 0, 0, 10},
    {nullptr, "busy", COLUMN_SHARE, 0, 0, 6},
    {nullptr, "+/-", COLUMN_SHARE, 0, COLUMN_OPTIONAL},
    {nullptr, "self", COLUMN_SHARE, 4, 0, 6},
    {"avg_ns", "avg", COLUMN_DURATION, 5, 0, 7},
    {"p50_ns", "p50", COLUMN_DURATION, 2, 0, 7},
    {"p99_ns", "p99", COLUMN_DURATION, 1, 0, 7},
    {"p999_ns", "p99.9", COLUMN_DURATION, 7, 0, 7},
    {"max_ns", "max", COLUMN_DURATION, 3, 0, 7},
    {"estimated", nullptr, COLUMN_PLAIN},
    SITE_COLUMNS,
    {"time", nullptr, COLUMN_TEXT},
    {"time_ns", nullptr, COLUMN_TIMESTAMP},
    {"pid", nullptr, COLUMN_PLAIN},
    {nullptr, "where", COLUMN_TEXT, 8, COLUMN_OPTIONAL | COLUMN_DIM | COLUMN_CUT_START},
};

static cell_t cell_rate(double rate)
{
    return rate >= 10 ? cell_number((uint64_t)round(rate)) : cell_double(round(rate * 100) / 100);
}

static cell_t cell_share(uint64_t ns, uint64_t interval)
{
    return cell_double_if(ns != VALUE_UNKNOWN, (double)ns / (double)interval);
}

static void add_row(table_t *table, const interval_t *interval, const interval_row_t *row,
                    const char *end_time)
{
    uint64_t length = interval->length;
    timing_t timing = call_stats_get_timing(&row->stats);
    double rate = (double)row->stats.count * 1e9 / (double)length;
    unsigned count_style = row->is_scaled ? CELL_ESTIMATE : 0;
    unsigned time_style = timing.total.error != VALUE_UNKNOWN ? CELL_ESTIMATE : count_style;
    unsigned self_style = timing.self.error != VALUE_UNKNOWN ? CELL_ESTIMATE : time_style;
    cell_t cells[] = {
        cell_text(site_get_name(row->site)),
        cell_text(row->is_request ? "request" : site_get_kind_name(row->site)),
        cell_number(length),
        cell_number(row->stats.count),
        cell_double(rate),
        cell_number_if_known(timing.total.value),
        cell_number_if_known(timing.total.error),
        cell_number_if_known(timing.self.value),
        cell_number_if_known(timing.self.error),
        cell_with_style(cell_rate(rate), count_style),
        cell_with_style(cell_share(timing.total.value, length), time_style),
        cell_share(timing.total.error, length),
        cell_with_style(cell_share(timing.self.value, length), self_style),
        cell_with_style(cell_number_if_known(timing.avg), time_style),
        cell_with_style(cell_number_if_known(timing.p50), time_style),
        cell_with_style(cell_number_if_known(timing.p99), time_style),
        cell_with_style(cell_number_if_known(timing.p999), time_style),
        /* A ring that wrapped may have lost a slower call. */
        cell_with_style(cell_number_if_known(timing.max),
                        row->is_scaled ? CELL_AT_LEAST : time_style),
        cell_flag(self_style != 0),
        SITE_CELLS(row->site),
        cell_text(end_time),
        cell_number(interval->profile->end),
        cell_number(interval->profile->processes[0]->pid),
        cell_steal_text(table, site_format_location(row->site)),
    };

    static_assert(G_N_ELEMENTS(cells) == G_N_ELEMENTS(columns));
    table_add_row(table, cells, 0);
}

/* Returns the end of `profile` in ISO 8601 and UTC, for g_free(). */
static char *format_end_time(const profile_t *profile)
{
    g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
    g_autoptr(GDateTime) end =
        g_date_time_add(epoch, profile->real_time / 1000 + (int64_t)(profile->end / 1000));

    return g_date_time_format(end, "%Y-%m-%dT%H:%M:%S.%fZ");
}

void top_table_fill(table_t *table, const interval_t *interval, unsigned sort_index)
{
    g_autofree char *end_time = format_end_time(interval->profile);

    static_assert(G_N_ELEMENTS(sort_columns) + 1 == G_N_ELEMENTS(top_sort_names));
    table->sort = sort_columns[sort_index];
    table_begin(table, nullptr, columns, G_N_ELEMENTS(columns), 0);
    for (guint i = 0; i < interval->rows->len; i++) {
        add_row(table, interval, interval->rows->pdata[i], end_time);
    }
    table_end(table);
}
