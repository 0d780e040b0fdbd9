/* Connects the countdowns, the choice of interval and the estimator. */
#include "runtime/stack/sampler.h"

#include "runtime/base/fp_guard.h"
#include "runtime/buffers/ticker.h"
#include "runtime/stack/preemption.h"
#include "runtime/state/clock.h"

#include <sys/param.h>

/* A ticker that is this late is starved, as by a real-time thread. Contention between cgroups
 * delays it by less, and timing every call then would add to the contention. */
constexpr unsigned MAX_TICK_DELAY_MS = 50;

/* While all calls of a hot site are timed, only one in so many updates its interval, and only one
 * in so many short ones its estimator. Each of the two costs more than the rest of the call. */
constexpr unsigned UPDATE_PERIOD = 31;
constexpr unsigned SHORT_CALLS_PER_MS = 2000;

/* A sample is an outlier if it exceeds the mean by both of these. */
constexpr double OUTLIER_MS = 0.004;
constexpr double OUTLIER_FACTOR = 4;

/* The time constant of the moving averages of gaps, and the count for the unweighted one. */
constexpr double GAP_WINDOW_MS = 1;
constexpr double GAP_WINDOW_COUNT = 64;

static double to_double(uint64_t value)
{
    return (double)(int64_t)value; /* one instruction, unlike the unsigned conversion */
}

static double get_ticks_per_ms(void)
{
    return to_double(LOAD(ucsprof_timebase.ticks_per_ms));
}

static uint64_t make_sampler_key(uint32_t site)
{
    return ucsprof_make_key(UCSPROF_ITEM_SAMPLER, 0, sizeof(ucsprof_sampler_t), site);
}

static uint32_t get_site(const ucsprof_sampler_t *sampler)
{
    return UCSPROF_KEY_OTHER(sampler->live.key);
}

ucsprof_sampler_t *ucsprof_sampler_find(const ucsprof_thread_context_t *context, uint32_t site)
{
    return ucsprof_items_find(&context->items, make_sampler_key(site));
}

ucsprof_sampler_t *ucsprof_sampler_get(ucsprof_thread_context_t *context, uint32_t site)
{
    ucsprof_sampler_t *sampler;

    if (!context->is_sampled) {
        return nullptr;
    }
    sampler = ucsprof_sampler_find(context, site);
    if (sampler == nullptr && ucsprof_items_reserve_slot(&context->items) &&
        (sampler = ucsprof_items_add(&context->items, make_sampler_key(site), sizeof(*sampler),
                                     nullptr)) != nullptr) {
        ucsprof_items_insert(&context->items, sampler);
    }
    return sampler;
}

/* Returns the time that the library took to return from the begin of `frame`, or 0. */
static uint64_t get_return_delay(const ucsprof_frame_t *frame)
{
    uint64_t delay;

    if (frame->live.flags & UCSPROF_FRAME_PHASE && !ucsprof_frame_is_logged(frame)) {
        frame = frame->outer;
    }
    /* After a reset it wraps around. */
    delay = frame->return_time - (frame->live.begin - frame->live.suspended);
    return ucsprof_frame_is_logged(frame) && delay == ucsprof_library_time_limit(delay) ? delay : 0;
}

uint64_t ucsprof_sampler_get_end_time(const ucsprof_thread_context_t *context, uint64_t reading)
{
    uint64_t entry_delay = reading - context->sampling.library_time.entry_time;

    /* A tick or a signal handler has been recorded since the reading, or the context is new. */
    if (reading < context->live.last) {
        return MIN(ucsprof_read_ticks(), context->live.last);
    }
    if (!context->is_sampled) {
        return reading;
    }
    if (context->sampling.library_time.entry_time >= context->live.last &&
        entry_delay == ucsprof_library_time_limit(entry_delay)) {
        reading -= entry_delay;
    }
    return MAX(reading - get_return_delay(context->stack.top), context->live.last);
}

void ucsprof_sampling_check_ticker(ucsprof_sampling_t *sampling, uint64_t now)
{
    sampling->is_ticker_late = (int64_t)(now - LOAD(ucsprof_ticker.time)) >
                               (int64_t)(MAX_TICK_DELAY_MS * LOAD(ucsprof_timebase.ticks_per_ms));
    ucsprof_ticker_keep_awake(&ucsprof_ticker);
}

