/* Counts intervals that are not on the scope stack. */
#include "runtime/stack/interval.h"

#include "runtime/stack/sampler.h"
#include "runtime/state/trigger.h"

uint32_t ucsprof_stack_get_path_ref(const ucsprof_stack_t *stack)
{
    const ucsprof_frame_t *frame = stack->top;

    for (const ucsprof_frame_t *unnamed = stack->innermost_unnamed; unnamed != nullptr;
         unnamed = unnamed->outer_unnamed) {
        frame = unnamed->outer;
    }
    return frame->node ? frame->node->ref : 0;
}

/* Adds an interval that stands for `weight` to the total and the histogram. */
static void add_to_totals(ucsprof_thread_context_t *context, ucsprof_accumulator_t *accumulator,
                          uint64_t duration, uint32_t weight, bool is_stall)
{
    uint32_t site = UCSPROF_KEY_SITE(accumulator->key);
    /* A span may stop on a thread that has started none. */
    ucsprof_sampler_t *sampler = weight > 1            ? ucsprof_sampler_get(context, site)
                                 : context->is_sampled ? ucsprof_sampler_find(context, site)
                                                       : nullptr;
    uint64_t time = duration;

    if (sampler != nullptr && !sampler->is_for_log_only) {
        time = ucsprof_sampler_add_sample(sampler, accumulator,
                                          (ucsprof_sample_t){.duration = (double)duration,
                                                             .weight = weight,
                                                             .overhead = 1,
                                                             .is_stall = is_stall,
                                                             .is_interval = true})
                   .ticks;
        ucsprof_sampler_set_target(sampler, accumulator, nullptr);
    }
    ucsprof_accumulator_add(&context->items, accumulator, duration, is_stall ? 1 : weight);
    accumulator->total += time;
    accumulator->self += time;
}

/* Adds all but the count. */
static void add_duration(ucsprof_thread_context_t *context, ucsprof_accumulator_t *accumulator,
                         const ucsprof_interval_t *interval)
{
    uint64_t duration = interval->end - interval->begin;

    ucsprof_history_open(&context->history, accumulator);
    if (interval->weight > 0) {
        add_to_totals(context, accumulator, duration, interval->weight, interval->is_stall);
    }
    if (duration >= accumulator->threshold) {
        ucsprof_accumulator_rank(
            &context->items, accumulator,
            &(ucsprof_slowest_call_t){.begin = interval->begin,
                                      .duration = duration,
                                      .node = ucsprof_stack_get_path_ref(&context->stack),
                                      .tid = context->live.tid});
    }
}

void ucsprof_interval_record(ucsprof_thread_context_t *context, ucsprof_accumulator_t *accumulator,
                             uint32_t site, const ucsprof_interval_t *interval)
{
    uint64_t duration = interval->end - interval->begin;
    bool is_ranked = accumulator != nullptr && duration >= accumulator->threshold;

    if (accumulator != nullptr) {
        add_duration(context, accumulator, interval);
        accumulator->count++;
    }
    ucsprof_ring_offer_call(&context->ring, site, interval->begin, interval->end, is_ranked);
    if (ucsprof_config.trigger_count > 0) {
        ucsprof_trigger_check(&ucsprof_trigger, site, duration);
    }
}

void ucsprof_interval_log(ucsprof_thread_context_t *context, uint32_t site, uint64_t begin,
                          uint64_t now)
{
    ucsprof_span_data_t span = {begin, now, 0};

    ucsprof_ring_write(
        &context->ring, now,
        &(ucsprof_record_t){
            .op = UCSPROF_OP_SPAN, .site = site, .bytes = &span, .size = sizeof(span)});
}

/* The marker was counted when it began. */
void ucsprof_lasting_marker_end(ucsprof_thread_context_t *context, uint64_t now)
{
    uint32_t site = context->lasting_marker.site;
    ucsprof_accumulator_t *accumulator =
        site ? ucsprof_context_get_accumulator(context, ucsprof_make_site_key(site)) : nullptr;

    context->lasting_marker.site = 0;
    if (accumulator == nullptr) {
        return;
    }
    if (ucsprof_interval_try_add(accumulator, now - context->lasting_marker.begin)) {
        accumulator->count--;
    } else {
        add_duration(context, accumulator,
                     &(ucsprof_interval_t){context->lasting_marker.begin, now, 1, false});
    }
}
