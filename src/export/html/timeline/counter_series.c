/* Collects the points of the timeline's counters within a budget. */
#include "export/html/timeline/counter_series.h"

#include "text/number_format.h"

constexpr int MAX_SERIES = 200;
constexpr int POINTS_BUDGET = 60000;

typedef struct {
    uint64_t time; /* of the first value */
    uint64_t count;
    bool follows_pause;
    scalar_t min;
    scalar_t max;
    scalar_t last;
} point_t;

typedef struct {
    const site_t *site;
    const process_t *process;
    GArray *points;
    uint64_t resolution;         /* a value less than this after a point is merged into it */
    uint64_t complete_from_time; /* before this, a ring has overwritten some of its values */
    bool is_paused;
} series_t;

struct counter_table {
    GPtrArray *series;
    size_t max_series;
    size_t omitted_series_count;
    size_t max_points;
    size_t point_count;
};

static void free_series(void *series)
{
    g_array_unref(((series_t *)series)->points);
    g_free(series);
}

counter_table_t *counter_table_new(const page_data_t *data)
{
    counter_table_t *table = g_new(counter_table_t, 1);

    *table = (counter_table_t){.series = g_ptr_array_new_with_free_func(free_series),
                               .max_series = data_get_limit(data, MAX_SERIES),
                               .max_points = data_get_limit(data, POINTS_BUDGET)};
    return table;
}

void counter_table_free(counter_table_t *table)
{
    g_ptr_array_unref(table->series);
    g_free(table);
}

void counter_table_add_track(counter_table_t *table, trace_track_t *track)
{
    series_t *series;

    if (table->series->len == table->max_series) {
        table->omitted_series_count++;
        return;
    }
    series = g_new(series_t, 1);
    *series = (series_t){track->name->site, track->process,
                         .points = g_array_new(FALSE, FALSE, sizeof(point_t))};
    g_ptr_array_add(table->series, series);
    track->sink_tag = table->series->len;
}

static inline bool is_less(scalar_t a, scalar_t b)
{
    if (a.kind == SCALAR_SIGNED && b.kind == SCALAR_SIGNED) {
        return a.integer < b.integer;
    }
    if (a.kind == SCALAR_UNSIGNED && b.kind == SCALAR_UNSIGNED) {
        return a.bits < b.bits;
    }
    return scalar_to_long_double(a) < scalar_to_long_double(b);
}

/* Merges `point` into `previous` if the series's resolution allows that. */
static inline bool try_merge(const series_t *series, point_t *previous, const point_t *point)
{
    if (point->time - previous->time >= series->resolution || point->follows_pause) {
        return false;
    }
    previous->count += point->count;
    previous->min = is_less(point->min, previous->min) ? point->min : previous->min;
    previous->max = is_less(previous->max, point->max) ? point->max : previous->max;
    previous->last = point->last;
    return true;
}

static series_t *find_largest_series(const counter_table_t *table)
{
    series_t *largest = table->series->pdata[0];

    for (unsigned i = 1; i < table->series->len; i++) {
        series_t *series = table->series->pdata[i];

        largest = series->points->len > largest->points->len ? series : largest;
    }
    return largest;
}

/* Halves the resolution of the series with the most points. Returns false if only pauses still
 * separate its points. */
static bool coarsen_largest_series(counter_table_t *table)
{
    series_t *series = find_largest_series(table);
    point_t *points = &g_array_index(series->points, point_t, 0);
    unsigned old_count = series->points->len;
    uint64_t duration = points[old_count - 1].time - points[0].time;
    unsigned count = 1;

    if (series->resolution > duration) {
        return false;
    }
    series->resolution = 2 * series->resolution ?: 1 + duration / old_count / 64;
    for (unsigned i = 1; i < old_count; i++) {
        if (!try_merge(series, &points[count - 1], &points[i])) {
            points[count++] = points[i];
        }
    }
    table->point_count -= old_count - count;
    g_array_set_size(series->points, count);
    return true;
}

static void enforce_budget(counter_table_t *table)
{
    while (table->point_count > table->max_points * 3 / 4) {
        if (!coarsen_largest_series(table)) {
            table->max_points = 2 * table->point_count;
        }
    }
}

void counter_table_add_event(counter_table_t *table, const trace_event_t *event)
{
    series_t *series;
    point_t point;

    if (event->track->sink_tag == 0) {
        return;
    }
    series = table->series->pdata[event->track->sink_tag - 1];
    if (event->kind == TRACE_COUNTER_END) {
        series->is_paused = true;
        return;
    }
    if (event->source->context->overwritten > 0) {
        series->complete_from_time =
            MAX(series->complete_from_time, event->source->context->log_start);
    }
    point = (point_t){event->time,           1,
                      series->is_paused,     event->values->scalar,
                      event->values->scalar, event->values->scalar};
    series->is_paused = false;
    if (series->points->len > 0 &&
        try_merge(series, &g_array_index(series->points, point_t, series->points->len - 1),
                  &point)) {
        return;
    }
    g_array_append_val(series->points, point);
    if (++table->point_count > table->max_points) {
        enforce_budget(table);
    }
}

/* An integer that JavaScript would round is a string. */
static void put_scalar(page_data_t *data, scalar_t scalar)
{
    char digits[NUMBER_BUFFER_SIZE + 1];

    if (scalar_fits_double(scalar)) {
        data_put_double(data, nullptr, (double)scalar_to_long_double(scalar));
    } else {
        *format_scalar(digits, scalar) = '\0';
        data_put_string(data, nullptr, digits);
    }
}

static void put_series(page_data_t *data, const series_t *series)
{
    uint64_t previous_time = 0;

    data_begin_object(data, nullptr);
    data_put_site(data, "site", series->site);
    data_put_number(data, "process", series->process->index);
    data_put_number(data, "end", series->process->end);
    data_put_number(data, "completeFrom", series->complete_from_time);
    data_begin_array(data, "points");
    for (unsigned i = 0; i < series->points->len; i++) {
        const point_t *point = &g_array_index(series->points, point_t, i);

        data_put_number(data, nullptr, point->time - previous_time);
        data_put_number(data, nullptr, point->count);
        put_scalar(data, point->last);
        if (point->count > 1) {
            put_scalar(data, point->min);
            put_scalar(data, point->max);
        }
        previous_time = point->time;
    }
    data_end_array(data);
    data_end_object(data);
}

void counter_table_put(const counter_table_t *table, page_data_t *data)
{
    size_t omitted_count = table->omitted_series_count;

    data_begin_array(data, "counters");
    for (unsigned i = 0; i < table->series->len; i++) {
        const series_t *series = table->series->pdata[i];

        put_series(data, series);
        if (series->resolution > 0) {
            notes_add(data->notes, "Counter values that are close in time are merged. Their "
                                   "minimum and maximum remain.");
        }
    }
    data_end_array(data);
    if (omitted_count > 0) {
        notes_add(data->notes, "%s more counter%s not drawn.", COUNT_TEXT(omitted_count),
                  omitted_count == 1 ? " is" : "s are");
    }
}
