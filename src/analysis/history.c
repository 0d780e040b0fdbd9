/* Merges the history entries of the selected processes into one series for each name. */
#include "analysis/history.h"

#include "analysis/counters.h"
#include "analysis/history_bins.h"
#include "format/chunk.h"

/* The entries of one series that have the same interval. */
typedef struct cell {
    const history_series_t *series;
    int64_t begin_second;
    int64_t end_second;
    history_interval_t interval; /* `sample_count` is a sum of weights, and `begin` is not set */
    double excess_weight;        /* the sum of w(w - 1) over the weights w of the timed calls */
    struct cell *next;           /* of its series */
} cell_t;

typedef struct {
    history_series_t series; /* first */
    cell_t *cells;
    size_t cell_count;
} series_builder_t;

typedef struct {
    const analysis_t *analysis;
    history_t *history;
    int64_t width;      /* in seconds */
    GHashTable *series; /* series_builder_t, by its kind and names */
    GHashTable *cells;  /* cell_t, by its series and interval */
} history_builder_t;

/* --- Hash tables --- */

static const char *get_request_name(const history_series_t *series)
{
    return series->request ? series->request->name : nullptr;
}

/* A stage is told apart by its name alone, whether an EVENT or a FREE ends it. */
static unsigned get_site_kind(const history_series_t *series)
{
    return series->kind == HISTORY_OF_CALLS ? series->site->kind : 0;
}

static guint hash_series(const void *pointer)
{
    const history_series_t *series = pointer;

    return (guint)ucsprof_mix((uintptr_t)get_request_name(series) * 31,
                              (uintptr_t)site_get_name(series->site));
}

static gboolean is_same_series(const void *left, const void *right)
{
    const history_series_t *a = left;
    const history_series_t *b = right;

    return site_get_name(a->site) == site_get_name(b->site) && a->kind == b->kind &&
           get_site_kind(a) == get_site_kind(b) && get_request_name(a) == get_request_name(b);
}

static guint hash_cell(const void *pointer)
{
    const cell_t *cell = pointer;

    return (guint)ucsprof_mix(ucsprof_mix(0, (uintptr_t)cell->series),
                              (uint64_t)cell->begin_second);
}

static gboolean is_same_cell(const void *left, const void *right)
{
    const cell_t *a = left;
    const cell_t *b = right;

    return a->series == b->series && a->begin_second == b->begin_second &&
           a->end_second == b->end_second;
}

static series_builder_t *get_series(history_builder_t *builder, const accumulator_t *totals)
{
    history_series_t key = {.kind = HISTORY_OF_CALLS, .site = totals->site};
    series_builder_t *series;

    if (totals->kind == UCSPROF_ACCUMULATOR_OF_STAGE) {
        key = (history_series_t){
            .kind = HISTORY_OF_STAGE, .site = totals->stage, .request = totals->site};
    } else if (totals->kind == UCSPROF_ACCUMULATOR_OF_LIFETIME) {
        key.kind = HISTORY_OF_REQUESTS;
    } else if (ucsprof_accumulator_kind_is_counter(totals->kind)) {
        key.kind = HISTORY_OF_COUNTER;
    }
    series = g_hash_table_lookup(builder->series, &key);
    if (series == nullptr) {
        series = history_storage_alloc(builder->history->storage, sizeof(*series));
        series->series = key;
        g_hash_table_add(builder->series, series);
        g_ptr_array_add(builder->history->series, series);
    }
    return series;
}

static cell_t *get_cell(history_builder_t *builder, series_builder_t *series, cell_t *key)
{
    cell_t *cell;

    key->series = &series->series;
    cell = g_hash_table_lookup(builder->cells, key);
    if (cell == nullptr) {
        cell = history_storage_alloc(builder->history->storage, sizeof(*cell));
        *cell = (cell_t){key->series, key->begin_second, key->end_second, .next = series->cells};
        series->cells = cell;
        series->cell_count++;
        g_hash_table_add(builder->cells, cell);
    }
    return cell;
}

/* --- Adding entries --- */

static uint64_t get_time(const history_builder_t *builder, int64_t second)
{
    int64_t time = second * (int64_t)HISTORY_RESOLUTION - builder->analysis->profile->real_time;

    return CLAMP((uint64_t)MAX(time, 0), builder->history->begin, builder->history->end);
}

