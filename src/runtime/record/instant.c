/* Samples, markers and frames. */
#include "runtime/record/instant.h"

#include "runtime/record/steps.h"
#include "runtime/record/untimed.h"
#include "runtime/stack/interval.h"

/* --- Samples and markers --- */

UCSPROF_HOT bool is_lasting(const ucsprof_record_t *record)
{
    return record->op == UCSPROF_OP_MARKER && record->param32 == UCS_PROFILE_REACH_LASTING;
}

UCSPROF_HOT bool put_instant(bool is_fast, ucsprof_thread_context_t *context, uint64_t state,
                             ucsprof_record_t record)
{
    ucsprof_accumulator_t *accumulator;

    record.site = UCSPROF_STATE_ID(state);
    if (ucsprof_is_suppressed(context, state)) {
        return true;
    }
    if ((is_fast && is_lasting(&record)) ||
        !ucsprof_step_get_accumulator(is_fast, context, ucsprof_make_site_key(record.site),
                                      &accumulator)) {
        return false;
    }
    /* A lasting marker is a state, so leaving one out would extend the one before it. */
    if (!is_fast && !is_lasting(&record) && accumulator != nullptr &&
        ucsprof_sampler_take_call(context, ucsprof_get_site_sampler(context, state), accumulator) ==
            0) {
        return true;
    }
    /* A count alone needs no time. */
    if (LIKELY(context->ring.log != nullptr) || is_lasting(&record)) {
        if (!ucsprof_step_get_time(is_fast, context, 0, &record.time)) {
            return false;
        }
        ucsprof_context_put(context, &record);
    }
    if (accumulator != nullptr) {
        accumulator->count++;
    }
    if (!is_fast && is_lasting(&record)) {
        ucsprof_lasting_marker_end(context, record.time);
        context->lasting_marker.site = record.site;
        context->lasting_marker.begin = record.time;
    }
    return true;
}

[[gnu::noinline]] static void record_instant_slow(uint64_t check, uint64_t *word,
                                                  ucsprof_site_t *site, uint32_t param32,
                                                  uint64_t param64, uintptr_t stack_pointer)
{
    ucsprof_record_t record = {.op = site->kind, .param32 = param32, .param64 = param64};
    ucsprof_thread_context_t *context;
    uint64_t state;

    if ((is_lasting(&record) ||
         !ucsprof_try_count_untimed(ucsprof_find_slot(ucsprof_cache_find(), check), check)) &&
        (context = ucsprof_acquire_for_site(word, site, stack_pointer, &state)) != nullptr) {
        put_instant(false, context, state, record);
        ucsprof_release_context(context);
    }
}

UCSPROF_HOT void record_instant(ucsprof_op_t op, uint64_t check, uint64_t *word,
                                ucsprof_site_t *site, uint32_t param32, uint64_t param64,
                                uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context = ucsprof_try_enter_fast(check, stack_pointer);
    ucsprof_record_t record = {.op = op, .param32 = param32, .param64 = param64};

    if (context == nullptr ||
        !ucsprof_exit_fast(context, put_instant(true, context, check, record))) {
        record_instant_slow(check, word, site, param32, param64, stack_pointer);
    }
}

void ucsprof_record_sample(uint64_t check, uint64_t *word, ucsprof_site_t *site, uint32_t param32,
                           uint64_t param64)
{
    record_instant(UCSPROF_OP_SAMPLE, check, word, site, param32, param64, UCSPROF_CALLER_STACK());
}

void ucsprof_record_marker(uint64_t check, uint64_t *word, ucsprof_site_t *site, uint32_t param32,
                           uint64_t param64)
{
    record_instant(UCSPROF_OP_MARKER, check, word, site, param32, param64, UCSPROF_CALLER_STACK());
}

/* --- Frames. A record ends one frame and begins the next. They have accumulators in any mode. ---
 */

/* A frame that contains a pause or a change of the filter may have missed its end. */
UCSPROF_HOT bool has_open_frame(const ucsprof_accumulator_t *accumulator)
{
    return LIKELY(accumulator->frame_begin != 0) &&
           accumulator->control_change_count ==
               (uint16_t)LOAD(ucsprof_process.control->control_change_count);
}