/* Lets the next `count` calls of the sampler's site be untimed. Returns false without space. */
static bool set_countdown(ucsprof_thread_context_t *context, const ucsprof_sampler_t *sampler,
                          uint32_t count)
{
    ucsprof_countdowns_t *countdowns = &context->countdowns;
    uint32_t site = get_site(sampler);

    if (countdowns->table == nullptr) {
        context->sampling.tick_count = ACQUIRE(ucsprof_ticker.count);
    }
    if (!ucsprof_countdowns_cover(countdowns, &context->items, site, context->stack.top->depth)) {
        return false;
    }
    STORE(countdowns->table->countdowns[site],
          ucsprof_make_countdown(ucsprof_countdowns_get_used(countdowns, site), count));
    return true;
}

static void set_counted(ucsprof_sampler_t *sampler, ucsprof_accumulator_t *counted)
{
    sampler->counted = counted;
    sampler->live.count_ref = counted ? counted->ref : 0;
    ucsprof_history_set_sampler(counted, &sampler->live);
}

/* Returns the mean interval after a sample at `now` that stood for `weight` calls. */
static double choose_interval(ucsprof_sampling_t *sampling, const ucsprof_sampler_t *sampler,
                              uint32_t weight, uint64_t now)
{
    double ms_per_tick = 1 / get_ticks_per_ms();
    double gap = MIN(to_double(now - sampling->sample_time) * ms_per_tick, UCSPROF_CLIP_MS);

    sampling->mean_gap += (gap - sampling->mean_gap) / GAP_WINDOW_COUNT;
    sampling->weighted_gap += (gap - sampling->weighted_gap) * MAX(gap, 0) / GAP_WINDOW_MS;
    sampling->sample_time = now;
    return ucsprof_choose_sample_interval(&(ucsprof_site_history_t){
        .call_count = to_double(sampler->call_count),
        .total = sampler->estimator.total * ms_per_tick,
        .clock_read = ucsprof_cost.read * ms_per_tick,
        .deviation_sum = sampler->estimator.deviation_sum * ms_per_tick * ms_per_tick,
        .tick_variance = sampler->estimator.tick_variance * ms_per_tick * ms_per_tick,
        .interval = MAX(sampler->interval, 1),
        .call_period = to_double(now - sampler->sample_time) * ms_per_tick / weight,
        /* Without durations, only the site's own count can ensure enough samples. */
        .thread_call_count = to_double(sampler->may_end_elsewhere && sampler->estimator.total == 0
                                           ? sampler->call_count
                                           : sampling->call_count),
        .hot_site_count = sampling->hot_site_count,
        .mean_gap = sampling->mean_gap,
        /* A site that has no durations has no total to keep accurate. */
        .weighted_gap = sampler->estimator.total > 0 ? sampling->weighted_gap : 0});
}

bool ucsprof_sampler_start_countdown(ucsprof_thread_context_t *context, ucsprof_sampler_t *sampler)
{
    ucsprof_sampling_t *sampling = &context->sampling;
    ucsprof_fp_guard_t guard;
    uint32_t count;
    uint64_t now;

    if (sampler->call_count < UCSPROF_COLD_CALL_COUNT || sampler->is_always_timed ||
        sampling->slot == nullptr ||
        (sampler->interval == 1 && sampler->call_count % UPDATE_PERIOD != 0)) {
        return false;
    }
    now = ucsprof_read_ticks();
    ucsprof_fp_guard_enter(&guard);
    sampling->hot_site_count += sampler->interval == 0;
    sampler->interval = choose_interval(
        sampling, sampler, sampler->interval == 1 ? UPDATE_PERIOD : MAX(sampler->weight, 1), now);
    sampler->sample_time = now;
    count = ucsprof_draw_sample_interval(sampler->interval, &sampling->random_state) - 1;
    ucsprof_fp_guard_exit(&guard);
    if (count == 0 || !set_countdown(context, sampler, count)) {
        return false;
    }
    ucsprof_sampling_check_ticker(sampling, now);
    return true;
}

