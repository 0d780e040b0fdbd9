/* Spans: intervals that may overlap and end on another thread. A started span has an entry in the
 * in-flight table, and the log gets one record when it stops.
 *
 * Under the fast clock, an untimed span keeps its thread's latest clock reading as its begin. If
 * two ticks fall into it, its stop reads the clock, so that it can be among the slowest. If it also
 * reaches accumulator->stall_duration, it is a stall. Those all count in full, and so a timed one
 * stands for no other span. */
#include "runtime/buffers/ticker.h"
#include "runtime/record/span_steps.h"
#include "runtime/record/untimed.h"
#include "runtime/state/clock.h"

#include <sys/param.h>

/* The words of a ucsprof_span_t. */
enum {
    STATE, /* of its site; 0 if the span records nothing */
    ENTRY, /* the entry's serial, the span's weight, and the entry's index or 0: 16, 16 and 32 bits.
              0 if it is untimed. */
    BEGIN,
    POSITION
};

/* A stall is this many times the site's mean, so the error of its begin time hardly matters. */
constexpr unsigned STALL_FACTOR = 32;

UCSPROF_HOT bool is_untimed(const ucsprof_span_t *span)
{
    return UNLIKELY(span->opaque[ENTRY] == 0);
}

UCSPROF_HOT uint32_t get_weight(const ucsprof_span_t *span)
{
    return (uint16_t)(span->opaque[ENTRY] >> 32);
}

/* A span's entry cannot be evicted, so leaked spans may fill only half of the table. Beyond that a
 * span is timed, but does not show as in flight. */
UCSPROF_HOT bool is_table_half_full(void)
{
    return UNLIKELY(LOAD(ucsprof_inflight_table.block_count) >= UCSPROF_MAX_INFLIGHT_BLOCKS / 2);
}

/* Returns the entry of a timed span, or nullptr if it has none. */
UCSPROF_HOT ucsprof_inflight_entry_t *get_entry(const ucsprof_span_t *span)
{
    uint32_t index = (uint32_t)span->opaque[ENTRY];

    return LIKELY(index != 0) ? ucsprof_inflight_get_entry(&ucsprof_inflight_table, index)
                              : nullptr;
}

/* True if a copy of `span` has been stopped already. `entry` is from get_entry(). */
UCSPROF_HOT bool is_stopped(const ucsprof_span_t *span, const ucsprof_inflight_entry_t *entry)
{
    return UNLIKELY(entry != nullptr && (uint16_t)LOAD(entry->serial) != span->opaque[ENTRY] >> 48);
}

/* False for a span that records nothing, or that started before a fork. */
UCSPROF_HOT bool is_recorded(uint64_t state)
{
    return state != 0 && ucsprof_state_get_generation(state) >= ucsprof_process.first_generation;
}

/* Returns the id that connects a timed span with its arguments in the log: the index of its entry,
 * or else a hash of its site and begin time that is above every index. */
UCSPROF_HOT uint32_t get_span_id(const ucsprof_span_t *span, uint32_t site)
{
    constexpr uint32_t FIRST_HASH = 1U << (31 - UCSPROF_TYPE_BITS);

    return (uint32_t)span->opaque[ENTRY]
               ?: FIRST_HASH + ((uint32_t)span->opaque[BEGIN] + site * 0x9e3779b1U) % FIRST_HASH;
}

UCSPROF_HOT bool start_span(bool is_fast, ucsprof_thread_context_t *context, ucsprof_span_t *span,
                            uint64_t state, uint32_t weight)
{
    ucsprof_inflight_entry_t *entry = nullptr;
    uint64_t now;

    if (is_fast && (UNLIKELY(context->inflight.free_list == nullptr) || is_table_half_full())) {
        return false;
    }
    if (!is_fast && !is_table_half_full() &&
        ucsprof_inflight_open(&ucsprof_inflight_table, UCSPROF_MAX_INFLIGHT_BLOCKS)) {
        entry = ucsprof_inflight_alloc(&ucsprof_inflight_table, &context->inflight);
    }
    now = is_fast ? ucsprof_read_cycles() : ucsprof_read_ticks();
    if (UNLIKELY(now < context->live.last)) {
        if (is_fast) {
            return false;
        }
        now = ucsprof_context_prepare_slow(context, now, 0);
    }
    entry = is_fast ? ucsprof_inflight_pop(&context->inflight) : entry;
    span->opaque[STATE] = state;
    span->opaque[ENTRY] = (uint64_t)weight << 32;
    span->opaque[BEGIN] = now;
    if (is_fast || entry != nullptr) {
        span->opaque[ENTRY] |= (uint64_t)LOAD(entry->serial) << 48 | entry->index;
        STORE(entry->weight, 0);
        ucsprof_inflight_start(entry, context->live.tid,
                               &(ucsprof_record_t){.time = now, .site = UCSPROF_STATE_ID(state)});
    }
    return true;
}

