/* Resamples a series to a few columns, and draws them. */
#include "report/sparkline.h"

#include <math.h>

constexpr size_t MAX_COLUMNS = 24;
constexpr gunichar LOWEST_BLOCK = 0x2581;
constexpr unsigned BLOCK_COUNT = 8;

/* A negative value is blank. */
static char *draw_line(const double *values, size_t count)
{
    GString *line = g_string_new(nullptr);
    double max = 0;

    for (size_t i = 0; i < count; i++) {
        max = MAX(max, values[i]);
    }
    for (size_t i = 0; i < count; i++) {
        unsigned height = values[i] > 0 ? (unsigned)lround(values[i] / max * (BLOCK_COUNT - 1)) : 0;

        g_string_append_unichar(line, values[i] < 0 ? ' ' : LOWEST_BLOCK + height);
    }
    return g_string_free(line, false);
}

/* Returns the calls of `interval` that fall from `begin` to `end`, if they are spread evenly. */
static double get_overlapping_count(const history_interval_t *interval, uint64_t begin,
                                    uint64_t end)
{
    uint64_t overlap = MIN(interval->end, end) - MAX(interval->begin, begin);

    return (double)interval->count * (double)overlap /
           (double)MAX(interval->end - interval->begin, 1);
}

sparklines_t sparklines_create(const analysis_t *analysis, history_t *history,
                               const history_series_t *series)
{
    uint64_t begin = MAX(history->begin, analysis->selection.from);
    uint64_t span =
        subtract_saturating(MIN(history->end, analysis->selection.to ?: UINT64_MAX), begin);
    size_t column_count = MIN(span / HISTORY_RESOLUTION + 1, MAX_COLUMNS);
    const history_interval_t *first = series->intervals;
    const history_interval_t *last = first + series->interval_count;
    double rates[MAX_COLUMNS] = {};
    double p50[MAX_COLUMNS];
    double p99[MAX_COLUMNS];

    for (size_t i = 0; i < column_count; i++) {
        uint64_t from = begin + span / column_count * i;
        uint64_t to = i + 1 < column_count ? from + span / column_count : begin + span;
        history_percentiles_t times;
        size_t count = 0;

        while (first < last && first->end <= from) {
            first++;
        }
        for (; first + count < last && first[count].begin < to; count++) {
            rates[i] += get_overlapping_count(&first[count], from, to);
        }
        times = history_get_percentiles(history, first, count);
        rates[i] = count > 0 ? rates[i] : -1;
        p50[i] = times.p50 != VALUE_UNKNOWN ? (double)times.p50 : -1;
        p99[i] = times.p99 != VALUE_UNKNOWN ? (double)times.p99 : -1;
    }
    return (sparklines_t){draw_line(rates, column_count), draw_line(p50, column_count),
                          draw_line(p99, column_count)};
}

void sparklines_clear(sparklines_t *lines)
{
    g_free(lines->rate);
    g_free(lines->p50);
    g_free(lines->p99);
}