static bool is_selected(const history_builder_t *builder, const accumulator_t *totals,
                        const cell_t *key)
{
    const analysis_t *analysis = builder->analysis;
    const selection_t *selection = &analysis->selection;

    return totals->kind != UCSPROF_ACCUMULATOR_OF_TAIL &&
           (analysis->is_site_selected[totals->site->index] ||
            (totals->stage != nullptr && analysis->is_site_selected[totals->stage->index])) &&
           (selection->from == 0 || get_time(builder, key->end_second) > selection->from) &&
           (selection->to == 0 || get_time(builder, key->begin_second) < selection->to);
}

static void add_counter(history_builder_t *builder, history_interval_t *interval,
                        const counter_totals_t *totals)
{
    if (interval->counter == nullptr) {
        interval->counter =
            memcpy(history_storage_alloc(builder->history->storage, sizeof(*totals)), totals,
                   sizeof(*totals));
    } else {
        counter_totals_merge((counter_totals_t *)interval->counter, totals);
    }
}

/* Adds all of `source` but its histograms. */
static void add_durations(cell_t *cell, const history_interval_t *source, double excess_weight)
{
    cell->interval.total += source->total;
    cell->interval.self += source->self;
    cell->interval.max = MAX(cell->interval.max, source->max);
    cell->interval.variance += source->variance;
    cell->interval.sample_count += source->sample_count;
    cell->excess_weight += excess_weight;
}

static void add_entry(const history_entry_t *entry, void *data)
{
    history_builder_t *builder = data;
    const accumulator_t *totals = &entry->totals;
    double weight = totals->has_histogram ? (double)totals->count : 0;
    cell_t key;
    cell_t *cell;

    key.begin_second = entry->begin_second;
    key.end_second = entry->end_second;
    if (key.end_second - key.begin_second < builder->width) {
        key.begin_second -= key.begin_second % builder->width;
        key.end_second += (builder->width - key.end_second % builder->width) % builder->width;
    }
    if (!is_selected(builder, totals, &key)) {
        return;
    }
    cell = get_cell(builder, get_series(builder, totals), &key);
    cell->interval.count += totals->count;
    if (cell->series->kind == HISTORY_OF_COUNTER) {
        counter_totals_t counter = counter_totals_from_accumulator(totals);

        add_counter(builder, &cell->interval, &counter);
        return;
    }
    add_durations(cell,
                  &(history_interval_t){.total = totals->total,
                                        .self = totals->self,
                                        .max = totals->max,
                                        .variance = (double)totals->error * (double)totals->error,
                                        .sample_count = weight},
                  totals->samples ? MAX(weight * weight / (double)totals->samples - weight, 0) : 0);
    history_parts_add(builder->history->storage, &cell->interval.parts, &entry->histogram);
}

/* --- Making the intervals of a series disjoint --- */

static int compare_cells(const void *left, const void *right)
{
    return ORDER((*(cell_t *const *)left)->begin_second, (*(cell_t *const *)right)->begin_second);
}

static void absorb_cell(history_builder_t *builder, cell_t *cell, const cell_t *source)
{
    cell->end_second = MAX(cell->end_second, source->end_second);
    cell->interval.count += source->interval.count;
    if (cell->series->kind == HISTORY_OF_COUNTER) {
        add_counter(builder, &cell->interval, source->interval.counter);
    } else {
        add_durations(cell, &source->interval, source->excess_weight);
        history_parts_join(&cell->interval.parts, source->interval.parts);
    }
}

static void append_interval(const history_builder_t *builder, history_series_t *series,
                            const cell_t *cell)
{
    history_interval_t *interval = &series->intervals[series->interval_count++];

    *interval = cell->interval;
    interval->begin = get_time(builder, cell->begin_second);
    interval->end = get_time(builder, cell->end_second);
    series->count += interval->count;
    if (series->kind != HISTORY_OF_COUNTER) {
        series->total += interval->total;
        interval->sample_count *=
            interval->sample_count / MAX(interval->sample_count + cell->excess_weight, 1);
    }
}