UCSPROF_HOT void start_untimed_span(const ucsprof_thread_context_t *context, ucsprof_span_t *span,
                                    uint64_t state)
{
    span->opaque[STATE] = state;
    span->opaque[ENTRY] = 0;
    span->opaque[BEGIN] = context->live.last;
}

/* After a preemption, the latest clock reading is no longer a close bound. */
UCSPROF_HOT bool try_start_untimed_span(ucsprof_span_t *span, uint64_t state, uint64_t check)
{
    const ucsprof_thread_context_t *context = ucsprof_cache_find();
    ucsprof_thread_slot_t *slot = ucsprof_find_slot(context, check);

    if (slot == nullptr || ucsprof_was_preempted_() ||
        (UNLIKELY(context->sampling.has_submitted_spans) &&
         ucsprof_is_submitting_site(
             ucsprof_items_find(&context->items, ucsprof_make_site_key((uint32_t)check)))) ||
        !ucsprof_try_count_untimed(slot, check)) {
        return false;
    }
    start_untimed_span(context, span, state);
    return true;
}

/* Returns the weight of a span that starts, or 0 if it is untimed. That one counts when it stops.
 */
static uint32_t sample_span(ucsprof_thread_context_t *context, const ucsprof_site_t *site,
                            uint64_t state)
{
    /* Only an entry keeps a reset from freeing the name of an open span. */
    ucsprof_sampler_t *sampler = context->is_sampled && ucsprof_site_is_permanent(site)
                                     ? ucsprof_get_site_sampler(context, state)
                                     : nullptr;
    uint32_t weight;

    if (sampler == nullptr || sampler->is_for_log_only || context->sampling.is_ticker_late) {
        return 1;
    }
    weight = ucsprof_sampler_take_start(context, sampler, nullptr);
    context->sampling.has_untimed_spans |= sampler->interval > 1;
    return weight;
}

[[gnu::noinline]] static void start_span_slow(ucsprof_site_t *site, ucsprof_span_t *span,
                                              uintptr_t stack_pointer)
{
    uint64_t state;
    ucsprof_thread_context_t *context =
        ucsprof_acquire_for_site(nullptr, site, stack_pointer, &state);
    uint32_t weight;

    span->opaque[STATE] = 0;
    if (context == nullptr) {
        return;
    }
    weight = sample_span(context, site, state);
    if (weight == 0) {
        start_untimed_span(context, span, state);
    } else {
        start_span(false, context, span, state, weight);
    }
    if (weight > 1) {
        context->sampling.library_time.return_time = &span->opaque[BEGIN];
        ucsprof_library_time_open_interval(&context->sampling.library_time, span->opaque[ENTRY]);
    }
    ucsprof_release_context(context);
}

void ucsprof_span_start(ucsprof_site_t *site, ucsprof_span_t *span, uint64_t position)
{
    uint64_t state = LOAD(site->state);
    uint64_t check = state ^ ucsprof_get_site_key();
    ucsprof_thread_context_t *context = ucsprof_try_enter_fast(check, UCSPROF_CALLER_STACK());

    span->opaque[POSITION] = position;
    if (context != nullptr ? !ucsprof_exit_fast(context, start_span(true, context, span, state, 1))
                           : !try_start_untimed_span(span, state, check)) {
        start_span_slow(site, span, UCSPROF_CALLER_STACK());
    }
}

static bool is_stall(const ucsprof_accumulator_t *accumulator, uint64_t begin, uint64_t end)
{
    return accumulator != nullptr && accumulator->stall_duration != 0 &&
           end - begin >= accumulator->stall_duration &&
           ucsprof_ticker_has_ticked_twice(&ucsprof_ticker, begin);
}