uint32_t ucsprof_sampler_take_call(ucsprof_thread_context_t *context, ucsprof_sampler_t *sampler,
                                   ucsprof_accumulator_t *counted)
{
    uint32_t weight;

    if (sampler == nullptr) {
        return 1;
    }
    /* A context switch clears the branch predictor, which slows the next timed call. That is 2% of
     * the samples if the ticker shares the CPU. So it stands only for itself, and leaves the
     * countdown expired. */
    if (context->sampling.was_interrupted && sampler->interval > 1 &&
        !ucsprof_countdowns_has_remaining(&context->countdowns, get_site(sampler))) {
        context->sampling.was_interrupted = false;
        return 1;
    }
    weight = ucsprof_sampler_count_down(context, sampler, counted);
    if (weight != 0) {
        ucsprof_sampler_start_countdown(context, sampler);
    }
    return weight;
}

uint32_t ucsprof_sampler_take_start(ucsprof_thread_context_t *context, ucsprof_sampler_t *sampler,
                                    ucsprof_accumulator_t *counted)
{
    if (sampler != nullptr) {
        sampler->may_end_elsewhere = true;
    }
    return ucsprof_sampler_take_call(context, sampler, counted);
}

uint32_t ucsprof_sampler_count_down(ucsprof_thread_context_t *context, ucsprof_sampler_t *sampler,
                                    ucsprof_accumulator_t *counted)
{
    uint32_t site = get_site(sampler);
    uint64_t *countdown =
        site < context->countdowns.limit ? &context->countdowns.table->countdowns[site] : nullptr;
    uint64_t used = countdown ? ucsprof_countdown_get_used(*countdown) : 0;

    if (countdown != nullptr && ucsprof_countdown_get_remaining(*countdown) > 0) {
        STORE(*countdown, *countdown - 1);
        return 0;
    }
    /* Each inline attempt takes an expired countdown further below 0. */
    if (countdown != nullptr) {
        STORE(*countdown, ucsprof_make_countdown(used, 0));
    }
    set_counted(sampler, counted);
    sampler->weight = (uint32_t)(used - sampler->live.estimated_count) + 1;
    sampler->live.estimated_count = used;
    sampler->call_count += sampler->weight;
    context->sampling.call_count += sampler->weight;
    return sampler->weight;
}

void ucsprof_sampler_count_inline(ucsprof_thread_context_t *context, ucsprof_sampler_t *sampler,
                                  ucsprof_accumulator_t *counted)
{
    if (sampler != nullptr && counted != nullptr && context->sampling.slot != nullptr &&
        ++sampler->call_count >= UCSPROF_COLD_CALL_COUNT) {
        set_counted(sampler, counted);
        if (set_countdown(context, sampler, INT16_MAX)) {
            ucsprof_ticker_keep_awake(&ucsprof_ticker);
        }
    }
}

void ucsprof_sampler_set_target(ucsprof_sampler_t *sampler, ucsprof_accumulator_t *accumulator,
                                ucsprof_node_t *node)
{
    sampler->estimated = accumulator;
    sampler->node = node;
    sampler->live.total_ref = accumulator ? accumulator->ref : 0;
    sampler->live.node_ref = node ? node->ref : 0;
}

/* Not inlined, so that the conversion stays inside the floating-point guard. */
[[gnu::noinline]] static ucsprof_sample_result_t add_estimate(ucsprof_accumulator_t *accumulator,
                                                              ucsprof_estimate_t estimate)
{
    accumulator->variance += estimate.variance;
    return (ucsprof_sample_result_t){(uint64_t)(int64_t)MIN(estimate.time, 0x1p62),
                                     estimate.is_long};
}

ucsprof_sample_result_t ucsprof_sampler_add_sample(ucsprof_sampler_t *sampler,
                                                   ucsprof_accumulator_t *accumulator,
                                                   ucsprof_sample_t sample)
{
    ucsprof_sample_result_t result;
    ucsprof_fp_guard_t guard;

    sample.repeat_count = 1;
    if (sampler->interval == 1 && sample.weight == 1 &&
        sample.duration < to_double(LOAD(ucsprof_timebase.ticks_per_ms) / SHORT_CALLS_PER_MS)) {
        if (++sampler->short_call_count % UPDATE_PERIOD != 0) {
            return (ucsprof_sample_result_t){.ticks = (uint64_t)(int64_t)sample.duration};
        }
        sample.repeat_count = UPDATE_PERIOD;
    }
    ucsprof_fp_guard_enter(&guard);
    sample.may_be_preempted = sample.duration > MAX(OUTLIER_FACTOR * sampler->live.mean,
                                                    OUTLIER_MS * get_ticks_per_ms()) &&
                              sampler->interval != 0 &&
                              to_double(ucsprof_preemption_get_age()) < sample.duration;
    if (sample.is_unnamed) {
        sample.other_share =
            MAX(1 - to_double(accumulator->count + 1) / to_double(MAX(sampler->call_count, 1)), 0);
    }
    sample.clock_read = ucsprof_cost.read;
    sample.overhead *= sample.clock_read;
    result = add_estimate(
        accumulator, ucsprof_estimate_sample(&sampler->estimator, &sample, get_ticks_per_ms()));
    sampler->live.mean = ucsprof_estimator_get_mean(&sampler->estimator);
    sampler->recursive_count += sample.is_recursive ? (uint64_t)(int64_t)sample.weight - 1 : 0;
    if (sampler->recursive_count > 0) {
        sampler->live.recursive_share =
            (float)(to_double(sampler->recursive_count) /
                    to_double(MAX(sampler->live.estimated_count, sampler->recursive_count)));
    }
    ucsprof_fp_guard_exit(&guard);
    return result;
}

