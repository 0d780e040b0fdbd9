/* The requests, stages and tail views. The text format shows a request's stages as rows below it.
 */
#include "analysis/requests.h"

#include "report/summary_notes.h"
#include "report/tail_verdict.h"
#include "report/views/cells.h"
#include "text/number_format.h"

// clang-format off
#define KEY_COLUMNS(stage_key)                            \
    {"name"},                                             \
    {stage_key},                                          \
    {nullptr, "request, stage"},                          \
    {nullptr, "param32", COLUMN_TEXT, 0, COLUMN_OPTIONAL}

#define DISTRIBUTION_COLUMNS                             \
    {"count", "count", COLUMN_COUNT},                    \
    {"total_ns", "total", COLUMN_DURATION, 3},           \
    {"error_ns", "+/-", COLUMN_DURATION, 3, COLUMN_OPTIONAL}, \
    {"avg_ns", "avg", COLUMN_DURATION, 2},               \
    {"min_ns", "min", COLUMN_DURATION, 4},               \
    {"p50_ns", "p50", COLUMN_DURATION},                  \
    {"p99_ns", "p99", COLUMN_DURATION},                  \
    {"p999_ns", "p99.9", COLUMN_DURATION, 1},            \
    {"max_ns", "max", COLUMN_DURATION}

/* The site of the NEW. Only a table by size has the last SIZE_COLUMN_COUNT of these. */
#define TRAILING_COLUMNS                                                                   \
    AT_LEAST_COLUMN,                                                                       \
    SITE_COLUMNS,                                                                          \
    {nullptr, "where", COLUMN_TEXT, 0, COLUMN_OPTIONAL | COLUMN_DIM | COLUMN_CUT_START},   \
    {"param32_min", nullptr, COLUMN_PLAIN},                                                \
    {"param32_max", nullptr, COLUMN_PLAIN}
// clang-format on

constexpr size_t KEY_COLUMN_COUNT = 4;
constexpr size_t SIZE_COLUMN_COUNT = 2;

static const column_t request_columns[] = {KEY_COLUMNS(nullptr), DISTRIBUTION_COLUMNS,
                                           TRAILING_COLUMNS};
static const column_t stage_columns[] = {KEY_COLUMNS("stage"), DISTRIBUTION_COLUMNS,
                                         TRAILING_COLUMNS};
static const column_t tail_columns[] = {
    KEY_COLUMNS("stage"),
    {"median_ns", "median", COLUMN_DURATION},
    {"tail_ns", "slowest 1%", COLUMN_DURATION},
    ERROR_COLUMN,
    {"share", "share", COLUMN_SHARE},
    {"is_cause", nullptr, COLUMN_PLAIN},
    {"outlier_ns", "outlier", COLUMN_DURATION, 1, COLUMN_OPTIONAL},
    TRAILING_COLUMNS,
};

/* Writes the cells between the key and the trailing ones, and returns their end. They describe
 * `stage`, or the whole request if that is nullptr. */
typedef cell_t *cell_writer_t(cell_t *cells, const request_row_t *row, const stage_t *stage);

typedef struct {
    const char *title;
    const column_t *columns;
    size_t column_count;
    cell_writer_t *write_cells;
    bool lists_stages; /* CSV and JSON have a row for each stage, not for each request */
} request_view_t;

static uint64_t get_min_size(const request_row_t *row)
{
    return (UINT64_C(1) << row->size_class) / 2;
}

static uint64_t get_max_size(const request_row_t *row)
{
    return (UINT64_C(1) << row->size_class) - 1;
}

static char *format_size_range(const request_row_t *row)
{
    return row->size_class < 2 ? g_strdup(COUNT_TEXT(get_max_size(row)))
                               : g_strconcat(COUNT_TEXT(get_min_size(row)), " to ",
                                             COUNT_TEXT(get_max_size(row)), nullptr);
}

static cell_t *write_distribution_cells(cell_t *cells, const request_row_t *row,
                                        const stage_t *stage)
{
    const call_stats_t *stats = stage != nullptr ? &stage->stats : &row->stats;
    timing_t timing = call_stats_get_timing(stats);
    const cell_t values[] = {
        cell_call_count(stats),
        ESTIMATE_CELLS(timing.total, get_sum_style(stats)),
        cell_statistic(stats, timing.avg),
        cell_statistic(stats, timing.min),
        cell_statistic(stats, timing.p50),
        cell_statistic(stats, timing.p99),
        cell_statistic(stats, timing.p999),
        cell_statistic(stats, timing.max),
    };

    return mempcpy(cells, values, sizeof(values));
}

static cell_t *write_tail_cells(cell_t *cells, const request_row_t *row, const stage_t *stage)
{
    bool is_cause = stage != nullptr && stage == row->culprit;
    unsigned style = get_distribution_style(&row->stats) | (is_cause ? CELL_BAD : 0);
    estimate_t tail = stage != nullptr ? (estimate_t){stage->tail, stage->tail_error}
                                       : (estimate_t){row->tail, row->tail_error};
    const cell_t values[] = {
        cell_statistic(&row->stats, stage != nullptr ? stage->median : row->median),
        ESTIMATE_CELLS(tail, style),
        stage != nullptr ? cell_with_style(cell_double(stage->share), style) : cell_empty(),
        cell_flag(is_cause),
        stage != nullptr ? cell_number_if_known(stage->outlier)
                         : cell_number_if(row->outlier_count > 0, row->stats.histogram.max),
    };

    return mempcpy(cells, values, sizeof(values));
}

