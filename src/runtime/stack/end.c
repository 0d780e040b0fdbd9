/* Closes scopes on the slow path. */
#include "runtime/site/registry.h"
#include "runtime/site/sites.h"
#include "runtime/stack/interval.h"
#include "runtime/stack/sampler.h"
#include "runtime/stack/stack.h"
#include "runtime/stack/token.h"
#include "runtime/stack/unnamed.h"
#include "runtime/state/trigger.h"

#include <sys/param.h>

/* What remains of the library's time in a timed scope, after ucsprof_sampler_get_end_time(). */
constexpr double TIMED_SCOPE_READS = 0.25;

/* What a call that has ended adds to the totals. */
typedef struct {
    uint64_t time;
    uint64_t node_count;
    uint64_t histogram_count; /* 0 if its duration is unknown */
} contribution_t;

static void pop_frame(ucsprof_stack_t *stack, uint64_t time)
{
    ucsprof_frame_t *frame = stack->top;
    uint32_t flags = frame->live.flags;

    ucsprof_stack_pop(stack, frame, time);
    frame->live.flags = 0;
    stack->placeholder_count -= (flags & UCSPROF_FRAME_PLACEHOLDER) != 0;
    stack->untimed_count -= (flags & UCSPROF_FRAME_UNTIMED) != 0;
    if (flags & UCSPROF_FRAME_UNNAMED && !(flags & UCSPROF_FRAME_PLACEHOLDER)) {
        stack->innermost_unnamed = frame->outer_unnamed;
    }
    /* What was skipped in a phase belongs to its scope. */
    if (flags & UCSPROF_FRAME_PHASE) {
        frame->outer->live.flags += flags & ~(uint32_t)(UCSPROF_FRAME_SKIPPED_ENTER - 1);
        frame->outer->live.flags |= frame->extra.skipped_begins ? UCSPROF_FRAME_HAS_EXTRA : 0;
        frame->outer->extra.skipped_begins += frame->extra.skipped_begins;
    }
    if (flags & (UCSPROF_FRAME_HAS_EXTRA | UCSPROF_FRAME_TICKED)) {
        frame->live.suspended = 0;
        memset(&frame->extra, 0, sizeof(frame->extra));
    }
}

static bool is_recursive(const ucsprof_frame_t *frame)
{
    for (const ucsprof_frame_t *outer = frame->outer; outer != nullptr; outer = outer->outer) {
        if (outer->accumulator == frame->accumulator) {
            return true;
        }
    }
    return false;
}

static contribution_t estimate_contribution(const ucsprof_stack_t *stack, uint64_t now)
{
    const ucsprof_frame_t *frame = stack->top;
    bool is_in_unnamed = frame->live.flags & UCSPROF_FRAME_UNNAMED
                             ? frame->outer_unnamed != nullptr
                             : stack->innermost_unnamed != nullptr;
    ucsprof_sample_result_t estimate = {};

    if (frame->live.flags & UCSPROF_FRAME_UNTIMED) {
        if (frame->live.flags & UCSPROF_FRAME_TICKED && frame->sampler != nullptr) {
            estimate = ucsprof_sampler_add_ticked(frame, now, is_recursive(frame));
        }
        if (frame->live.flags & UCSPROF_FRAME_UNNAMED && frame->sampler != nullptr &&
            ucsprof_sampler_is_name_rare(frame->accumulator)) {
            ucsprof_sampler_add_unnamed_error(frame, now);
        }
        return (contribution_t){estimate.ticks, 0, estimate.is_long};
    }
    estimate = ucsprof_sampler_add_sample(
        frame->sampler, frame->accumulator,
        (ucsprof_sample_t){.duration = (double)(int64_t)(now - frame->live.begin),
                           .weight = frame->weight,
                           .overhead = TIMED_SCOPE_READS,
                           .is_scope = true,
                           .is_unnamed = frame->live.flags & UCSPROF_FRAME_UNNAMED,
                           .is_recursive = is_recursive(frame)});
    /* A node under an unnamed scope is temporary. */
    ucsprof_sampler_set_target(frame->sampler, frame->accumulator,
                               is_in_unnamed ? nullptr : frame->node);
    return (contribution_t){estimate.ticks, frame->weight, estimate.is_long ? 1 : frame->weight};
}

