/* Groups the intervals of a series into points with enough calls, and turns the steps between those
 * points into changes. */
#include "analysis/series_changes.h"

#include "analysis/level_shifts.h"

constexpr double NS_PER_SECOND = 1e9;
/* A smaller change of latency may be a change of the clock's rounding. */
constexpr double MIN_LATENCY_CHANGE = 50;
/* The median of one interval with so many calls and so much time counts as a level of its own. */
constexpr double CONCLUSIVE_SAMPLES = 1000;
constexpr uint64_t CONCLUSIVE_WIDTH = 60 * HISTORY_RESOLUTION;
/* A time without calls is divided into at most this many points. */
constexpr uint64_t MAX_IDLE_POINTS = 32;

static const struct {
    double min_ratio;
    double min_samples;  /* of a point; for the rate, on average */
    double quantiles[3]; /* of a point's low, value and high */
} rules[CHANGE_METRIC_COUNT] = {
    [CHANGE_OF_P50] = {1.3, 5, {0.4, 0.5, 0.6}},
    [CHANGE_OF_P99] = {1.75, 200, {0.985, 0.99, 0.994}},
    [CHANGE_OF_RATE] = {1.5, 10, {}},
};

/* The time and the calls that a point stands for. */
typedef struct {
    uint64_t begin;
    uint64_t end;
    uint64_t count;
    uint64_t total;
} window_t;

typedef struct {
    const history_series_t *series;
    change_metric_t metric;
    GArray *points;  /* level_point_t */
    GArray *windows; /* window_t, one for each point */
    bool is_estimate;
    double rate_floor; /* the rate of a point without calls, which has no logarithm */
} point_list_t;

/* Intervals from `first` that do not have enough samples for a point yet. */
typedef struct {
    size_t first;
    double sample_count;
    uint64_t count;
    uint64_t total;
} pending_t;

static level_point_t get_quantiles(const GArray *bins, const double *quantiles)
{
    const histogram_bin_t *bin = (const histogram_bin_t *)bins->data;
    double values[3];
    double weight = 0;
    double cumulative = 0;

    for (guint i = 0; i < bins->len; i++) {
        weight += (double)bin[i].weight;
    }
    for (size_t i = 0, index = 0; i < G_N_ELEMENTS(values); i++) {
        while (index + 1 < bins->len &&
               cumulative + (double)bin[index].weight < quantiles[i] * weight) {
            cumulative += (double)bin[index++].weight;
        }
        values[i] = log((double)MAX(histogram_get_bucket_value(bin[index].bucket), 1));
    }
    return (level_point_t){values[1], values[0], values[2], false};
}

static void add_point(point_list_t *list, level_point_t point, window_t window)
{
    g_array_append_val(list->points, point);
    g_array_append_val(list->windows, window);
}

/* Fills lists[CHANGE_OF_P50] and lists[CHANGE_OF_P99]. Both use one decoded histogram where their
 * points cover the same intervals. */
static void add_latency_points(history_t *history, point_list_t *lists)
{
    const history_series_t *series = lists->series;
    pending_t pendings[CHANGE_OF_P99 + 1] = {};

    for (size_t i = 0; i < series->interval_count; i++) {
        const history_interval_t *interval = &series->intervals[i];
        const GArray *bins = nullptr;
        size_t bins_first = SIZE_MAX;

        for (change_metric_t metric = 0; metric <= CHANGE_OF_P99; metric++) {
            pending_t *pending = &pendings[metric];
            const history_interval_t *first = &series->intervals[pending->first];

            pending->sample_count += interval->sample_count;
            pending->count += interval->count;
            pending->total += interval->total;
            lists[metric].is_estimate |= interval->variance > 0;
            if (pending->sample_count < rules[metric].min_samples) {
                continue;
            }
            if (bins_first != pending->first) {
                bins_first = pending->first;
                bins = history_get_bins(history, first, i + 1 - pending->first);
            }
            if (bins->len > 0) {
                level_point_t point = get_quantiles(bins, rules[metric].quantiles);

                point.is_conclusive = metric == CHANGE_OF_P50 &&
                                      interval->sample_count >= CONCLUSIVE_SAMPLES &&
                                      interval->end - interval->begin >= CONCLUSIVE_WIDTH;
                add_point(&lists[metric], point,
                          (window_t){first->begin, interval->end, pending->count, pending->total});
            }
            *pending = (pending_t){.first = i + 1};
        }
    }
}

static bool is_paused(const GArray *pauses, const window_t *window)
{
    for (guint i = 0; i < pauses->len; i++) {
        const pause_interval_t *pause = &g_array_index(pauses, pause_interval_t, i);

        if (pause->begin < window->end && pause->end > window->begin) {
            return true;
        }
    }
    return false;
}

static double get_rate(uint64_t count, uint64_t duration)
{
    return (double)count * NS_PER_SECOND / (double)MAX(duration, 1);
}

/* Covers all of the history with windows that hold min_samples calls on average, and that end where
 * intervals do. */
