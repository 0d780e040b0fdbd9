/* The history view: a row for each name and interval. The text format first has a row for each
 * name, with sparklines. */
#include "analysis/history.h"

#include "report/sparkline.h"
#include "report/views/cells.h"
#include "text/number_format.h"
#include "text/wall_time.h"

/* Without --interval, the text format has at most about this many rows for a name. */
constexpr uint64_t MAX_TEXT_ROWS = 60;

static const column_t overview_columns[] = {
    {"name", "name", COLUMN_TEXT},
    {"request", "of", COLUMN_TEXT, 1, COLUMN_OPTIONAL},
    {"kind", "kind", COLUMN_TEXT, 6, COLUMN_VARYING | COLUMN_DIM},
    {"count", "count", COLUMN_COUNT, 5},
    {"rate", "rate", COLUMN_TEXT, 3},
    {"p50_ns", "p50", COLUMN_DURATION, 4},
    {"p50_trend", "p50 over time", COLUMN_TEXT, 2},
    {"p99_ns", "p99", COLUMN_DURATION},
    {"p99_trend", "p99 over time", COLUMN_TEXT},
};

static const column_t columns[] = {
    {"name", "name", COLUMN_TEXT},
    {"kind", "kind", COLUMN_TEXT, 7, COLUMN_VARYING | COLUMN_DIM},
    {"request", "of", COLUMN_TEXT, 1, COLUMN_OPTIONAL},
    {"start_ns", nullptr, COLUMN_TIMESTAMP},
    {"end_ns", nullptr, COLUMN_TIMESTAMP},
    {"start_time"},
    {nullptr, "start", COLUMN_TEXT},
    {nullptr, "length", COLUMN_DURATION, 3},
    {"count", "count", COLUMN_COUNT},
    {"total_ns", "total", COLUMN_DURATION, 4, COLUMN_OPTIONAL},
    ERROR_COLUMN,
    {"p50_ns", "p50", COLUMN_DURATION, 0, COLUMN_OPTIONAL},
    {"p99_ns", "p99", COLUMN_DURATION, 0, COLUMN_OPTIONAL},
    {"p999_ns", "p99.9", COLUMN_DURATION, 5, COLUMN_OPTIONAL},
    {"max_ns", "max", COLUMN_DURATION, 2, COLUMN_OPTIONAL},
    {"min_value", "min value", COLUMN_COUNT, 1, COLUMN_OPTIONAL},
    {"max_value", "max value", COLUMN_COUNT, 1, COLUMN_OPTIONAL},
};

typedef struct {
    const history_series_t *series;
    const history_interval_t *interval;
} history_row_t;

typedef struct {
    const profile_t *profile;
    history_t *history;
    GArray *rows;            /* history_row_t */
    GHashTable *start_times; /* label_t by history_interval_t.begin; all names share most */
} history_rows_t;

static const char *get_kind_name(const history_series_t *series)
{
    return series->kind == HISTORY_OF_REQUESTS ? "request"
           : series->kind == HISTORY_OF_STAGE  ? "stage"
                                               : site_get_kind_name(series->site);
}

static cell_t cell_request(const history_series_t *series)
{
    return cell_text(series->request ? series->request->name : nullptr);
}

/* --- The overview --- */

static void add_overview_row(table_t *table, const analysis_t *analysis, history_t *history,
                             const history_series_t *series)
{
    history_percentiles_t all =
        history_get_percentiles(history, series->intervals, series->interval_count);
    g_auto(sparklines_t) lines = sparklines_create(analysis, history, series);
    unsigned style = 0;

    for (size_t i = 0; i < series->interval_count; i++) {
        style |= series->intervals[i].variance > 0 ? CELL_ESTIMATE : 0;
    }
    table_add_row(
        table,
        (cell_t[]){cell_text(site_get_name(series->site)), cell_request(series),
                   cell_text(get_kind_name(series)), cell_number(series->count),
                   cell_text(lines.rate), cell_with_style(cell_number_if_known(all.p50), style),
                   cell_text(lines.p50), cell_with_style(cell_number_if_known(all.p99), style),
                   cell_text(lines.p99)},
        0);
}