/* An overflow node stands for a subtree: it counts every call, and the time of the outermost. */
static void count_overflow(ucsprof_frame_t *frame, contribution_t contribution)
{
    ucsprof_node_t *node = frame->node;
    ucsprof_node_t unused = {};

    frame->node = &unused;
    ucsprof_frame_count(frame, contribution.time, 0);
    frame->node = node;
    node->count += contribution.node_count;
    if (node != frame->outer->node) {
        node->total += contribution.time;
        node->self += contribution.time;
    }
}

static void add_duration(ucsprof_thread_context_t *context, ucsprof_frame_t *frame,
                         uint64_t duration, uint64_t weight)
{
    ucsprof_accumulator_t *accumulator = frame->accumulator;

    ucsprof_accumulator_add(&context->items, accumulator,
                            duration - ucsprof_sampler_stop_timing(context, frame, duration),
                            weight);
    if (!context->is_sampled) {
        ucsprof_call_tree_update_prefetch(&context->tree, accumulator);
    }
    if (duration >= accumulator->threshold) {
        frame->node->flags |= UCSPROF_NODE_RANKED;
        ucsprof_accumulator_rank(
            &context->items, accumulator,
            &(ucsprof_slowest_call_t){.begin = frame->live.begin - frame->live.suspended,
                                      .duration = duration,
                                      .node = frame->node->ref,
                                      .tid = context->live.tid,
                                      .is_split_estimated = frame->extra.is_split_estimated,
                                      .blocked = frame->extra.blocked,
                                      .preempted = frame->extra.preempted});
    }
}

/* Counts the top frame, which is attached. */
static contribution_t count_call(ucsprof_thread_context_t *context, uint64_t now)
{
    ucsprof_frame_t *frame = context->stack.top;
    uint64_t duration = now - frame->live.begin;
    contribution_t contribution = {duration, 1, 1};

    ucsprof_history_open(&context->history, frame->accumulator);
    if (context->is_sampled && (frame->sampler != nullptr || frame->weight == 0)) {
        contribution = estimate_contribution(&context->stack, now);
    }
    if (frame->live.flags & UCSPROF_FRAME_OVERFLOW) {
        count_overflow(frame, contribution);
    } else {
        ucsprof_frame_count(frame, contribution.time, contribution.node_count);
    }
    ucsprof_node_link(frame->node, frame->outer->node);
    if (frame->live.flags & UCSPROF_FRAME_UNNAMED) {
        ucsprof_unnamed_add_time(&context->stack, &context->items, contribution.time);
    }
    if (contribution.histogram_count > 0) {
        add_duration(context, frame, duration, contribution.histogram_count);
    }
    if (frame->live.flags & UCSPROF_FRAME_HAS_EXTRA) {
        frame->accumulator->suspended += frame->live.suspended * contribution.histogram_count;
        ucsprof_amounts_add(&frame->accumulator->amounts, &frame->extra.amounts);
    }
    return contribution;
}

