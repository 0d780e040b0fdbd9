/* Marks the frames that contain a tick, and measures the gaps that contain none. */
#include "runtime/stack/ticks.h"

#include "runtime/buffers/thread_slots.h"
#include "runtime/buffers/ticker.h"
#include "runtime/stack/preemption.h"
#include "runtime/stack/sampler.h"

#include <sys/param.h>

/* Every call of 5 ms is found unless the profile reports a delay of the ticker. */
constexpr unsigned MIN_REPORTED_DELAY_US = 5000 - UCSPROF_CLIP_US;

static_assert(UCSPROF_LONG_US >= UCSPROF_MAX_TICK_INTERVAL_US, "a long call contains a tick");

static uint64_t convert_from_us(unsigned microseconds)
{
    return microseconds * LOAD(ucsprof_timebase.ticks_per_ms) / 1000;
}

static void report_delay(uint64_t delay)
{
    uint64_t *max_delay = &ucsprof_process.control->max_tick_delay;

    if (delay >= convert_from_us(MIN_REPORTED_DELAY_US)) {
        for (uint64_t old = LOAD(*max_delay);
             old < delay && !COMPARE_EXCHANGE(*max_delay, &old, delay);) {
        }
    }
}

/* Reports how long the current gap has had no tick by `end`. The latest came at `tick_time`. */
static void report_gap(const ucsprof_sampling_t *sampling, uint64_t tick_time, uint64_t end)
{
    report_delay(end - MIN(MAX(sampling->gap_begin, tick_time), end));
}

/* Adds the part of the current gap, up to `end`, that samples do not stand for. A gap that is
 * reported may be a stop of the whole process, which no other call should take over. */
static void add_slow_time(ucsprof_sampling_t *sampling, uint64_t end)
{
    uint64_t begin = sampling->gap_begin + convert_from_us(UCSPROF_CLIP_US);

    if (end > begin && !sampling->was_suspended) {
        sampling->slow_time += MIN(end - begin, convert_from_us(MIN_REPORTED_DELAY_US));
    }
}

/* A trusted tick stands for the slow time in its interval. */
static void end_interval(ucsprof_sampling_t *sampling, bool is_trusted)
{
    sampling->unobserved_time += is_trusted ? 0 : sampling->slow_time;
    sampling->slow_time = 0;
}

static bool is_ticker_trusted(void)
{
    return LOAD(ucsprof_ticker.untrusted_count) == 0;
}

/* Returns the part of the unobserved time that an observed gap of `length` takes. A longer gap
 * hides more time when it is missed. The parts are large, since a late ticker meets few gaps. */
static uint64_t take_unobserved(ucsprof_sampling_t *sampling, uint64_t length)
{
    uint64_t share = length < 2 * convert_from_us(UCSPROF_LONG_US) ? sampling->unobserved_time / 2
                                                                   : sampling->unobserved_time;

    sampling->unobserved_time -= share;
    return share;
}

/* Marks the untimed frames as having been open at `tick`. */
static void mark_ticked(ucsprof_stack_t *stack, ucsprof_tick_t tick, uint64_t unobserved_time)
{
    ucsprof_frame_t *frame = &stack->root;

    for (uint32_t remaining = stack->untimed_count; remaining > 0;) {
        frame = frame->inner;
        if (frame->live.flags & UCSPROF_FRAME_UNTIMED) {
            remaining--;
            if (!(frame->live.flags & UCSPROF_FRAME_TICKED)) {
                frame->live.flags |= UCSPROF_FRAME_TICKED;
                frame->extra.tick_time = tick.time;
                frame->extra.tick_interval = tick.interval;
                frame->extra.unobserved_time = unobserved_time;
            }
        }
    }
}

/* Returns the first of the `count` ticks since the context's latest record. */
static ucsprof_tick_t find_first_tick(const ucsprof_thread_context_t *context, uint32_t count)
{
    ucsprof_tick_t tick = ucsprof_slot_get_tick(context->sampling.slot);

    /* A slot that is invalid already does not get the tick. */
    if (tick.time <= context->live.last) {
        tick.time = count == 1 ? LOAD(ucsprof_ticker.time) : context->live.last;
        tick.interval = LOAD(ucsprof_ticker.interval);
        tick.is_trusted = is_ticker_trusted();
    }
    return tick;
}

