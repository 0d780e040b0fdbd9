/* Compares the slowest requests with the median ones, stage by stage.
 *
 * Requests are numbered by rank, in ascending order of lifetime. The totals give each stage's time
 * only as a sum over a bucket of the lifetime, so all requests in a bucket count as its average. */
#include "analysis/tail.h"

constexpr double TAIL_FRACTION = 0.01;
constexpr double MEDIAN_FRACTION = 0.1;

/* An outlier holds at least OUTLIER_SHARE of the tail's excess time, and has OUTLIER_RATIO times
 * the lifetime of the tail's middle request. More than MAX_OUTLIERS of them are a recurring cause,
 * unless the first few are OUTLIER_GAP times slower than the next. */
constexpr double OUTLIER_SHARE = 0.15;
constexpr double OUTLIER_RATIO = 10;
constexpr double OUTLIER_GAP = 3;
constexpr uint32_t MAX_OUTLIERS = 4;

/* The leading stage is the culprit if it leads by this many standard errors. Five equally slow
 * requests that agree are just enough. */
constexpr double MIN_Z_SCORE = 2.2;

/* The ranks from `low` up to `high`. They need not be whole numbers. */
typedef struct {
    double low;
    double high;
} rank_range_t;

typedef struct {
    request_row_t *row;
    GArray *bins;         /* of the lifetimes */
    double sample_weight; /* the requests that one timed request stands for */
} tail_context_t;

/* The part of one bucket that lies in a rank_range_t. */
typedef struct {
    guint next_index;
    double next_rank;
    const histogram_bin_t *bin;
    double count;
    double lifetime;
} bin_iterator_t;

static bool next_bin(const tail_context_t *context, rank_range_t range, bin_iterator_t *iterator)
{
    while (iterator->next_index < context->bins->len && iterator->next_rank < range.high) {
        double first_rank = iterator->next_rank;

        iterator->bin = &g_array_index(context->bins, histogram_bin_t, iterator->next_index++);
        iterator->next_rank += (double)iterator->bin->weight;
        iterator->count = fmin(range.high, iterator->next_rank) - fmax(range.low, first_rank);
        if (iterator->count > 0) {
            iterator->lifetime = (double)histogram_get_bucket_value(iterator->bin->bucket);
            return true;
        }
    }
    return false;
}

/* The average time in `stage` of the iterator's requests, or their lifetime if it is nullptr. */
static double get_bin_time(const bin_iterator_t *iterator, const stage_t *stage)
{
    if (stage == nullptr) {
        return iterator->lifetime;
    }
    return (double)histogram_get_weight(&stage->by_lifetime, iterator->bin->bucket) /
           (double)iterator->bin->weight;
}

/* The same for the requests in `range`. */
static double get_average_time(const tail_context_t *context, rank_range_t range,
                               const stage_t *stage)
{
    double sum = 0;

    for (bin_iterator_t iterator = {}; next_bin(context, range, &iterator);) {
        sum += iterator.count * get_bin_time(&iterator, stage);
    }
    return sum / fmax(range.high - range.low, 1);
}

static uint64_t round_time(double time)
{
    return (uint64_t)fmin(round(time), 0x1p63);
}

/* --- Outliers --- */

/* The ranks that the slowest timed request in `range` stands for. */
static rank_range_t get_slowest_ranks(const tail_context_t *context, rank_range_t range)
{
    double count = 0;

    for (bin_iterator_t iterator = {}; next_bin(context, range, &iterator);) {
        count = iterator.count;
    }
    /* A weight is an average, so a bucket with a little more still holds one timed request. */
    count = count < 1.5 * context->sample_weight ? count : round(context->sample_weight);
    return (rank_range_t){range.high - count, range.high};
}

static double get_excess_lifetime(const tail_context_t *context, rank_range_t range)
{
    return (range.high - range.low) *
           (get_average_time(context, range, nullptr) - (double)context->row->median);
}

/* Sets row->outlier_count, and returns `tail` without the outliers. */
static rank_range_t exclude_outliers(const tail_context_t *context, rank_range_t tail)
{
    double middle_rank = floor((tail.low + tail.high - 1) / 2);
    double middle_lifetime =
        get_average_time(context, (rank_range_t){middle_rank, middle_rank + 1}, nullptr);
    double sample_count = (tail.high - tail.low) / context->sample_weight;
    uint32_t limit = (uint32_t)CLAMP(sample_count / 4, 1, MAX_OUTLIERS);
    rank_range_t remaining = tail;
    double previous_lifetime = 0;

    for (uint32_t count = 0; count <= limit && remaining.high > remaining.low; count++) {
        rank_range_t slowest = get_slowest_ranks(context, remaining);
        double lifetime = get_average_time(context, slowest, nullptr);
        bool is_outlier = lifetime > OUTLIER_RATIO * middle_lifetime &&
                          get_excess_lifetime(context, slowest) >=
                              OUTLIER_SHARE * get_excess_lifetime(context, remaining);

        if (!is_outlier || previous_lifetime >= OUTLIER_GAP * lifetime) {
            context->row->outlier_count = count;
            tail = remaining;
        }
        if (!is_outlier) {
            break;
        }
        previous_lifetime = lifetime;
        remaining.high = slowest.low;
    }
    return tail;
}