/* Under the fast clock: returns the interval of `span`, whose stop read the clock at `reading`. */
static ucsprof_interval_t get_sampled_interval(ucsprof_thread_context_t *context,
                                               const ucsprof_span_t *span,
                                               const ucsprof_accumulator_t *accumulator,
                                               uint64_t reading)
{
    ucsprof_interval_t interval = {MIN(span->opaque[BEGIN], reading), reading, get_weight(span),
                                   false};

    if (interval.weight > 1) {
        uint64_t excluded = ucsprof_library_time_close_interval(&context->sampling.library_time,
                                                                span->opaque[ENTRY]);

        interval.end -= excluded < interval.end - interval.begin ? excluded : 0;
    }
    if (interval.weight != 1 && is_stall(accumulator, interval.begin, interval.end)) {
        interval.is_stall = true;
        interval.weight = MAX(interval.weight, 1);
    }
    return interval;
}

/* Counts an untimed span. Returns false if it may be a stall or among the slowest. */
UCSPROF_HOT bool try_count_untimed_span(ucsprof_accumulator_t *accumulator,
                                        const ucsprof_span_t *span, uint64_t volume)
{
    uint64_t begin = span->opaque[BEGIN];

    /* A stall_duration of 0, which is unknown, wraps around. */
    if (UNLIKELY(accumulator == nullptr) ||
        (ucsprof_ticker_has_ticked_twice(&ucsprof_ticker, begin) &&
         ucsprof_read_ticks() - begin >=
             MIN(accumulator->threshold, accumulator->stall_duration - 1))) {
        return false;
    }
    accumulator->count++;
    accumulator->amounts.volume += volume;
    return true;
}

/* `reading` is 0 unless calls are sampled. */
UCSPROF_HOT bool stop_span(bool is_fast, ucsprof_thread_context_t *context,
                           const ucsprof_span_t *span, ucsprof_span_totals_t totals,
                           uint64_t volume, uint64_t reading)
{
    ucsprof_inflight_entry_t *entry = get_entry(span);
    uint32_t span_id = 0;
    uint64_t now;

    if (is_stopped(span, entry)) {
        if (!is_fast) {
            ucsprof_context_count_mismatch(context, totals.site);
        }
        return !is_fast;
    }
    if (UNLIKELY(entry != nullptr ? LOAD(entry->has_arguments) : !is_untimed(span))) {
        span_id = get_span_id(span, totals.site);
    }
    if ((is_fast && ucsprof_inflight_has_surplus(&ucsprof_inflight_table, &context->inflight)) ||
        !ucsprof_step_get_time(is_fast, context, sizeof(ucsprof_span_data_t), &now) ||
        !ucsprof_span_put(
            is_fast, context, totals, now,
            reading != 0
                ? get_sampled_interval(context, span, totals.accumulator, MIN(reading, now))
                : (ucsprof_interval_t){MIN(span->opaque[BEGIN], now), now, 1, false},
            volume, span_id)) {
        return false;
    }
    if (LIKELY(entry != nullptr)) {
        STORE(entry->serial, entry->serial + 1);
        if (is_fast) {
            ucsprof_inflight_push(&context->inflight, entry);
        } else {
            ucsprof_inflight_free(&ucsprof_inflight_table, &context->inflight, entry);
        }
    }
    return true;
}

[[gnu::noinline]] static void stop_span_slow(const ucsprof_span_t *span, uint32_t site,
                                             uint64_t volume, uintptr_t stack_pointer)
{
    uint64_t reading = ucsprof_hot.clock == UCSPROF_CLOCK_SAMPLED ? ucsprof_read_ticks() : 0;
    ucsprof_thread_context_t *context =
        ucsprof_is_open() ? ucsprof_acquire_context(stack_pointer) : nullptr;
    ucsprof_span_totals_t totals;

    if (context == nullptr) {
        return;
    }
    ucsprof_span_find_totals(false, context, site, &totals);
    if (!is_untimed(span) || (totals.accumulator != nullptr &&
                              !try_count_untimed_span(totals.accumulator, span, volume))) {
        stop_span(false, context, span, totals, volume, reading);
    }
    if (get_weight(span) > 1 && totals.accumulator != nullptr &&
        !ucsprof_is_submitting_site(totals.accumulator)) {
        totals.accumulator->stall_duration =
            ucsprof_sampler_scale_mean(context, site, STALL_FACTOR);
    }
    ucsprof_release_context(context);
}