UCSPROF_HOT void put_frame(ucsprof_thread_context_t *context, ucsprof_accumulator_t *accumulator,
                           uint32_t site, uint64_t now, bool ends_frame)
{
    ucsprof_context_put(
        context, &(ucsprof_record_t){.time = now,
                                     .op = UCSPROF_OP_FRAME,
                                     .site = site,
                                     .param32 = ends_frame,
                                     .param64 = ends_frame ? now - accumulator->frame_begin : 0});
    accumulator->frame_begin = now;
}

UCSPROF_HOT bool try_record_frame(ucsprof_thread_context_t *context, uint32_t site)
{
    ucsprof_accumulator_t *accumulator =
        ucsprof_items_find(&context->items, ucsprof_make_site_key(site));
    uint64_t *last_bucket;
    uint64_t now;

    if (UNLIKELY(accumulator == nullptr) || UNLIKELY(!has_open_frame(accumulator)) ||
        UNLIKELY((last_bucket = ucsprof_accumulator_find_last_bucket(accumulator)) == nullptr) ||
        !ucsprof_step_get_time(true, context, 0, &now) ||
        !ucsprof_interval_try_add_at(accumulator, last_bucket, now - accumulator->frame_begin)) {
        return false;
    }
    put_frame(context, accumulator, site, now, true);
    return true;
}

/* Under the fast clock a timed frame takes two records. The first, at which the countdown expires,
 * ends one more untimed frame. The second starts the next countdown. */
static void record_frame(ucsprof_thread_context_t *context, ucsprof_accumulator_t *accumulator,
                         uint64_t state, uint64_t reading)
{
    ucsprof_sampler_t *sampler = ucsprof_get_site_sampler(context, state);
    uint32_t site = UCSPROF_STATE_ID(state);
    uint32_t weight = sampler ? MAX(sampler->weight, 1) : 1;
    uint32_t call_count = sampler ? ucsprof_sampler_count_down(context, sampler, accumulator) : 1;
    bool ends_frame = has_open_frame(accumulator);
    uint64_t now;

    if (call_count == 0) {
        return;
    }
    now = ucsprof_context_prepare(
        context, reading >= context->live.last ? reading : ucsprof_read_ticks(), 0);
    if (ends_frame) {
        ucsprof_interval_add(context, accumulator, site, accumulator->frame_begin, now, weight);
    }
    put_frame(context, accumulator, site, now, ends_frame);
    accumulator->control_change_count =
        (uint16_t)LOAD(ucsprof_process.control->control_change_count);
    if (call_count > 1) {
        accumulator->count++;
        sampler->weight++;
        context->sampling.library_time.return_time = &accumulator->frame_begin;
    } else if (sampler != nullptr && ends_frame) {
        sampler->weight = weight;
        if (ucsprof_sampler_start_countdown(context, sampler)) {
            accumulator->frame_begin = 0;
        }
        sampler->weight = 1;
    }
}

[[gnu::noinline]] static void record_frame_slow(uint64_t check, uint64_t *word,
                                                ucsprof_site_t *site, uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context;
    ucsprof_accumulator_t *accumulator;
    uint64_t reading;
    uint64_t state;

    if (ucsprof_try_count_untimed(ucsprof_find_slot(ucsprof_cache_find(), check), check)) {
        return;
    }
    reading = ucsprof_read_ticks();
    context = ucsprof_acquire_for_site(word, site, stack_pointer, &state);
    if (context == nullptr) {
        return;
    }
    accumulator =
        ucsprof_accumulator_get(&context->items, ucsprof_make_site_key(UCSPROF_STATE_ID(state)));
    if (accumulator != nullptr) {
        record_frame(context, accumulator, state, reading);
    } else {
        ucsprof_context_count_drop(context);
    }
    ucsprof_release_context(context);
}

void ucsprof_record_frame(uint64_t check, uint64_t *word, ucsprof_site_t *site, uint32_t, uint64_t)
{
    ucsprof_thread_context_t *context = ucsprof_try_enter_fast(check, UCSPROF_CALLER_STACK());

    if (context == nullptr ||
        !ucsprof_exit_fast(context, try_record_frame(context, (uint32_t)check))) {
        record_frame_slow(check, word, site, UCSPROF_CALLER_STACK());
    }
}