/* The sort options are those of the main table. */
static void write_overview(table_t *table, const analysis_t *analysis, history_t *history)
{
    constexpr size_t MAX_NAMES = 20;
    const selection_t *selection = &analysis->selection;
    g_autofree char *range =
        profile_format_wall_range(analysis->profile, MAX(history->begin, selection->from),
                                  MIN(history->end, selection->to ?: UINT64_MAX));
    g_autofree char *title = g_strconcat("History from ", range, nullptr);
    table_t options = {.sort = table->sort, .reverse = table->reverse, .top = table->top};
    size_t name_count = 0;

    table->sort = nullptr;
    table->reverse = false;
    table->top = MAX_NAMES;
    table_begin(table, title, overview_columns, G_N_ELEMENTS(overview_columns), 0);
    for (guint i = 0; i < history->series->len; i++) {
        const history_series_t *series = history->series->pdata[i];

        if (series->kind != HISTORY_OF_COUNTER && name_count++ < MAX_NAMES) {
            add_overview_row(table, analysis, history, series);
        }
    }
    table_end(table);
    if (name_count > MAX_NAMES) {
        table_write_message(
            table, MESSAGE_NOTE,
            "These are the %zu of %s names with the most time; --name selects others.", MAX_NAMES,
            COUNT_TEXT(name_count));
    }
    table->sort = options.sort;
    table->reverse = options.reverse;
    table->top = options.top;
}

/* --- The intervals --- */

/* ISO 8601 in CSV and JSON. Only a first interval starts within a second. */
static char *format_start_time(const table_t *table, const profile_t *profile, uint64_t time)
{
    g_autoptr(GDateTime) date = nullptr;

    if (table->writer->human_readable) {
        return profile_format_wall_time(profile, time);
    }
    date = profile_get_date_time(profile, time);
    return date == nullptr
               ? g_strdup("")
               : g_date_time_format(date, g_date_time_get_microsecond(date) != 0 ? "%FT%T.%f%:z"
                                                                                 : "%FT%T%:z");
}

static cell_t cell_start_time(table_t *table, const history_rows_t *rows,
                              const history_interval_t *interval)
{
    const label_t *label = g_hash_table_lookup(rows->start_times, &interval->begin);

    if (label == nullptr) {
        label =
            cell_steal_text(table, format_start_time(table, rows->profile, interval->begin)).label;
        g_hash_table_insert(rows->start_times, (void *)&interval->begin, (void *)label);
    }
    return cell_label(label);
}

static cell_t cell_counter_value(const counter_number_t *number)
{
    return cell_scalar(scalar_decode(number->type, &number->value, 0));
}

static void add_row(table_t *table, size_t index, const void *data)
{
    const history_rows_t *rows = data;
    const history_series_t *series = g_array_index(rows->rows, history_row_t, index).series;
    const history_interval_t *interval = g_array_index(rows->rows, history_row_t, index).interval;
    bool is_counter = series->kind == HISTORY_OF_COUNTER;
    history_percentiles_t times = history_get_percentiles(rows->history, interval, !is_counter);
    uint64_t error = !is_counter && interval->variance > 0
                         ? (uint64_t)MIN(ceil(sqrt(interval->variance)), 0x1p62)
                         : VALUE_UNKNOWN;
    cell_t start_time = cell_start_time(table, rows, interval);
    cell_t cells[] = {
        cell_text(site_get_name(series->site)),
        cell_text(get_kind_name(series)),
        cell_request(series),
        cell_number(interval->begin),
        cell_number(interval->end),
        start_time,
        start_time,
        cell_number(interval->end - interval->begin),
        cell_number(interval->count),
        cell_time(is_counter ? VALUE_UNKNOWN : interval->total, error),
        cell_number_if_known(error),
        cell_time(times.p50, error),
        cell_time(times.p99, error),
        cell_time(times.p999, error),
        cell_time(times.max, error),
        is_counter ? cell_counter_value(&interval->counter->min) : cell_empty(),
        is_counter ? cell_counter_value(&interval->counter->max) : cell_empty(),
    };

    static_assert(G_N_ELEMENTS(cells) == G_N_ELEMENTS(columns));
    table_add_row(table, cells, 0);
}