/* Every untimed frame was open at `tick`, since a call that begins after it is seen here first. */
static void apply_tick(ucsprof_thread_context_t *context, ucsprof_tick_t tick, uint64_t now)
{
    ucsprof_sampling_t *sampling = &context->sampling;
    uint64_t length = now - context->live.last;
    uint64_t clip = convert_from_us(UCSPROF_CLIP_US);
    bool is_observed = now >= tick.time + clip;
    /* Many short calls can add up to a gap of this length too. Its share goes to no call. */
    bool takes_share = is_observed || (length >= clip && length < 2 * clip);
    /* Its open scopes are long calls, which count for the whole gap. */
    bool is_counted = is_observed && context->stack.untimed_count > 0 &&
                      length >= convert_from_us(UCSPROF_LONG_US);

    if (sampling->has_untimed_calls) {
        report_gap(sampling, tick.time - tick.interval, tick.time);
        if (!is_counted) {
            add_slow_time(sampling, MIN(now, tick.time + convert_from_us(UCSPROF_LONG_US)));
        }
    }
    end_interval(sampling, tick.is_trusted);
    tick.interval = tick.is_trusted ? tick.interval : 0;
    mark_ticked(&context->stack, tick,
                sampling->has_untimed_calls && takes_share ? take_unobserved(sampling, length) : 0);
}

void ucsprof_ticks_handle(ucsprof_thread_context_t *context, uint32_t tick_count,
                          bool was_preempted)
{
    ucsprof_sampling_t *sampling = &context->sampling;
    uint64_t now = MAX(ucsprof_read_ticks(), context->live.last);
    uint32_t new_tick_count = tick_count - sampling->tick_count;
    bool is_paused = ucsprof_is_paused();

    sampling->has_untimed_calls &= !is_paused;
    if ((was_preempted || !is_paused) &&
        ucsprof_preemption_explains_gap(context->live.last, was_preempted)) {
        /* A long preemption counts as a tick at the start of the gap. */
        mark_ticked(&context->stack,
                    (ucsprof_tick_t){context->live.last, LOAD(ucsprof_timebase.ticks_per_ms), true},
                    0);
        if (new_tick_count > 0) {
            end_interval(sampling, find_first_tick(context, new_tick_count).is_trusted);
        }
        sampling->has_untimed_calls = false;
    } else if (new_tick_count > 0) {
        apply_tick(context, find_first_tick(context, new_tick_count), now);
        sampling->has_untimed_calls = false;
    }
    /* Until the tick is handled, the slot stays invalid and the ticker may sleep. */
    if (is_paused) {
        return;
    }
    if (sampling->has_untimed_spans) {
        report_delay(LOAD(ucsprof_ticker.max_double_interval));
    }
    sampling->tick_count = tick_count;
    sampling->was_interrupted = true;
    /* Later untimed calls take live.last as their begin time. */
    now = ucsprof_context_prepare(context, now, 0);
    if (now != context->live.last) {
        ucsprof_context_put(context, &(ucsprof_record_t){.time = now, .op = UCSPROF_OP_ADVANCE});
    }
    ucsprof_sampling_check_ticker(sampling, now);
}

void ucsprof_ticks_end_gap(ucsprof_thread_context_t *context)
{
    ucsprof_sampling_t *sampling = &context->sampling;

    if (sampling->has_untimed_calls) {
        report_gap(sampling, LOAD(ucsprof_ticker.time), context->live.last);
        add_slow_time(sampling, context->live.last);
    }
    sampling->has_untimed_calls = sampling->was_suspended = false;
    sampling->gap_begin = context->live.last;
}

void ucsprof_ticks_suspend(ucsprof_sampling_t *sampling)
{
    if (sampling->has_untimed_calls && !is_ticker_trusted()) {
        uint64_t now = ucsprof_read_ticks();

        report_gap(sampling, LOAD(ucsprof_ticker.time), now);
        add_slow_time(sampling, now);
        sampling->has_untimed_calls = false;
    }
}

bool ucsprof_ticks_resume(ucsprof_sampling_t *sampling)
{
    uint32_t tick_count = ACQUIRE(ucsprof_ticker.count);
    bool is_trusted = is_ticker_trusted();

    sampling->was_suspended = is_trusted;
    if (!is_trusted) {
        sampling->gap_begin = ucsprof_read_ticks();
    }
    if (!ucsprof_preemption_rearm() && tick_count == sampling->tick_count) {
        return false;
    }
    sampling->tick_count = tick_count;
    end_interval(sampling, is_trusted);
    ucsprof_sampling_check_ticker(sampling, ucsprof_read_ticks());
    return true;
}
