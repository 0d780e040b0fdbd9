/* Builds and searches the segments of a timebase. */
#include "reader/base/timebase.h"

/* The clocks of one sync point are read tens of ns apart, which would skew a shorter segment. */
constexpr int MIN_SEGMENT_NS = 10'000'000;

/* A larger disagreement means that the counter was reset or that the clock is offset. */
constexpr int SHARING_TOLERANCE_NS = 100'000;

static clock_segment_t *get_segment(const timebase_t *timebase, guint index)
{
    return &g_array_index(timebase->segments, clock_segment_t, index);
}

static void add_point(timebase_t *timebase, const ucsprof_sync_point_t *point)
{
    clock_segment_t segment = {.ticks = point->ticks};

    if (point->monotonic >= TIME_LIMIT || point->realtime >= TIME_LIMIT) {
        return;
    }
    if (timebase->segments->len == 0) {
        timebase->first = *point;
    } else {
        const clock_segment_t *last = get_segment(timebase, timebase->segments->len - 1);

        segment.time = subtract_saturating(point->monotonic, timebase->first.monotonic);
        if (segment.ticks <= last->ticks || segment.time <= last->time) {
            return;
        }
    }
    g_array_append_val(timebase->segments, segment);
}

static double get_ns_per_tick(const clock_segment_t *from, const clock_segment_t *to)
{
    return (double)(to->time - from->time) / (double)(to->ticks - from->ticks);
}

/* Joins segments below MIN_SEGMENT_NS and sets their rates. The last segment has no end. */
static void finalize_segments(timebase_t *timebase)
{
    guint count = timebase->segments->len;
    clock_segment_t *current = get_segment(timebase, 0);
    clock_segment_t last = *get_segment(timebase, count - 1);

    timebase->ns_per_tick = get_ns_per_tick(current, &last);
    timebase->last_ticks = last.ticks;
    for (guint i = 1; i < count; i++) {
        const clock_segment_t *next = get_segment(timebase, i);

        if (i == count - 1 ||
            MIN(next->time - current->time, last.time - next->time) >= MIN_SEGMENT_NS) {
            current->tick_count = next->ticks - current->ticks;
            current->ns_per_tick = get_ns_per_tick(current, next);
            *++current = *next;
        }
    }
    current->tick_count = UINT64_MAX - current->ticks;
    current->ns_per_tick = timebase->ns_per_tick;
    g_array_set_size(timebase->segments, (guint)(current - get_segment(timebase, 0)) + 1);
}

void timebase_init(timebase_t *timebase, const GArray *points)
{
    *timebase = (timebase_t){.segments = g_array_new(FALSE, FALSE, sizeof(clock_segment_t))};
    for (guint i = 0; i < points->len; i++) {
        add_point(timebase, &g_array_index(points, ucsprof_sync_point_t, i));
    }
    if (timebase->segments->len < 2) {
        timebase_clear(timebase);
    } else {
        finalize_segments(timebase);
    }
}

void timebase_clear(timebase_t *timebase)
{
    g_clear_pointer(&timebase->segments, g_array_unref);
    *timebase = (timebase_t){};
}

void timebase_shift(timebase_t *timebase, uint64_t offset)
{
    for (guint i = 0; timebase_is_valid(timebase) && i < timebase->segments->len; i++) {
        get_segment(timebase, i)->time += MIN(offset, TIME_LIMIT);
    }
}

static void append_shifted(GArray *segments, clock_segment_t segment, int64_t offset)
{
    segment.time = offset < 0 ? subtract_saturating(segment.time, (uint64_t)-offset)
                              : MIN(segment.time + (uint64_t)offset, TIME_LIMIT);
    g_array_append_val(segments, segment);
}

GArray *timebase_create_stepped_segments(const timebase_t *timebase, const GArray *steps)
{
    GArray *segments = g_array_new(FALSE, FALSE, sizeof(clock_segment_t));
    int64_t offset = 0;
    guint next = 0;

    for (guint i = 0; i < timebase->segments->len; i++) {
        const clock_segment_t *whole = get_segment(timebase, i);
        uint64_t end =
            i + 1 < timebase->segments->len ? get_segment(timebase, i + 1)->time : UINT64_MAX;
        clock_segment_t rest = *whole;

        for (; next < steps->len && g_array_index(steps, clock_step_t, next).time < end; next++) {
            clock_step_t step = g_array_index(steps, clock_step_t, next);
            /* One ns early, so that rounding cannot put step.time before the split. */
            uint64_t split = scale_ticks(subtract_saturating(step.time, whole->time + 1),
                                         1 / whole->ns_per_tick);

            if (split > rest.ticks - whole->ticks && split < whole->tick_count) {
                rest.tick_count = whole->ticks + split - rest.ticks;
                append_shifted(segments, rest, offset);
                rest = (clock_segment_t){whole->ticks + split, whole->tick_count - split,
                                         whole->time + scale_ticks(split, whole->ns_per_tick),
                                         whole->ns_per_tick};
            }
            offset = step.offset;
        }
        append_shifted(segments, rest, offset);
    }
    return segments;
}

int compare_sync_points(const void *left, const void *right)
{
    const ucsprof_sync_point_t *a = left;
    const ucsprof_sync_point_t *b = right;

    return ORDER(a->ticks, b->ticks) ?: ORDER(a->monotonic, b->monotonic);
}

static bool agrees_with(const timebase_t *timebase, const timebase_t *shared)
{
    for (guint i = 0; i < timebase->segments->len; i++) {
        const clock_segment_t *own = get_segment(timebase, i);
        uint64_t time = timebase_get_time(shared, own->ticks);

        if (MAX(time, own->time) - MIN(time, own->time) > SHARING_TOLERANCE_NS) {
            return false;
        }
    }
    return true;
}

void timebase_share_segments(const GPtrArray *timebases)
{
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(ucsprof_sync_point_t));
    timebase_t shared;

    for (guint i = 0; i < timebases->len; i++) {
        const timebase_t *timebase = timebases->pdata[i];

        for (guint k = 0; k < timebase->segments->len; k++) {
            const clock_segment_t *segment = get_segment(timebase, k);
            ucsprof_sync_point_t point = {.ticks = segment->ticks, .monotonic = segment->time};

            g_array_append_val(points, point);
        }
    }
    g_array_sort(points, compare_sync_points);
    timebase_init(&shared, points);
    timebase_shift(&shared, shared.first.monotonic);
    for (guint i = 0; timebase_is_valid(&shared) && i < timebases->len; i++) {
        timebase_t *timebase = timebases->pdata[i];

        if (agrees_with(timebase, &shared)) {
            g_array_unref(timebase->segments);
            timebase->segments = g_array_ref(shared.segments);
        }
    }
    timebase_clear(&shared);
}

uint64_t timebase_get_time_slow(const timebase_t *timebase, uint64_t ticks, clock_segment_t *cache)
{
    guint low = 0;

    if (!timebase_is_valid(timebase)) {
        return 0;
    }
    for (guint high = timebase->segments->len; high - low > 1;) {
        guint middle = low + (high - low) / 2;

        *(get_segment(timebase, middle)->ticks <= ticks ? &low : &high) = middle;
    }
    *cache = *get_segment(timebase, low);
    cache->tick_count =
        MIN(cache->tick_count, (uint64_t)((double)TIME_LIMIT / 2 / MAX(cache->ns_per_tick, 1)));
    if (ticks < cache->ticks) {
        return subtract_saturating(cache->time,
                                   timebase_get_duration(timebase, cache->ticks - ticks));
    }
    return cache->time + scale_ticks(ticks - cache->ticks, cache->ns_per_tick);
}
