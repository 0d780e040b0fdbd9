/* Removes spikes with a median filter, and then merges adjacent segments, starting from single
 * points, until each remaining boundary is a significant step. */
#include "analysis/level_shifts.h"

#include <math.h>

constexpr double MIN_STANDARD_ERRORS = 6;
/* A jump across 3 points is this many times the noise between adjacent points. That is 4.5 standard
 * deviations of a random walk. */
constexpr double MIN_JUMP = 11;
constexpr double MIN_SPIKE_DEVIATIONS = 3;
/* The expected number of runs of spikes in a series that may pass the median filter. */
constexpr double MAX_SPIKE_RUNS = 0.002;
constexpr size_t MAX_FILTER_RADIUS = 30;
constexpr size_t NOISE_RADIUS = 10;
constexpr size_t MAX_CORRELATION_LAG = 24;
/* For independent normal values, median(|a - b|) is this many standard deviations. */
constexpr double MEDIAN_DIFFERENCE = 0.954;

/* `sums` and `variance` add up its points. */
typedef struct {
    size_t first;
    size_t count;
    level_point_t sums;
    double variance;
    double jump; /* of the filtered values around its first point; 0 if it is within the noise */
} segment_t;

typedef struct {
    const level_point_t *points;
    size_t count;
    double min_step;
    size_t min_length;         /* of a segment without a conclusive point */
    double correlation_length; /* so many points have the information of one independent point */
    double *scratch;           /* for `count` values */
    segment_t *segments;
    size_t segment_count;
} segmenter_t;

/* Reorders `values`. Of an even count it returns the lower median. This is Hoare's selection. */
static double select_median(double *values, size_t count)
{
    ptrdiff_t target = (ptrdiff_t)(count - 1) / 2;

    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        double pivot = values[target];
        ptrdiff_t left = low;
        ptrdiff_t right = high;

        while (left <= right) {
            if (values[left] < pivot) {
                left++;
            } else if (values[right] > pivot) {
                right--;
            } else {
                double swapped = values[left];

                values[left++] = values[right];
                values[right--] = swapped;
            }
        }
        low = right < target ? left : low;
        high = target < left ? right : high;
    }
    return values[target];
}

/* The median over `count` points from `first` of the level_point_t member at `offset`. */
static double get_median(const segmenter_t *segmenter, size_t first, size_t count, size_t offset)
{
    for (size_t i = 0; i < count; i++) {
        segmenter->scratch[i] = G_STRUCT_MEMBER(double, &segmenter->points[first + i], offset);
    }
    return select_median(segmenter->scratch, count);
}

/* The median of the points within `radius` of `index`. At the ends, the window is shifted. */
static double filter_point(const segmenter_t *segmenter, size_t index, size_t radius, size_t offset)
{
    size_t width = MIN(2 * radius + 1, segmenter->count);

    if (segmenter->points[index].is_conclusive) {
        return get_median(segmenter, index, 1, offset);
    }
    return get_median(segmenter, MIN(index - MIN(index, radius), segmenter->count - width), width,
                      offset);
}

/* Estimates the standard deviation of the points from `first` up to `end`, from the differences of
 * points `lag` apart. A few steps do not affect it. */
static double estimate_noise(const segmenter_t *segmenter, size_t first, size_t end, size_t lag)
{
    for (size_t i = first; i + lag < end; i++) {
        segmenter->scratch[i - first] =
            fabs(segmenter->points[i + lag].value - segmenter->points[i].value);
    }
    return select_median(segmenter->scratch, end - first - lag) / MEDIAN_DIFFERENCE;
}

/* Returns the shortest run of points that the series' spikes are unlikely to form by chance. A run
 * of `length` passes the filter if that many of 2 * length - 1 points are spikes. */