/* `cells` is a scratch array. */
static void finish_series(history_builder_t *builder, series_builder_t *series, GPtrArray *cells)
{
    cell_t *current;

    g_ptr_array_set_size(cells, 0);
    for (cell_t *cell = series->cells; cell != nullptr; cell = cell->next) {
        g_ptr_array_add(cells, cell);
    }
    g_ptr_array_sort(cells, compare_cells);
    series->series.intervals = history_storage_alloc(
        builder->history->storage, series->cell_count * sizeof(history_interval_t));
    current = cells->pdata[0];
    for (guint i = 1; i < cells->len; i++) {
        cell_t *cell = cells->pdata[i];

        if (cell->begin_second < current->end_second) {
            absorb_cell(builder, current, cell);
        } else {
            append_interval(builder, &series->series, current);
            current = cell;
        }
    }
    append_interval(builder, &series->series, current);
}

static int compare_series(const void *left, const void *right)
{
    const history_series_t *a = *(history_series_t *const *)left;
    const history_series_t *b = *(history_series_t *const *)right;

    return ORDER(a->kind == HISTORY_OF_COUNTER, b->kind == HISTORY_OF_COUNTER)
               ?: ORDER(b->total, a->total) ?: strcmp(a->site->name, b->site->name)
               ?: ORDER(a->kind, b->kind) ?: ORDER(get_site_kind(a), get_site_kind(b))
               ?: g_strcmp0(get_request_name(a), get_request_name(b));
}

static void find_span(const analysis_t *analysis, history_t *history)
{
    for (size_t i = 0; i < analysis->process_count; i++) {
        const process_t *process = analysis->processes[i].process;

        if (process->has_history) {
            history->begin =
                history->process_count++ ? MIN(history->begin, process->start) : process->start;
            history->end = MAX(history->end, process->end);
        }
    }
}

history_t *history_compute(const analysis_t *analysis, uint64_t width)
{
    g_autoptr(GHashTable) series = g_hash_table_new(hash_series, is_same_series);
    g_autoptr(GHashTable) cells = g_hash_table_new(hash_cell, is_same_cell);
    g_autoptr(GPtrArray) sorted_cells = g_ptr_array_new();
    history_t *history = g_new0(history_t, 1);
    uint64_t seconds = width / HISTORY_RESOLUTION + (width % HISTORY_RESOLUTION != 0);
    history_builder_t builder = {analysis, history, (int64_t)MIN(seconds, INT32_MAX), series,
                                 cells};

    history->series = g_ptr_array_new();
    history->storage = history_storage_new();
    find_span(analysis, history);
    for (size_t i = 0; i < analysis->process_count; i++) {
        analysis_report_progress(analysis, &analysis->processes[i]);
        process_visit_history(analysis->processes[i].process, add_entry, &builder);
    }
    for (guint i = 0; i < history->series->len; i++) {
        finish_series(&builder, history->series->pdata[i], sorted_cells);
    }
    g_ptr_array_sort(history->series, compare_series);
    return history;
}

void history_free(history_t *history)
{
    g_ptr_array_unref(history->series);
    history_storage_free(history->storage);
    g_free(history);
}

/* --- Histograms --- */

const GArray *history_get_bins(history_t *history, const history_interval_t *first, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        history_storage_add_to_sum(history->storage, first[i].parts);
    }
    return history_storage_take_sum(history->storage);
}

history_percentiles_t history_get_percentiles(history_t *history, const history_interval_t *first,
                                              size_t count)
{
    static const double shares[] = {0.5, 0.9, 0.99, 0.999};
    const GArray *bins = history_get_bins(history, first, count);
    uint64_t values[G_N_ELEMENTS(shares)];
    histogram_t range = {};

    if (bins->len == 0) {
        return (history_percentiles_t){VALUE_UNKNOWN, VALUE_UNKNOWN, VALUE_UNKNOWN, VALUE_UNKNOWN,
                                       VALUE_UNKNOWN};
    }
    for (size_t i = 0; i < count; i++) {
        range.max = MAX(range.max, first[i].max);
    }
    for (guint i = 0; i < bins->len; i++) {
        range.weight += g_array_index(bins, histogram_bin_t, i).weight;
    }
    range.min = range.weight == 1 ? range.max : 0;
    histogram_bins_get_percentiles(&range, bins, shares, G_N_ELEMENTS(shares), values);
    return (history_percentiles_t){values[0], values[1], values[2], values[3], range.max};
}
