/* PROFILE_CLOCK=fast: decides which calls of a site are timed, and weights them. Every function
 * needs the context entered, and its shadow stack synchronized. */
#ifndef UCSPROF_RUNTIME_STACK_SAMPLER_H
#define UCSPROF_RUNTIME_STACK_SAMPLER_H

#include "runtime/buffers/thread_context.h"
#include "runtime/stack/estimator.h"
#include "runtime/stack/sample_interval.h"

#pragma GCC visibility push(hidden)

/* One for each site and thread context. */
typedef struct ucsprof_sampler {
    ucsprof_live_sampler_t live;
    /* What live.count_ref, live.total_ref and live.node_ref refer to. */
    ucsprof_accumulator_t *counted;
    ucsprof_accumulator_t *estimated;
    ucsprof_node_t *node;

    ucsprof_estimator_t estimator;
    uint64_t call_count;
    uint64_t sample_time;
    /* See ucsprof_stack_pop_stale_untimed(). */
    uintptr_t outermost_token;
    uint32_t outermost_depth;
    bool is_recursive;
    double interval;           /* the mean; 0 while the site is cold */
    uint32_t weight;           /* of the latest sample */
    uint32_t short_call_count; /* while the interval is 1 */
    uint64_t recursive_count;  /* the untimed calls that its recursive samples stand for */
    bool is_always_timed;      /* an untimed scope of it was abandoned, or a trigger watches it */
    bool may_end_elsewhere;    /* it starts requests or spans, which another thread may end */
    bool is_for_log_only;      /* its site submits spans, whose totals need no estimate */
} ucsprof_sampler_t;

/* What one call adds to a total. */
typedef struct {
    uint64_t ticks;
    bool is_long; /* its duration is known, and stands for no other call */
} ucsprof_sample_result_t;

/* Makes the timed `frame`, which has just been pushed, exclude the library's own time. */
static inline void ucsprof_sampler_start_timing(ucsprof_thread_context_t *context,
                                                ucsprof_frame_t *frame)
{
    context->sampling.library_time.return_time = &frame->return_time;
    if (frame->weight > 1) {
        ucsprof_library_time_open(&context->sampling.library_time, &frame->library_baseline);
    }
}

/* Returns the end time of the top scope, given the clock `reading` at the entry to the library. It
 * is earlier by the time that the library took to return from the scope's begin. */
uint64_t ucsprof_sampler_get_end_time(const ucsprof_thread_context_t *context, uint64_t reading);

/* Returns the part of `duration` that timed calls inside `frame` have spent in the library. Totals
 * keep it, as the wall time does. Percentiles do not, since few calls contain any. */
static inline uint64_t ucsprof_sampler_stop_timing(ucsprof_thread_context_t *context,
                                                   const ucsprof_frame_t *frame, uint64_t duration)
{
    uint64_t ticks = frame->weight > 1 ? ucsprof_library_time_close(&context->sampling.library_time,
                                                                    frame->library_baseline)
                                       : 0;

    return ticks < duration ? ticks : 0;
}

/* Finds or creates the sampler of `site`. Returns nullptr with an exact clock, or without space. */
ucsprof_sampler_t *ucsprof_sampler_get(ucsprof_thread_context_t *context, uint32_t site);

/* Returns the existing sampler of `site`, or nullptr. */
ucsprof_sampler_t *ucsprof_sampler_find(const ucsprof_thread_context_t *context, uint32_t site);

/* Takes one call. Returns 0 if it is untimed, and then the countdown has counted it for `counted`,
 * which may be nullptr. Otherwise returns its weight, and starts the next countdown. With a
 * `sampler` of nullptr, the weight is 1. */
uint32_t ucsprof_sampler_take_call(ucsprof_thread_context_t *context, ucsprof_sampler_t *sampler,
                                   ucsprof_accumulator_t *counted);