ucsprof_sample_result_t ucsprof_sampler_add_ticked(const ucsprof_frame_t *frame, uint64_t now,
                                                   bool is_recursive)
{
    /* A recursive call adds nothing to its site's total, or to the error of that. */
    ucsprof_estimator_t unused_estimator = {};
    ucsprof_accumulator_t unused_accumulator = {};
    ucsprof_sample_result_t result;
    ucsprof_fp_guard_t guard;

    ucsprof_fp_guard_enter(&guard);
    result = add_estimate(
        is_recursive ? &unused_accumulator : frame->accumulator,
        ucsprof_estimate_ticked(
            is_recursive ? &unused_estimator : &frame->sampler->estimator,
            &(ucsprof_ticked_call_t){
                .max_duration = to_double(now - frame->live.begin),
                .time_after_tick = to_double(now - MAX(frame->extra.tick_time, frame->live.begin)),
                .tick_interval = to_double(frame->extra.tick_interval),
                .unobserved_time = to_double(frame->extra.unobserved_time)},
            get_ticks_per_ms()));
    ucsprof_fp_guard_exit(&guard);
    return result;
}

void ucsprof_sampler_add_unnamed_error(const ucsprof_frame_t *frame, uint64_t now)
{
    const ucsprof_sampler_t *sampler = frame->sampler;
    ucsprof_accumulator_t *accumulator = frame->accumulator;
    ucsprof_fp_guard_t guard;
    double max_duration;
    double first_error;

    ucsprof_fp_guard_enter(&guard);
    /* One sample's worth covers the calls after the first UCSPROF_COLD_CALL_COUNT. */
    first_error = accumulator->variance == 0 ? sampler->interval * sampler->live.mean + 1 : 0;
    /* Each call adds its upper bound to the error, and (n + 1)^2 - n^2 = 2n + 1. */
    max_duration = MIN(to_double(now - frame->live.begin), UCSPROF_CLIP_MS * get_ticks_per_ms());
    add_estimate(
        accumulator,
        (ucsprof_estimate_t){
            .variance = first_error * first_error +
                        to_double(2 * MIN(accumulator->count, UCSPROF_COLD_CALL_COUNT) + 1) *
                            max_duration * max_duration});
    ucsprof_fp_guard_exit(&guard);
}

/* Not inlined, so that the conversion stays inside the floating-point guard. */
[[gnu::noinline]] static uint64_t scale_mean(const ucsprof_sampler_t *sampler, unsigned factor)
{
    return (uint64_t)(int64_t)MIN(sampler->live.mean * factor, 0x1p62);
}

uint64_t ucsprof_sampler_scale_mean(const ucsprof_thread_context_t *context, uint32_t site,
                                    unsigned factor)
{
    const ucsprof_sampler_t *sampler = ucsprof_sampler_find(context, site);
    ucsprof_fp_guard_t guard;
    uint64_t ticks;

    if (sampler == nullptr) {
        return 0;
    }
    ucsprof_fp_guard_enter(&guard);
    ticks = scale_mean(sampler, factor);
    ucsprof_fp_guard_exit(&guard);
    return ticks;
}