static void find_outlier_stage(const tail_context_t *context, rank_range_t slowest)
{
    request_row_t *row = context->row;
    uint64_t max_excess = 0;

    for (guint i = 0; i < row->stages->len; i++) {
        stage_t *stage = row->stages->pdata[i];

        stage->outlier = round_time(get_average_time(context, slowest, stage));
        if (subtract_saturating(stage->outlier, stage->median) > max_excess) {
            max_excess = stage->outlier - stage->median;
            row->outlier_stage = stage;
        }
    }
}

/* --- The verdict --- */

/* An upper bound on the standard error of the tail's average time in `stage`, or of its lifetime if
 * that is nullptr. One term is the variance within the tail, where a stage's time is at most the
 * lifetime. The other is the effect of how many samples happened to fall into the tail. */
static uint64_t get_tail_error(const tail_context_t *context, rank_range_t tail,
                               const stage_t *stage)
{
    double count = tail.high - tail.low;
    double average = get_average_time(context, tail, stage);
    double at_threshold = get_average_time(context, (rank_range_t){tail.low, tail.low + 1}, stage);
    double below =
        get_average_time(context, (rank_range_t){fmax(tail.low - count, 0), tail.low}, stage);
    double step = average - fmin(at_threshold, below);
    double second_moment = 0;

    if (context->row->stats.variance == 0) {
        return VALUE_UNKNOWN;
    }
    for (bin_iterator_t iterator = {}; next_bin(context, tail, &iterator);) {
        second_moment +=
            iterator.count / count * iterator.lifetime * get_bin_time(&iterator, stage);
    }
    return get_standard_error(fmax((fmax(second_moment - average * average, 0) + step * step) *
                                       context->sample_weight / count,
                                   1));
}

static double get_stage_excess(const stage_t *stage)
{
    return stage != nullptr ? (double)subtract_saturating(stage->tail, stage->median) : 0;
}

static double get_bin_excess(const bin_iterator_t *iterator, const stage_t *stage)
{
    return stage != nullptr ? fmax(get_bin_time(iterator, stage) - (double)stage->median, 0) : 0;
}

/* A sign-flip test of each request's excess time in the leader minus that in the runner-up. The sum
 * of their squares is bounded by assuming that each request loses all its time in one stage. */
static bool is_lead_significant(const tail_context_t *context, rank_range_t tail)
{
    const request_row_t *row = context->row;
    double lead =
        (tail.high - tail.low) * (get_stage_excess(row->leader) - get_stage_excess(row->runner_up));
    double sum_of_squares = 0;

    for (bin_iterator_t iterator = {}; next_bin(context, tail, &iterator);) {
        double in_both =
            get_bin_excess(&iterator, row->leader) + get_bin_excess(&iterator, row->runner_up);

        sum_of_squares +=
            iterator.count * in_both * fmax(iterator.lifetime - (double)row->median, in_both);
    }
    return lead >= MIN_Z_SCORE * sqrt(sum_of_squares * context->sample_weight);
}

static void rank_stages(request_row_t *row)
{
    double total_excess = 0;

    for (guint i = 0; i < row->stages->len; i++) {
        total_excess += get_stage_excess(row->stages->pdata[i]);
    }
    for (guint i = 0; i < row->stages->len; i++) {
        stage_t *stage = row->stages->pdata[i];

        stage->share = get_stage_excess(stage) / total_excess;
        if (get_stage_excess(stage) > get_stage_excess(row->leader)) {
            row->runner_up = row->leader;
            row->leader = stage;
        } else if (get_stage_excess(stage) > get_stage_excess(row->runner_up)) {
            row->runner_up = stage;
        }
    }
}

void request_row_compute_tail(request_row_t *row)
{
    g_autoptr(GArray) bins = histogram_get_bins(&row->stats.histogram);
    tail_context_t context = {row, bins, 1 + row->stats.unsampled_ratio};
    double count = (double)row->stats.histogram.weight;
    double middle_count = fmax(count * MEDIAN_FRACTION, 1);
    double middle_start = floor((count - middle_count) / 2);
    rank_range_t middle = {middle_start, middle_start + middle_count};
    rank_range_t slowest = {count - ceil(count * TAIL_FRACTION), count};
    rank_range_t tail;

    for (guint i = 0; i < row->stages->len; i++) {
        stage_t *stage = row->stages->pdata[i];

        stage->median = round_time(get_average_time(&context, middle, stage));
        row->median += stage->median;
    }
    tail = exclude_outliers(&context, slowest);
    row->tail_count = round_time(tail.high - tail.low);
    row->tail_error = get_tail_error(&context, tail, nullptr);
    for (guint i = 0; i < row->stages->len; i++) {
        stage_t *stage = row->stages->pdata[i];

        stage->tail = round_time(get_average_time(&context, tail, stage));
        stage->tail_error = get_tail_error(&context, tail, stage);
        stage->outlier = VALUE_UNKNOWN;
        row->tail += stage->tail;
    }
    if (row->outlier_count > 0) {
        find_outlier_stage(&context, get_slowest_ranks(&context, slowest));
    }
    if ((double)row->tail <= (1 + TAIL_MIN_SLOWDOWN) * (double)row->median) {
        row->verdict = TAIL_NOT_SLOWER;
        return;
    }
    rank_stages(row);
    row->culprit =
        row->stages->len == 1 || is_lead_significant(&context, tail) ? row->leader : nullptr;
    row->verdict = row->culprit != nullptr ? TAIL_DECIDED : TAIL_UNDECIDED;
}