/* The same for the start of a request or a span. */
uint32_t ucsprof_sampler_take_start(ucsprof_thread_context_t *context, ucsprof_sampler_t *sampler,
                                    ucsprof_accumulator_t *counted);

/* Lets the next calls of a site that is never sampled on its own count for `counted` inline. */
void ucsprof_sampler_count_inline(ucsprof_thread_context_t *context, ucsprof_sampler_t *sampler,
                                  ucsprof_accumulator_t *counted);

/* The two halves of ucsprof_sampler_take_call(): the decision, and the countdown after a timed
 * call. The second returns true if the next call is untimed. */
uint32_t ucsprof_sampler_count_down(ucsprof_thread_context_t *context, ucsprof_sampler_t *sampler,
                                    ucsprof_accumulator_t *counted);
bool ucsprof_sampler_start_countdown(ucsprof_thread_context_t *context, ucsprof_sampler_t *sampler);

/* Makes `accumulator` and `node` take the estimate for calls after the latest sample. */
void ucsprof_sampler_set_target(ucsprof_sampler_t *sampler, ucsprof_accumulator_t *accumulator,
                                ucsprof_node_t *node);

/* Adds a timed call to the variance of `accumulator`, and returns what it adds to the total.
 * sample.overhead is in clock reads. */
ucsprof_sample_result_t ucsprof_sampler_add_sample(ucsprof_sampler_t *sampler,
                                                   ucsprof_accumulator_t *accumulator,
                                                   ucsprof_sample_t sample);

/* The same for the untimed `frame`, which has UCSPROF_FRAME_TICKED and ends at `now`. */
ucsprof_sample_result_t ucsprof_sampler_add_ticked(const ucsprof_frame_t *frame, uint64_t now,
                                                   bool is_recursive);

/* The countdown of a SCOPE_BEGIN serves all the names that end it, so no sample may meet a rare
 * one. True if the untimed calls of the name with `accumulator` must add to its error for that. */
UCSPROF_HOT bool ucsprof_sampler_is_name_rare(const ucsprof_accumulator_t *accumulator)
{
    return UNLIKELY(accumulator->weight_excess == 0) &&
           (accumulator->count < UCSPROF_COLD_CALL_COUNT || accumulator->variance == 0);
}

/* Adds that error for the untimed, unnamed `frame`, which ends at `now`. */
void ucsprof_sampler_add_unnamed_error(const ucsprof_frame_t *frame, uint64_t now);

/* Returns `factor` times the estimate for one untimed call of `site`, in ticks, or 0. */
uint64_t ucsprof_sampler_scale_mean(const ucsprof_thread_context_t *context, uint32_t site,
                                    unsigned factor);

/* Adds a stage of a request with `weight` to the variance of `stage`, and returns what it adds to
 * the total. Call it before the stage is counted. */
uint64_t ucsprof_sampler_add_stage(ucsprof_accumulator_t *stage, uint64_t ticks, uint32_t weight);

/* Returns a copy of `accumulator` that includes the untimed calls. Any thread may call it, under
 * the lock. */
ucsprof_accumulator_t ucsprof_sampler_complete_copy(const ucsprof_thread_context_t *context,
                                                    const ucsprof_accumulator_t *accumulator);

/* Move the untimed calls of one site, or of all, from the countdowns into the totals. A snapshot
 * reads the totals first and could miss them all, so it must be excluded or skip those totals. */
void ucsprof_sampler_flush(ucsprof_thread_context_t *context, ucsprof_sampler_t *sampler);
void ucsprof_samplers_flush(ucsprof_thread_context_t *context);

/* Discards the sampler's data, so that its site is cold again. */
void ucsprof_sampler_clear(ucsprof_thread_context_t *context, ucsprof_sampler_t *sampler);

/* Sets sampling.is_ticker_late, and keeps the ticker awake. */
void ucsprof_sampling_check_ticker(ucsprof_sampling_t *sampling, uint64_t now);

#pragma GCC visibility pop

#endif