void ucsprof_stack_end(ucsprof_thread_context_t *context, uint64_t now,
                       const ucsprof_record_t *record)
{
    ucsprof_frame_t *frame = context->stack.top;
    uint32_t flags = frame->live.flags;
    uint32_t site = record->site ? record->site : frame->live.site;
    uint64_t begin = frame->live.begin - frame->live.suspended;
    contribution_t contribution = {now - frame->live.begin, 1, 1};
    bool is_ranked = false;

    if (flags & UCSPROF_FRAME_PLACEHOLDER) {
        if (frame->site != nullptr) {
            ucsprof_site_observe_placeholder(frame->site, flags & UCSPROF_FRAME_HAS_EXTRA);
        }
        pop_frame(&context->stack, frame->children);
        return;
    }
    if (!(flags & UCSPROF_FRAME_UNTIMED)) {
        ucsprof_ring_write(&context->ring, now, record);
    }
    if (context->has_accumulators && flags & UCSPROF_FRAME_UNNAMED &&
        !ucsprof_unnamed_resolve(&context->stack, &context->tree, site)) {
        ucsprof_context_count_drop(context);
    } else if (context->has_accumulators) {
        is_ranked = now - frame->live.begin >= frame->accumulator->threshold;
        contribution = count_call(context, now);
    }
    if (contribution.histogram_count > 0) {
        /* It has no BEGIN record, but a trace of the slowest call needs one. */
        if (flags & UCSPROF_FRAME_UNTIMED) {
            ucsprof_interval_log(context, site, begin, now);
        }
        ucsprof_ring_offer_call(&context->ring, site, begin, now, is_ranked);
        if (context->watch != nullptr) {
            ucsprof_watch_end_call(context, site, now);
        }
        if (ucsprof_config.trigger_count > 0) {
            ucsprof_trigger_check(&ucsprof_trigger, site, now - frame->live.begin);
        }
    }
    pop_frame(&context->stack, contribution.time);
}

void ucsprof_stack_discard(ucsprof_thread_context_t *context, uint64_t now, ucsprof_op_t op)
{
    ucsprof_frame_t *frame = context->stack.top;

    if (!(frame->live.flags & UCSPROF_FRAME_PLACEHOLDER)) {
        if (ucsprof_frame_is_logged(frame)) {
            ucsprof_ring_write(&context->ring, now,
                               &(ucsprof_record_t){.op = op, .site = frame->live.site});
        }
        if (context->is_sampled) {
            ucsprof_sampler_stop_timing(context, frame, 0);
        }
        if (op == UCSPROF_OP_ABANDON) {
            ucsprof_context_count_mismatch(context, frame->live.site);
        }
        if (context->has_accumulators && frame->live.flags & UCSPROF_FRAME_UNNAMED) {
            ucsprof_unnamed_discard(&context->stack, &context->tree);
        } else if (context->has_accumulators) {
            ucsprof_node_link(frame->node, frame->outer->node);
        }
    }
    /* Its self time is unknown, and stays with the enclosing scope. */
    pop_frame(&context->stack, frame->children);
}

/* True for a scope of a fiber or a coroutine, which is suspended and not unwound. */
static bool may_end_later(const ucsprof_thread_context_t *context, const ucsprof_frame_t *frame)
{
    /* AddressSanitizer moves local variables to the heap. */
    bool is_local = ucsprof_frame_has_local_token(frame) || __has_feature(address_sanitizer);

    return ucsprof_site_is_out_of_order(frame->live.site) ||
           (frame->owner == frame->token_address &&
            !(is_local && ucsprof_context_owns_stack(context, frame->stack_pointer)));
}

void ucsprof_stack_displace(ucsprof_thread_context_t *context, uint64_t now)
{
    ucsprof_frame_t *frame = context->stack.top;

    /* Only timed scopes have what it takes to notice the next longjmp() at once. */
    if (context->is_sampled && !(frame->live.flags & UCSPROF_FRAME_PLACEHOLDER) &&
        frame->sampler != nullptr) {
        frame->sampler->is_always_timed = true;
    }
    if (!(frame->live.flags &
          (UCSPROF_FRAME_PLACEHOLDER | UCSPROF_FRAME_PHASE | UCSPROF_FRAME_UNNAMED)) &&
        !ucsprof_frame_was_entered(frame, 0)) {
        ucsprof_registry_count_suspended(frame->live.site, 1);
    }
    ucsprof_stack_discard(context, now,
                          may_end_later(context, frame) ? UCSPROF_OP_DISCARD : UCSPROF_OP_ABANDON);
}

