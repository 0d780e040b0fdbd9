/* The steps that push and pop a plain frame, shared by the fast and the slow path. */
#ifndef UCSPROF_RUNTIME_STACK_FRAMES_H
#define UCSPROF_RUNTIME_STACK_FRAMES_H

#include "runtime/buffers/frame.h"

UCSPROF_HOT void ucsprof_frame_attach(ucsprof_frame_t *frame, ucsprof_node_t *node,
                                      ucsprof_accumulator_t *accumulator)
{
    frame->node = node;
    frame->accumulator = accumulator;
    frame->total_before = accumulator->total;
}

/* `token_address` is 0 for a scope that has no token. */
UCSPROF_HOT void ucsprof_frame_init(ucsprof_frame_t *frame, const ucsprof_frame_t *outer,
                                    uintptr_t owner, uintptr_t token_address,
                                    uintptr_t stack_pointer)
{
    frame->children = 0;
    frame->owner = owner;
    frame->token_address = token_address ? token_address : outer->token_address;
    frame->stack_pointer = stack_pointer;
}

UCSPROF_HOT void ucsprof_stack_push(ucsprof_stack_t *stack, ucsprof_frame_t *frame, uint32_t site,
                                    uint64_t time)
{
    frame->live.begin = time;
    stack->top = frame;
    RELEASE(frame->live.site, site);
}

/* `observed_site` is the scope's site if it has UCSPROF_STATE_OBSERVED, or else nullptr. */
UCSPROF_HOT void ucsprof_stack_push_placeholder(ucsprof_stack_t *stack, ucsprof_frame_t *frame,
                                                ucsprof_site_t *observed_site, uint32_t flags)
{
    frame->node = stack->top->node;
    frame->accumulator = nullptr;
    frame->site = observed_site;
    frame->live.flags = flags | UCSPROF_FRAME_PLACEHOLDER;
    stack->placeholder_count++;
    ucsprof_stack_push(stack, frame, 0, 0);
}

/* Notes that the placeholder `frame` has discarded data or a phase, if its site is observed. */
UCSPROF_HOT void ucsprof_frame_note_data(ucsprof_frame_t *frame)
{
    if (UNLIKELY(frame->site != nullptr)) {
        frame->live.flags |= UCSPROF_FRAME_HAS_EXTRA;
    }
}

UCSPROF_HOT void ucsprof_stack_link_unnamed(ucsprof_stack_t *stack, ucsprof_frame_t *frame)
{
    frame->live.flags |= UCSPROF_FRAME_UNNAMED;
    frame->outer_unnamed = stack->innermost_unnamed;
    stack->innermost_unnamed = frame;
}

/* Counts the call of `frame`. `time` is what it adds to the totals, and `weight` to its node's
 * count: its duration and 1, unless calls are sampled. */
UCSPROF_HOT void ucsprof_frame_count(const ucsprof_frame_t *frame, uint64_t time, uint64_t weight)
{
    ucsprof_accumulator_t *accumulator = frame->accumulator;
    ucsprof_node_t *node = frame->node;
    uint64_t self = time - frame->children;

    accumulator->count++;
    accumulator->total = frame->total_before + time;
    accumulator->self += self;
    node->count += weight;
    node->total += time;
    node->self += self;
}

/* `frame` is the top one, and has added `time` to the totals. */
UCSPROF_HOT void ucsprof_stack_pop(ucsprof_stack_t *stack, ucsprof_frame_t *frame, uint64_t time)
{
    ucsprof_frame_t *outer = frame->outer;

    outer->children += time;
    stack->top = outer;
    STORE(frame->live.site, 0);
}

/* True if ucsprof_leave() for `site` ends `frame`. A `site` of 0 matches any entered frame. */
UCSPROF_HOT bool ucsprof_frame_was_entered(const ucsprof_frame_t *frame, uint32_t site)
{
    return site ? frame->owner == ucsprof_make_entered_owner(site) : frame->owner & 1;
}

/* A token that is further above the stack pointer is not taken for a local variable. */
constexpr uintptr_t UCSPROF_MAX_TOKEN_DISTANCE = 1U << 20;

/* True if `frame` has a token that is a local variable. */
static inline bool ucsprof_frame_has_local_token(const ucsprof_frame_t *frame)
{
    return frame->owner == frame->token_address &&
           frame->token_address - frame->stack_pointer < UCSPROF_MAX_TOKEN_DISTANCE;
}

/* True if the token of `top` may have been unwound from the C stack, as by longjmp().
 * `token_address` is that of the scope that is about to begin, or 0. */
UCSPROF_HOT bool ucsprof_frame_may_be_stale(const ucsprof_frame_t *top, uintptr_t stack_pointer,
                                            uintptr_t token_address)
{
    return UNLIKELY(top->token_address < stack_pointer) ||
           UNLIKELY(top->token_address == token_address);
}

/* True if a fast path cannot push top->inner. The arguments are as above. */
UCSPROF_HOT bool ucsprof_frame_needs_slow_push(const ucsprof_frame_t *top, uintptr_t stack_pointer,
                                               uintptr_t token_address)
{
    return UNLIKELY(top->inner == nullptr) ||
           UNLIKELY(top->live.flags & UCSPROF_FRAME_SUPPRESSES_CHILDREN) ||
           ucsprof_frame_may_be_stale(top, stack_pointer, token_address);
}

#endif