static size_t choose_min_length(const segmenter_t *segmenter)
{
    size_t length = segmenter->count < 10 ? 2 : 3;
    size_t spike_counts[2] = {};
    double min_spike =
        fmax(segmenter->min_step,
             MIN_SPIKE_DEVIATIONS * estimate_noise(segmenter, 0, segmenter->count, 1));
    double spike_rate;

    /* The first and last points cover partial seconds, and the start of the program. */
    for (size_t i = 1; i + 1 < segmenter->count; i++) {
        double deviation = segmenter->points[i].value -
                           filter_point(segmenter, i, length - 1, offsetof(level_point_t, value));

        spike_counts[deviation > 0] += fabs(deviation) > min_spike;
    }
    spike_rate = (double)MAX(spike_counts[0], spike_counts[1]) / (double)MAX(segmenter->count, 50);
    for (; length <= MAX_FILTER_RADIUS && length < segmenter->count / 3; length++) {
        double combinations = pow(4, (double)length) / (2 * sqrt(G_PI * (double)length));

        if ((double)segmenter->count * combinations * pow(spike_rate, (double)length) <
            MAX_SPIKE_RUNS) {
            break;
        }
    }
    return length;
}

/* Makes each filtered point a segment. Returns false if their range is too small for any step. */
static bool filter_points(segmenter_t *segmenter)
{
    size_t radius = segmenter->min_length - 1;
    double min = INFINITY;
    double max = -INFINITY;

    for (size_t i = 0; i < segmenter->count; i++) {
        double value = filter_point(segmenter, i, radius, offsetof(level_point_t, value));

        segmenter->segments[i] = (segment_t){i, 1, .sums = {.value = value}};
        min = fmin(min, value);
        max = fmax(max, value);
    }
    for (size_t i = 0; max - min >= segmenter->min_step && i < segmenter->count; i++) {
        level_point_t *sums = &segmenter->segments[i].sums;

        sums->low = filter_point(segmenter, i, radius, offsetof(level_point_t, low));
        sums->high = filter_point(segmenter, i, radius, offsetof(level_point_t, high));
        sums->is_conclusive = segmenter->points[i].is_conclusive;
    }
    segmenter->segment_count = segmenter->count;
    return max - min >= segmenter->min_step;
}

/* Models the noise as autoregressive, so that a load that wanders has no steps. Its variance is
 * that of the whole series, or that around the point if that is higher. */
static void assign_variances(segmenter_t *segmenter)
{
    size_t count = segmenter->count;
    size_t lag = CLAMP(count / 12, 1, MAX_CORRELATION_LAG);
    /* The floor keeps the ratio below defined where most values are in one histogram bucket. */
    double near = fmax(estimate_noise(segmenter, 0, count, 1), segmenter->min_step / 16);
    double far = fmax(estimate_noise(segmenter, 0, count, lag), near);
    double correlation = 1 - near * near / (far * far);

    segmenter->correlation_length = (1 + correlation) / (1 - correlation);
    for (size_t i = 0; i < count; i++) {
        double local = estimate_noise(segmenter, i - MIN(i, NOISE_RADIUS),
                                      MIN(i + NOISE_RADIUS + 1, count), 1);
        double deviation = fmax(far, local);
        double jump = segmenter->segments[MIN(i + 1, count - 1)].sums.value -
                      segmenter->segments[i - MIN(i, 2)].sums.value;

        segmenter->segments[i].variance = deviation * deviation;
        segmenter->segments[i].jump = fabs(jump) >= MIN_JUMP * fmax(near, local) ? jump : 0;
    }
}

/* The variance of the segment's mean. */
static double get_mean_variance(const segmenter_t *segmenter, const segment_t *segment)
{
    double count = (double)segment->count;

    return segment->variance / count / fmax(count / segmenter->correlation_length, 1);
}

static bool is_long_enough(const segmenter_t *segmenter, const segment_t *segment)
{
    return segment->count >= segmenter->min_length || segment->sums.is_conclusive;
}

/* A load that wanders does so gradually, so a sudden `step` needs no further evidence. */
static bool is_significant(const segmenter_t *segmenter, const segment_t *left, double step)
{
    const segment_t *right = left + 1;
    double variance = get_mean_variance(segmenter, left) + get_mean_variance(segmenter, right);

    return step * right->jump > 0 || fabs(step) >= MIN_STANDARD_ERRORS * sqrt(variance);
}

/* The increase of the squared error if segment `index` is merged with the next. It is infinite if
 * there is no next one, or if a significant step lies between them. */