uint64_t ucsprof_sampler_add_stage(ucsprof_accumulator_t *stage, uint64_t ticks, uint32_t weight)
{
    ucsprof_fp_guard_t guard;
    double untimed;
    double deviation;
    double read_variance;

    ucsprof_fp_guard_enter(&guard);
    /* A timed stage holds one clock read, which the untimed ones do not. */
    untimed = MAX(to_double(ticks) - ucsprof_cost.read, 0);
    deviation = stage->count ? untimed - to_double(stage->total) / to_double(stage->count) : 0;
    /* The overlap of that read is unknown, and its error does not average out: with n calls so far,
     * (n + k)^2 - n^2 = k(2n + k). */
    read_variance = ucsprof_cost.read * ucsprof_cost.read * (weight - 1) *
                    (2 * to_double(stage->count) * (weight - 1) / weight + (weight - 1));
    ticks += add_estimate(stage, (ucsprof_estimate_t){.time = (weight - 1) * untimed,
                                                      .variance = (double)weight * (weight - 1) *
                                                                      (deviation * deviation + 1) +
                                                                  read_variance})
                 .ticks;
    ucsprof_fp_guard_exit(&guard);
    return ticks;
}

/* Copies an item that its thread may be writing. Unlike memcpy(), it reads each word whole. */
[[gnu::no_sanitize("thread")]] static void copy_item(void *destination, const void *source,
                                                     size_t size)
{
    typedef uint64_t __attribute__((may_alias)) word_t;

    for (size_t i = 0; i < size / sizeof(word_t); i++) {
        ((word_t *)destination)[i] = ((const volatile word_t *)source)[i];
    }
}

[[gnu::no_sanitize("thread")]] ucsprof_accumulator_t
ucsprof_sampler_complete_copy(const ucsprof_thread_context_t *context,
                              const ucsprof_accumulator_t *accumulator)
{
    uint32_t site = UCSPROF_KEY_SITE(accumulator->key);
    const ucsprof_sampler_t *sampler =
        site < ACQUIRE(context->countdowns.limit) ? ucsprof_sampler_find(context, site) : nullptr;
    ucsprof_accumulator_t copy;

    copy_item(&copy, accumulator, sizeof(copy));
    if (sampler != nullptr) {
        ucsprof_live_sampler_t live;

        copy_item(&live, &sampler->live, sizeof(live));
        ucsprof_sampler_add_untimed(
            &live, ucsprof_countdown_table_get_call_count(context->countdowns.table, site), 0,
            live.count_ref == copy.ref ? &copy : nullptr,
            live.total_ref == copy.ref ? &copy : nullptr, nullptr);
    }
    return copy;
}

static void clear_countdown(ucsprof_thread_context_t *context, ucsprof_sampler_t *sampler)
{
    if (get_site(sampler) < context->countdowns.limit) {
        STORE(context->countdowns.table->countdowns[get_site(sampler)], 0);
    }
    sampler->live.estimated_count = 0;
}

void ucsprof_sampler_flush(ucsprof_thread_context_t *context, ucsprof_sampler_t *sampler)
{
    uint64_t used = ucsprof_countdowns_get_used(&context->countdowns, get_site(sampler));
    ucsprof_fp_guard_t guard;

    if (used > 0) {
        ucsprof_fp_guard_enter(&guard);
        ucsprof_sampler_add_untimed(&sampler->live, used, context->countdowns.live->uncertainty,
                                    nullptr, sampler->estimated, sampler->node);
        ucsprof_fp_guard_exit(&guard);
    }
    /* A kill between these two steps counts the calls twice, so nothing else lies between them. */
    if (sampler->counted != nullptr) {
        sampler->counted->count += used;
    }
    clear_countdown(context, sampler);
}

void ucsprof_samplers_flush(ucsprof_thread_context_t *context)
{
    ucsprof_item_iterator_t iterator = {context->items.first_block, 0};
    ucsprof_sampler_t *sampler;

    while (context->countdowns.table != nullptr &&
           (sampler = ucsprof_items_next(&iterator)) != nullptr) {
        if (UCSPROF_KEY_KIND(sampler->live.key) == UCSPROF_ITEM_SAMPLER) {
            ucsprof_sampler_flush(context, sampler);
        }
    }
}

void ucsprof_sampler_clear(ucsprof_thread_context_t *context, ucsprof_sampler_t *sampler)
{
    clear_countdown(context, sampler);
    context->sampling.hot_site_count -= sampler->interval != 0;
    sampler->estimator = (ucsprof_estimator_t){};
    sampler->call_count = sampler->recursive_count = 0;
    sampler->live.recursive_share = 0;
    sampler->weight = 1;
    sampler->interval = 0;
}