/* Returns the first of the stored widths that gives at most MAX_TEXT_ROWS rows. */
static uint64_t choose_text_width(const analysis_t *analysis)
{
    static const uint64_t widths[] = {1, 10, 60, 600, 3600, 21600, 86400};
    uint64_t end = MIN(analysis->profile->end, analysis->selection.to ?: UINT64_MAX);
    uint64_t seconds = subtract_saturating(end, analysis->selection.from) / HISTORY_RESOLUTION;
    size_t index = 0;

    while (index + 1 < G_N_ELEMENTS(widths) && seconds > MAX_TEXT_ROWS * widths[index]) {
        index++;
    }
    return widths[index] * HISTORY_RESOLUTION;
}

static void add_missing_history_note(notes_t *notes, const analysis_t *analysis,
                                     const history_t *history)
{
    if (history->process_count < analysis->process_count) {
        notes_add(notes,
                  "%s of %s process%s no history: it needs the mode accum, and a ucsprof after "
                  "0.1.",
                  COUNT_TEXT(analysis->process_count - history->process_count),
                  COUNT_TEXT(analysis->process_count),
                  analysis->process_count == 1                            ? " has"
                  : analysis->process_count - history->process_count == 1 ? "es has"
                                                                          : "es have");
    }
}

void view_history(analysis_t *analysis, const view_options_t *options, table_t *table)
{
    bool is_text = table->writer->human_readable;
    uint64_t width = options->interval ?: is_text ? choose_text_width(analysis) : 0;
    g_autoptr(history_t) history = history_compute(analysis, width);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(history_row_t));
    g_autoptr(GHashTable) start_times = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(notes_t) notes = notes_new();
    bool has_durations = false;
    bool has_counters = false;
    column_t shown_columns[G_N_ELEMENTS(columns)];

    for (guint i = 0; i < history->series->len; i++) {
        const history_series_t *series = history->series->pdata[i];

        has_durations |= series->kind != HISTORY_OF_COUNTER;
        has_counters |= series->kind == HISTORY_OF_COUNTER;
        for (size_t k = 0; k < series->interval_count; k++) {
            g_array_append_val(rows, ((history_row_t){series, &series->intervals[k]}));
        }
    }
    memcpy(shown_columns, columns, sizeof(columns));
    /* An optional column would leave a counter's value of 0 blank. */
    if (has_counters) {
        shown_columns[G_N_ELEMENTS(columns) - 2].flags = 0;
        shown_columns[G_N_ELEMENTS(columns) - 1].flags = 0;
    }
    table_check(table, columns, G_N_ELEMENTS(columns), 0);
    if (is_text && table->error == nullptr && has_durations) {
        write_overview(table, analysis, history);
    }
    table_begin(table, "Intervals", shown_columns, G_N_ELEMENTS(columns), 0);
    table_add_rows(table, rows->len, add_row,
                   &(history_rows_t){analysis->profile, history, rows, start_times});
    if (options->interval == 0 && width > HISTORY_RESOLUTION && rows->len > 0) {
        notes_add(notes, "Intervals are merged to %s; --interval=1s shows all that are stored.",
                  DURATION_TEXT(width));
    }
    add_missing_history_note(notes, analysis, history);
    view_end(analysis, table, notes, rows->len, "No history was recorded");
}