static void add_rate_points(const history_t *history, const GArray *pauses, point_list_t *list)
{
    const history_series_t *series = list->series;
    const history_interval_t *next = series->intervals;
    const history_interval_t *end = next + series->interval_count;
    double seconds = rules[CHANGE_OF_RATE].min_samples /
                     get_rate(MAX(series->count, 1), history->end - history->begin);
    uint64_t width = (uint64_t)fmin(ceil(seconds), 1e9) * HISTORY_RESOLUTION;
    uint64_t idle_width = 0;

    list->rate_floor = get_rate(1, 2 * width);
    for (uint64_t time = history->begin; width <= subtract_saturating(history->end, time);) {
        uint64_t idle_time = subtract_saturating(next < end ? next->begin : history->end, time);
        window_t window = {.begin = time};

        idle_width = idle_time >= width ? MAX(idle_width, idle_time / MAX_IDLE_POINTS) : 0;
        window.end = time + (idle_time >= 2 * MAX(width, idle_width) ? MAX(width, idle_width)
                                                                     : MAX(width, idle_time));
        /* A window that would cut the next interval ends after it, unless it already has calls. */
        for (; next < end && next->begin < window.end; next++) {
            if (window.count > 0 && next->end > window.end && next->begin - time >= width / 2) {
                window.end = next->begin;
                break;
            }
            window.count += next->count;
            window.total += next->total;
            window.end = MAX(window.end, next->end);
        }
        if (!is_paused(pauses, &window)) {
            double rate = fmax(get_rate(window.count, window.end - time), list->rate_floor);

            add_point(list, (level_point_t){log(rate), log(rate), log(rate), false}, window);
        }
        time = window.end;
    }
}

static change_level_t get_level(const point_list_t *list, const level_segment_t *segment)
{
    window_t sums = {};
    uint64_t duration = 0;
    double value = exp(segment->level);

    for (size_t i = segment->first; i < segment->end; i++) {
        const window_t *window = &g_array_index(list->windows, window_t, i);

        sums.count += window->count;
        sums.total += window->total;
        duration += window->end - window->begin;
    }
    /* Most windows of a low rate may be empty, which makes their median useless. */
    if (list->metric == CHANGE_OF_RATE &&
        value < rules[CHANGE_OF_RATE].min_samples * list->rate_floor) {
        value = get_rate(sums.count, duration);
    }
    return (change_level_t){list->metric == CHANGE_OF_RATE ? value : round(value),
                            get_rate(sums.count, duration),
                            (double)sums.total / (double)MAX(sums.count, 1)};
}

static bool is_large_enough(const change_t *change)
{
    double low = fmin(change->before.value, change->after.value);
    double high = fmax(change->before.value, change->after.value);

    return high >= low * rules[change->metric].min_ratio &&
           high - low > (change->metric == CHANGE_OF_RATE ? 0 : MIN_LATENCY_CHANGE);
}

static void add_changes(const point_list_t *list, GArray *changes)
{
    g_autoptr(GArray) segments =
        find_level_segments((const level_point_t *)list->points->data, list->points->len,
                            log(rules[list->metric].min_ratio));
    const window_t *windows = (const window_t *)list->windows->data;

    for (guint i = 1; segments != nullptr && i < segments->len; i++) {
        const level_segment_t *segment = &g_array_index(segments, level_segment_t, i);
        const window_t *first = &windows[segment->first];
        change_t change = {
            .series = list->series,
            .metric = list->metric,
            .time = first->begin,
            .resolution = MAX(first->end - first->begin, first->begin - first[-1].begin),
            .end = windows[segment->end - 1].end,
            .before = get_level(list, segment - 1),
            .after = get_level(list, segment),
            .is_estimate = list->is_estimate,
        };

        if (is_large_enough(&change)) {
            g_array_append_val(changes, change);
        }
    }
}

bool series_find_changes(history_t *history, const history_series_t *series, const GArray *pauses,
                         GArray *changes)
{
    point_list_t lists[CHANGE_METRIC_COUNT];
    bool has_enough_points;

    for (change_metric_t metric = 0; metric < CHANGE_METRIC_COUNT; metric++) {
        lists[metric] =
            (point_list_t){series, metric, g_array_new(false, false, sizeof(level_point_t)),
                           .windows = g_array_new(false, false, sizeof(window_t))};
    }
    add_latency_points(history, lists);
    has_enough_points = lists[CHANGE_OF_P50].points->len >= LEVEL_MIN_POINTS;
    /* A stage has the rate of its request. A single burst, as at start-up, has none. */
    if (has_enough_points && series->kind != HISTORY_OF_STAGE) {
        add_rate_points(history, pauses, &lists[CHANGE_OF_RATE]);
    }
    for (change_metric_t metric = 0; metric < CHANGE_METRIC_COUNT; metric++) {
        add_changes(&lists[metric], changes);
        g_array_unref(lists[metric].points);
        g_array_unref(lists[metric].windows);
    }
    return has_enough_points;
}