void ucsprof_stack_end_phase(ucsprof_thread_context_t *context, uint64_t now)
{
    if (context->stack.top->live.flags & UCSPROF_FRAME_PHASE) {
        ucsprof_stack_end(context, now, &(ucsprof_record_t){.op = UCSPROF_OP_END});
    }
}

void ucsprof_stack_unwind(ucsprof_thread_context_t *context, const ucsprof_frame_t *frame,
                          uint64_t now)
{
    for (const ucsprof_frame_t *top; (top = context->stack.top) != frame;) {
        if (top->outer == frame && top->live.flags & UCSPROF_FRAME_PHASE) {
            ucsprof_stack_end_phase(context, now);
        } else {
            ucsprof_stack_displace(context, now);
        }
    }
}

void ucsprof_stack_count_unmatched_end(ucsprof_thread_context_t *context, uint32_t site,
                                       uint64_t now)
{
    ucsprof_ring_write(
        &context->ring, now,
        &(ucsprof_record_t){.op = UCSPROF_OP_STRAY, .site = site ? site : UCSPROF_SITE_OTHER});
    ucsprof_context_count_mismatch(context, site);
}

/* Its parent is unknown, so in the call tree it is a child of the root. */
static void count_in_tree(ucsprof_thread_context_t *context, uint32_t site, uint64_t duration)
{
    ucsprof_node_t *node =
        ucsprof_call_tree_get_child(&context->tree, &context->tree.root, site, 1);

    if (node == nullptr) {
        return;
    }
    node->count++;
    node->total += duration;
    node->self += duration;
    ucsprof_node_link(node, &context->tree.root);
    /* An open scope of the site would take it for a recursive call. */
    for (ucsprof_frame_t *frame = context->stack.top; frame->depth > 0; frame = frame->outer) {
        frame->total_before += frame->live.site == site ? duration : 0;
    }
}

void ucsprof_stack_end_out_of_order(ucsprof_thread_context_t *context, ucsprof_scope_t token,
                                    uint64_t now)
{
    uint32_t site = ucsprof_token_get_site(token);
    ucsprof_accumulator_t *accumulator =
        ucsprof_context_get_accumulator(context, ucsprof_make_site_key(site));
    uint64_t start = MIN(LOAD(ucsprof_process.control->start), now);
    uint64_t duration = MIN(ucsprof_token_get_age(token, now), now - start);

    ucsprof_site_set_out_of_order(site);
    /* Until now, displacing a scope of this site may have counted as a mismatch. */
    if (accumulator != nullptr && accumulator->mismatched > 0) {
        accumulator->mismatched--;
        context->live.mismatched--;
    }
    if (!ucsprof_token_is_untimed(token)) {
        ucsprof_interval_log(context, site, now - duration, now);
        ucsprof_interval_add(context, accumulator, site, now - duration, now, 1);
        if (accumulator != nullptr) {
            count_in_tree(context, site, duration);
        }
    } else if (accumulator != nullptr) {
        ucsprof_history_open(&context->history, accumulator);
        accumulator->count++;
    }
    ucsprof_registry_count_suspended(site, -1);
}

void ucsprof_stack_reset(ucsprof_thread_context_t *context, uint64_t time)
{
    ucsprof_unnamed_clear(&context->stack, &context->items);
    for (ucsprof_frame_t *frame = context->stack.top; frame->depth > 0; frame = frame->outer) {
        frame->total_before = frame->children = 0;
        frame->weight = MIN(frame->weight, 1);
        if (frame->live.begin - frame->live.suspended < time) {
            frame->live.begin = time;
            frame->live.suspended = 0;
            frame->extra.blocked = frame->extra.preempted = 0;
            frame->extra.is_split_estimated = false;
        }
    }
}
