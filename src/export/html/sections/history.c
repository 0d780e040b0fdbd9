/* The "history" section: the intervals of each name, and the changepoints. */
#include "export/html/sections/sections.h"
#include "format/entry.h"
#include "report/change_text.h"

constexpr size_t MAX_ROWS = 200;
constexpr size_t MAX_CHANGES = 100;
/* The series with the largest changes, and then those with the largest totals, keep more detail. */
constexpr size_t MAX_DETAILED_ROWS = 8;
constexpr size_t MAX_DETAILED_INTERVALS = 2000;
/* The other rows share this many intervals. */
constexpr size_t MAX_OTHER_INTERVALS = 14000;
/* The latest intervals are never merged, because the live page computes recent values from them. */
constexpr size_t UNMERGED_INTERVALS = 12;
constexpr int WEIGHT_BITS = 6;

static void append_varint(GByteArray *bytes, uint64_t value)
{
    uint8_t buffer[UCSPROF_VARINT_MAX];

    g_byte_array_append(bytes, buffer, (guint)(ucsprof_varint_put(buffer, value) - buffer));
}

/* Keeps WEIGHT_BITS significant bits. The others would be most of the compressed size. */
static uint64_t round_weight(uint64_t weight)
{
    int shift = MAX(64 - __builtin_clzll(weight | 1) - WEIGHT_BITS, 0);

    return (weight + ((UINT64_C(1) << shift) >> 1)) >> shift << shift;
}

/* Appends `count` intervals from `first` as one, in the encoding that page/data.d.ts describes. */
static void append_merged(GByteArray *bytes, history_t *history, const history_interval_t *first,
                          size_t count, uint64_t previous_end)
{
    const GArray *bins = history_get_bins(history, first, count);
    history_interval_t sums = {};
    uint32_t previous_bucket = 0;

    for (size_t i = 0; i < count; i++) {
        sums.count += first[i].count;
        sums.total += first[i].total;
        sums.max = MAX(sums.max, first[i].max);
    }
    append_varint(bytes, first->begin - previous_end);
    append_varint(bytes, first[count - 1].end - first->begin);
    append_varint(bytes, sums.count);
    append_varint(bytes, sums.total);
    append_varint(bytes, sums.max);
    append_varint(bytes, bins->len);
    for (guint i = 0; i < bins->len; i++) {
        const histogram_bin_t *bin = &g_array_index(bins, histogram_bin_t, i);

        append_varint(bytes, bin->bucket - previous_bucket);
        append_varint(bytes, round_weight(bin->weight));
        previous_bucket = bin->bucket;
    }
}

/* Merges consecutive intervals, so that about `max_intervals` remain. */
static void put_series(page_data_t *data, history_t *history, const history_series_t *series,
                       size_t max_intervals)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    size_t mergeable_count = subtract_saturating(series->interval_count, UNMERGED_INTERVALS);
    size_t group_size = (mergeable_count + max_intervals - 1) / max_intervals;
    bool is_estimate = false;

    for (size_t i = 0, count; i < series->interval_count; i += count) {
        count = i < mergeable_count ? MIN(group_size, mergeable_count - i) : 1;
        append_merged(bytes, history, &series->intervals[i], count,
                      i > 0 ? series->intervals[i - 1].end : 0);
    }
    for (size_t i = 0; i < series->interval_count; i++) {
        is_estimate |= series->intervals[i].variance > 0;
    }
    data_begin_object(data, nullptr);
    data_put_site(data, "site", series->site);
    data_put_site(data, "owner", series->request);
    data_put_flag(data, "isEstimate", is_estimate);
    data_put_flag(data, "isMerged", group_size > 1);
    data_put_owned_string(data, "encoded", g_base64_encode(bytes->data, bytes->len));
    data_end_object(data);
}

static void add_if_new(GPtrArray *rows, const history_series_t *series)
{
    if (!g_ptr_array_find(rows, series, nullptr)) {
        g_ptr_array_add(rows, (void *)series);
    }
}

/* Returns the series of `changes`, followed by others up to `max_count`. Sets *series_count to the
 * number that there would be without a limit. */
static GPtrArray *select_rows(const history_t *history, const GArray *changes, size_t max_count,
                              size_t *series_count)
{
    GPtrArray *rows = g_ptr_array_new();

    for (guint i = 0; i < changes->len; i++) {
        add_if_new(rows, g_array_index(changes, change_t, i).series);
    }
    *series_count = 0;
    for (guint i = 0; i < history->series->len; i++) {
        const history_series_t *series = history->series->pdata[i];

        if (series->kind != HISTORY_OF_COUNTER && series->total > 0) {
            ++*series_count;
            if (rows->len < max_count) {
                add_if_new(rows, series);
            }
        }
    }
    return rows;
}

static void put_change(page_data_t *data, GPtrArray *rows, const change_t *change)
{
    guint row_index = 0;

    g_ptr_array_find(rows, change->series, &row_index);
    data_begin_object(data, nullptr);
    data_put_number(data, "row", row_index);
    data_put_string(data, "metric", change_metric_names[change->metric]);
    data_put_number(data, "time", change->time);
    data_put_number(data, "end", change->end);
    data_put_number(data, "resolution", change->resolution);
    data_put_double(data, "before", change->before.value);
    data_put_double(data, "after", change->after.value);
    data_put_owned_string(data, "step", change_format_step(change));
    data_put_owned_string(data, "related", change_format_related(change));
    data_end_object(data);
}

static void put_history(page_data_t *data, history_t *history, changepoints_t *changepoints)
{
    size_t change_count = changepoints->changes->len;
    GArray *changes = g_array_set_size(changepoints->changes,
                                       (guint)MIN(change_count, data_get_limit(data, MAX_CHANGES)));
    size_t series_count;
    g_autoptr(GPtrArray) rows =
        select_rows(history, changes, data_get_limit(data, MAX_ROWS), &series_count);
    size_t row_count = data_begin_section(data, "history", MAX(series_count, rows->len), MAX_ROWS);
    size_t other_limit =
        MAX_OTHER_INTERVALS / MAX(subtract_saturating(row_count, MAX_DETAILED_ROWS), 1);

    for (size_t i = 0; i < row_count; i++) {
        size_t limit = i < MAX_DETAILED_ROWS ? MAX_DETAILED_INTERVALS
                                             : MIN(other_limit, MAX_DETAILED_INTERVALS);

        put_series(data, history, rows->pdata[i], data_get_limit(data, limit));
    }
    data_end_array(data);
    data_begin_array(data, "changes");
    for (guint i = 0; i < changes->len; i++) {
        put_change(data, rows, &g_array_index(changes, change_t, i));
    }
    data_end_array(data);
    data_put_number(data, "changeCount", change_count);
    data_put_number(data, "testedCount", changepoints->tested_count);
    data_put_number(data, "from", history->begin);
    data_put_number(data, "to", history->end);
    data_end_section(data);
}

void put_history_section(page_data_t *data)
{
    const analysis_t *analysis = data->analysis;
    g_autoptr(history_t) history = nullptr;
    g_autoptr(changepoints_t) changepoints = nullptr;

    if (!analysis_has_useful_history(analysis)) {
        return;
    }
    history = changepoints_compute_history(analysis);
    changepoints = changepoints_compute(analysis, history);
    put_history(data, history, changepoints);
}