UCSPROF_HOT bool try_stop_span(ucsprof_thread_context_t *context, const ucsprof_span_t *span,
                               uint32_t site, uint64_t volume)
{
    ucsprof_span_totals_t totals;

    if (is_untimed(span)) {
        return try_count_untimed_span(
            ucsprof_items_find(&context->items, ucsprof_make_site_key(site)), span, volume);
    }
    return LIKELY(context->has_fast_path) &&
           ucsprof_span_find_totals(true, context, site, &totals) &&
           stop_span(true, context, span, totals, volume, 0);
}

void ucsprof_span_stop(ucsprof_span_t *span, uint64_t position)
{
    uint64_t state = span->opaque[STATE];
    uint64_t volume = position - MIN(position, span->opaque[POSITION]);
    ucsprof_thread_context_t *context;

    span->opaque[STATE] = 0;
    if (!is_recorded(state)) {
        return;
    }
    context = ucsprof_cache_find();
    if (LIKELY(context != nullptr)) {
        ucsprof_context_enter(context, UCSPROF_CALLER_STACK());
        if (ucsprof_exit_fast(context,
                              try_stop_span(context, span, UCSPROF_STATE_ID(state), volume))) {
            return;
        }
    }
    stop_span_slow(span, UCSPROF_STATE_ID(state), volume, UCSPROF_CALLER_STACK());
}

/* With `bytes`, `param64` is their size. Unlike a scope's argument, this one reads the clock: the
 * reader orders it with the span's record, which another thread may write. */
UCSPROF_HOT void record_argument(const ucsprof_span_t *span, ucsprof_site_t *site,
                                 ucsprof_type_t type, uint64_t param64, const void *bytes,
                                 uintptr_t stack_pointer)
{
    uint32_t size = bytes ? (uint32_t)MIN(param64, UCSPROF_DATA_MAX) : 0;
    ucsprof_thread_context_t *context;
    ucsprof_inflight_entry_t *entry;
    uint64_t state;

    if (!is_recorded(span->opaque[STATE]) || is_untimed(span) || !ucsprof_is_open() ||
        site->kind != UCS_PROFILE_TYPE_ARG || !(ucsprof_config.mode & UCSPROF_MODE_LOG)) {
        return;
    }
    entry = get_entry(span);
    if (is_stopped(span, entry)) {
        return;
    }
    state = ucsprof_site_get_check(site);
    context = ucsprof_try_enter_fast(state, stack_pointer)
                  ?: ucsprof_acquire_for_site(nullptr, site, stack_pointer, &state);
    if (context == nullptr) {
        return;
    }
    if (entry != nullptr) {
        STORE(entry->has_arguments, true);
    }
    ucsprof_context_put(
        context,
        &(ucsprof_record_t){.time = ucsprof_context_prepare(context, ucsprof_read_ticks(), size),
                            .op = UCSPROF_OP_SPAN_ARG,
                            .site = UCSPROF_STATE_ID(state),
                            .param32 = get_span_id(span, UCSPROF_STATE_ID(span->opaque[STATE]))
                                           << UCSPROF_TYPE_BITS |
                                       type,
                            .param64 = param64,
                            .bytes = bytes,
                            .size = size});
    ucsprof_release_context(context);
}

void ucsprof_span_number(const ucsprof_span_t *span, ucsprof_site_t *site, ucsprof_type_t type,
                         uint64_t bits)
{
    if (type == UCSPROF_INT64 || type == UCSPROF_UINT64 || type == UCSPROF_DOUBLE ||
        type == UCSPROF_POINTER) {
        record_argument(span, site, type, bits, nullptr, UCSPROF_CALLER_STACK());
    }
}

void ucsprof_span_array(const ucsprof_span_t *span, ucsprof_site_t *site, ucsprof_type_t type,
                        const void *data, size_t count)
{
    size_t element_size = ucsprof_get_element_size(type);

    if (element_size != 0 && count < SIZE_MAX / sizeof(uint64_t)) {
        record_argument(span, site, type, data ? count * element_size : 0, data ? data : "",
                        UCSPROF_CALLER_STACK());
    }
}