static double get_merge_cost(const segmenter_t *segmenter, size_t index)
{
    const segment_t *left = &segmenter->segments[index];
    const segment_t *right = left + 1;
    double left_count;
    double right_count;
    double step;
    bool is_separated;

    if (index + 1 >= segmenter->segment_count) {
        return INFINITY;
    }
    left_count = (double)left->count;
    right_count = (double)right->count;
    step = right->sums.value / right_count - left->sums.value / left_count;
    is_separated = right->sums.low / right_count > left->sums.high / left_count ||
                   left->sums.low / left_count > right->sums.high / right_count;
    if (is_separated && fabs(step) >= segmenter->min_step && is_long_enough(segmenter, left) &&
        is_long_enough(segmenter, right) && is_significant(segmenter, left, step)) {
        return INFINITY;
    }
    return step * step / (1 / left_count + 1 / right_count);
}

static segment_t merge_pair(segment_t left, const segment_t *right)
{
    left.count += right->count;
    left.sums.value += right->sums.value;
    left.sums.low += right->sums.low;
    left.sums.high += right->sums.high;
    left.sums.is_conclusive |= right->sums.is_conclusive;
    left.variance += right->variance;
    return left;
}

/* Merges each pair whose cost is a local minimum. Returns false if there was none. */
static bool merge_nearest_pairs(segmenter_t *segmenter)
{
    double *costs = segmenter->scratch;
    size_t count = segmenter->segment_count;
    size_t merged_count = 0;

    for (size_t i = 0; i < count; i++) {
        costs[i] = get_merge_cost(segmenter, i);
    }
    for (size_t i = 0; i < count; i++) {
        segment_t segment = segmenter->segments[i];

        if (isfinite(costs[i]) && costs[i] <= costs[i + 1] &&
            (i == 0 || costs[i] <= costs[i - 1])) {
            segment = merge_pair(segment, &segmenter->segments[++i]);
        }
        segmenter->segments[merged_count++] = segment;
    }
    segmenter->segment_count = merged_count;
    return merged_count < count;
}

/* Moves the boundary of two adjacent segments to where the most points lie on their own side of
 * the middle level. Clipping to the two levels bounds the weight of a spike. */
static void refine_boundary(const segmenter_t *segmenter, level_segment_t *left,
                            level_segment_t *right)
{
    double sum = 0;
    double min_sum = INFINITY;

    for (size_t i = left->first; i + 1 < right->end; i++) {
        double position = (segmenter->points[i].value - left->level) / (right->level - left->level);

        sum += CLAMP(position, 0, 1) - 0.5;
        if (sum < min_sum) {
            min_sum = sum;
            left->end = right->first = i + 1;
        }
    }
}

static void update_level(const segmenter_t *segmenter, level_segment_t *segment)
{
    segment->level = get_median(segmenter, segment->first, segment->end - segment->first,
                                offsetof(level_point_t, value));
}

/* The levels are medians, which may be closer than the means that get_merge_cost() compared. */
static GArray *finish_segments(const segmenter_t *segmenter)
{
    g_autoptr(GArray) result = g_array_new(false, false, sizeof(level_segment_t));

    for (size_t i = 0; i < segmenter->segment_count; i++) {
        const segment_t *merged = &segmenter->segments[i];
        level_segment_t segment = {merged->first, .end = merged->first + merged->count};

        update_level(segmenter, &segment);
        while (result->len > 0) {
            level_segment_t *previous = &g_array_index(result, level_segment_t, result->len - 1);

            if (fabs(segment.level - previous->level) >= segmenter->min_step) {
                refine_boundary(segmenter, previous, &segment);
                break;
            }
            segment.first = previous->first;
            update_level(segmenter, &segment);
            g_array_set_size(result, result->len - 1);
        }
        g_array_append_val(result, segment);
    }
    return result->len > 1 ? g_steal_pointer(&result) : nullptr;
}

GArray *find_level_segments(const level_point_t *points, size_t count, double min_step)
{
    g_autofree double *scratch = g_new(double, count);
    g_autofree segment_t *segments = g_new(segment_t, count);
    segmenter_t segmenter = {points, count, min_step, .scratch = scratch, .segments = segments};

    if (count < LEVEL_MIN_POINTS) {
        return nullptr;
    }
    segmenter.min_length = choose_min_length(&segmenter);
    if (!filter_points(&segmenter)) {
        return nullptr;
    }
    assign_variances(&segmenter);
    while (merge_nearest_pairs(&segmenter)) {
    }
    return finish_segments(&segmenter);
}