static void add_row(table_t *table, const request_view_t *view, grouping_t grouping,
                    const request_row_t *row, const stage_t *stage)
{
    bool is_stage = stage != nullptr;
    bool has_site = grouping != GROUP_BY_NAME;
    cell_t cells[TABLE_COLUMNS_MAX] = {
        cell_text(row->site->name),
        cell_text(is_stage ? stage->site->name : nullptr),
        cell_indented(cell_text(is_stage ? stage->site->name : row->site->name), is_stage),
        grouping == GROUP_BY_SIZE && !is_stage ? cell_steal_text(table, format_size_range(row))
                                               : cell_empty(),
    };
    const cell_t trailing[] = {
        cell_flag(row->stats.is_partial),
        cell_text(has_site ? row->site->file : nullptr),
        cell_number_if(has_site, row->site->line),
        cell_text(has_site ? row->site->function : nullptr),
        row->shares_name && !is_stage ? cell_location(table, row->site) : cell_empty(),
        cell_number(get_min_size(row)),
        cell_number(get_max_size(row)),
    };

    memcpy(view->write_cells(cells + KEY_COLUMN_COUNT, row, stage), trailing, sizeof(trailing));
    table_add_row(table, cells, is_stage && table->writer->human_readable);
}

static void write_table(table_t *table, const request_view_t *view, grouping_t grouping,
                        const GPtrArray *rows)
{
    bool human_readable = table->writer->human_readable;

    table_begin(table, view->title, view->columns,
                view->column_count - (grouping == GROUP_BY_SIZE ? 0 : SIZE_COLUMN_COUNT), 0);
    for (guint i = 0; i < rows->len; i++) {
        const request_row_t *row = rows->pdata[i];

        if (human_readable || !view->lists_stages) {
            add_row(table, view, grouping, row, nullptr);
        }
        for (guint j = 0; (human_readable || view->lists_stages) && j < row->stages->len; j++) {
            add_row(table, view, grouping, row, row->stages->pdata[j]);
        }
    }
    table_end(table);
}

static void write_verdicts(table_t *table, grouping_t grouping, const GPtrArray *rows)
{
    for (guint i = 0; i < rows->len; i++) {
        g_autofree char *verdict = format_tail_verdict(rows->pdata[i]);
        g_autofree char *sizes = format_size_range(rows->pdata[i]);

        if (grouping == GROUP_BY_SIZE) {
            table_write_message(table, MESSAGE_FINDING, "Where param32 is %s: %s", sizes, verdict);
        } else {
            table_write_message(table, MESSAGE_FINDING, "%s", verdict);
        }
    }
}

static void write_view(const analysis_t *analysis, grouping_t grouping, table_t *table,
                       const request_view_t *view)
{
    g_autoptr(requests_t) requests = requests_compute(analysis, grouping);
    g_autoptr(notes_t) notes = notes_new();

    write_table(table, view, grouping, requests->rows);
    if (view->columns == tail_columns) {
        write_verdicts(table, grouping, requests->rows);
    }
    notes_add_coverage(notes, analysis, &requests->coverage);
    if (requests->coverage.sampled.count == 0) {
        coverage_t sampled = {};

        coverage_set_sampled(&sampled, analysis, SAMPLING_OMITS_SLOW_REQUESTS);
        notes_add_sampled_logs(notes, analysis, &sampled);
    }
    notes_add_leaked_requests(notes, analysis);
    view_conclude(analysis, table, notes, requests->rows->len, "No request has finished");
}

#define DISTRIBUTION_TITLE "Requests: lifetimes, and the time until each stage's record"

void view_requests(analysis_t *analysis, const view_options_t *options, table_t *table)
{
    if (options->grouping == GROUP_BY_REQUEST) {
        view_request_list(analysis, false, table);
        return;
    }
    write_view(analysis, options->grouping, table,
               &(request_view_t){DISTRIBUTION_TITLE, request_columns, G_N_ELEMENTS(request_columns),
                                 write_distribution_cells, false});
}

void view_stages(analysis_t *analysis, const view_options_t *options, table_t *table)
{
    if (options->grouping == GROUP_BY_REQUEST) {
        view_request_list(analysis, true, table);
        return;
    }
    write_view(analysis, options->grouping, table,
               &(request_view_t){DISTRIBUTION_TITLE, stage_columns, G_N_ELEMENTS(stage_columns),
                                 write_distribution_cells, true});
}

void view_tail(analysis_t *analysis, const view_options_t *options, table_t *table)
{
    write_view(analysis, options->grouping, table,
               &(request_view_t){"Tail: the slowest 1% of requests against the median ones",
                                 tail_columns, G_N_ELEMENTS(tail_columns), write_tail_cells, true});
}
