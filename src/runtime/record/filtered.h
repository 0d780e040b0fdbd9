/* The fast paths of scopes that are filtered out, but must still call the library.
 *
 * Such a scope gets a placeholder if it holds data or phases, which would otherwise go to the
 * enclosing scope. That is a frame or, once the context has a countdown table, a shadow stack
 * entry. A function that returns false has changed nothing, and the slow path does the work. */
#ifndef UCSPROF_RUNTIME_RECORD_FILTERED_H
#define UCSPROF_RUNTIME_RECORD_FILTERED_H

#include "runtime/record/untimed.h"
#include "runtime/site/sites.h"
#include "runtime/stack/frames.h"
#include "runtime/stack/shadow_stack.h"

/* Returns the flags of `site`, with higher bits set if its state is stale or profiling is paused.
 */
UCSPROF_HOT uint64_t ucsprof_site_get_check_flags(const ucsprof_site_t *site)
{
    return ucsprof_site_get_check(site) & ~(uint64_t)UCSPROF_SITE_MASK;
}

/* True for a placeholder whose end only has to pop it. */
UCSPROF_HOT bool ucsprof_frame_is_plain_placeholder(const ucsprof_frame_t *frame)
{
    return frame->live.flags == UCSPROF_FRAME_PLACEHOLDER && frame->site == nullptr;
}

/* True if the innermost open scope has such a placeholder, so that its data needs no work. */
UCSPROF_HOT bool ucsprof_is_in_placeholder(const ucsprof_thread_context_t *context)
{
    uint32_t entry = ucsprof_shadow_stack_get_top(context);

    return entry == UCSPROF_SHADOW_FRAMED ? ucsprof_frame_is_plain_placeholder(context->stack.top)
                                          : entry == UCSPROF_SHADOW_PLACEHOLDER;
}

UCSPROF_HOT bool ucsprof_try_push_placeholder_frame(ucsprof_stack_t *stack, uintptr_t token_address,
                                                    uintptr_t stack_pointer)
{
    ucsprof_frame_t *top = stack->top;
    ucsprof_frame_t *frame = top->inner;

    if (ucsprof_frame_needs_slow_push(top, stack_pointer, token_address)) {
        return false;
    }
    ucsprof_frame_init(frame, top, token_address, token_address, stack_pointer);
    ucsprof_stack_push_placeholder(stack, frame, nullptr, 0);
    return true;
}

UCSPROF_HOT bool ucsprof_try_push_placeholder_entry(ucsprof_thread_context_t *context,
                                                    uintptr_t token_address,
                                                    uintptr_t stack_pointer)
{
    ucsprof_countdown_table_t *table = context->countdowns.table;
    uintptr_t *tokens = context->stack.placeholder_tokens;
    uint64_t top = table->top;
    uint64_t depth = UCSPROF_SHADOW_DEPTH_ - top;
    uint32_t entry = table->stack[top];
    uintptr_t outer_token;

    if (UNLIKELY(ucsprof_find_slot(context, 0) == nullptr) ||
        UNLIKELY(depth >= UCSPROF_MAX_PLACEHOLDER_ENTRY_DEPTH) ||
        UNLIKELY(token_address - stack_pointer >= UCSPROF_MAX_TOKEN_DISTANCE)) {
        return false;
    }
    outer_token = UNLIKELY(entry == UCSPROF_SHADOW_PLACEHOLDER) ? tokens[depth - 1]
                                                                : context->stack.top->token_address;
    if (UNLIKELY(outer_token < stack_pointer || outer_token == token_address)) {
        return false;
    }
    tokens[depth] = token_address;
    ucsprof_shadow_stack_push(table, top, UCSPROF_SHADOW_PLACEHOLDER);
    return true;
}

/* Begins the scope of `site` if that needs only a plain placeholder. */
UCSPROF_HOT bool ucsprof_try_begin_placeholder(const ucsprof_site_t *site,
                                               const ucsprof_scope_t *token,
                                               uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context;
    bool is_open;

    if (ucsprof_site_get_check_flags(site) !=
            (UCSPROF_STATE_DISABLED | UCSPROF_STATE_NEEDS_PLACEHOLDER) ||
        UNLIKELY((context = ucsprof_cache_find()) == nullptr)) {
        return false;
    }
    ucsprof_context_enter(context, stack_pointer);
    is_open =
        context->countdowns.table == nullptr
            ? ucsprof_try_push_placeholder_frame(&context->stack, (uintptr_t)token, stack_pointer)
            : ucsprof_try_push_placeholder_entry(context, (uintptr_t)token, stack_pointer);
    ucsprof_context_exit(context);
    return LIKELY(is_open);
}

/* Pops the top frame of an entered context without a countdown table, if it is a plain placeholder.
 */
UCSPROF_HOT bool ucsprof_try_pop_placeholder_frame(ucsprof_stack_t *stack)
{
    ucsprof_frame_t *frame = stack->top;

    if (!ucsprof_frame_is_plain_placeholder(frame)) {
        return false;
    }
    ucsprof_stack_pop(stack, frame, frame->children);
    frame->live.flags = 0;
    stack->placeholder_count--;
    return true;
}

UCSPROF_HOT bool ucsprof_try_pop_placeholder_entry(ucsprof_thread_context_t *context,
                                                   uintptr_t token_address)
{
    ucsprof_countdown_table_t *table = context->countdowns.table;
    uint64_t top = table->top;

    if (UNLIKELY(table->stack[top] != UCSPROF_SHADOW_PLACEHOLDER) ||
        UNLIKELY(context->stack.placeholder_tokens[UCSPROF_SHADOW_DEPTH_ - 1 - top] !=
                 token_address)) {
        return false;
    }
    STORE(table->top, top + 1);
    return true;
}

/* Ends the scope of `token` if it is the innermost one, and has a plain placeholder. */
UCSPROF_HOT bool ucsprof_try_end_placeholder(const ucsprof_scope_t *token, uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context = ucsprof_cache_find();
    bool has_ended;

    if (UNLIKELY(context == nullptr)) {
        return false;
    }
    ucsprof_context_enter(context, stack_pointer);
    has_ended = context->countdowns.table != nullptr
                    ? ucsprof_try_pop_placeholder_entry(context, (uintptr_t)token)
                    : context->stack.top->owner == (uintptr_t)token &&
                          ucsprof_try_pop_placeholder_frame(&context->stack);
    ucsprof_context_exit(context);
    return LIKELY(has_ended);
}

/* True if a phase of `site` would neither end a phase nor begin one. */
UCSPROF_HOT bool ucsprof_can_skip_phase(const ucsprof_site_t *site)
{
    uint64_t flags = ucsprof_site_get_check_flags(site);
    const ucsprof_thread_context_t *context =
        (flags & ~UCSPROF_STATE_DISABLED) == 0 ? ucsprof_cache_find() : nullptr;
    uint32_t entry;

    if (context == nullptr || ucsprof_is_in_placeholder(context)) {
        return context != nullptr;
    }
    entry = ucsprof_shadow_stack_get_top(context);
    return flags != 0 &&
           (entry == UCSPROF_SHADOW_FRAMED ? !(context->stack.top->live.flags &
                                               (UCSPROF_FRAME_PHASE | UCSPROF_FRAME_PLACEHOLDER))
                                           : (entry & ~UCSPROF_SITE_MASK) != UCSPROF_SHADOW_PHASE);
}

/* The scope has no children to move in the call tree. Its time is of no use, so the DISCARD record
 * has that of the previous record. */
UCSPROF_HOT bool ucsprof_try_discard_unnamed_frame(ucsprof_thread_context_t *context,
                                                   uintptr_t stack_pointer)
{
    ucsprof_frame_t *frame = context->stack.top;

    if (UNLIKELY(frame->live.flags != UCSPROF_FRAME_UNNAMED) ||
        ucsprof_frame_may_be_stale(frame, stack_pointer, 0) ||
        (context->has_accumulators &&
         UNLIKELY(frame->node->first_child != nullptr || frame->nested_times != nullptr)) ||
        !ucsprof_context_has_space(context, 0)) {
        return false;
    }
    ucsprof_context_put(context, &(ucsprof_record_t){.time = context->live.last,
                                                     .op = UCSPROF_OP_DISCARD,
                                                     .site = frame->live.site});
    ucsprof_stack_pop(&context->stack, frame, frame->children);
    frame->live.flags = 0;
    context->stack.innermost_unnamed = frame->outer_unnamed;
    return true;
}

UCSPROF_HOT bool ucsprof_try_discard_unnamed_entry(ucsprof_countdown_table_t *table)
{
    uint64_t top = table->top;

    if (UNLIKELY((table->stack[top] & ~UCSPROF_SITE_MASK) != UCSPROF_SHADOW_UNNAMED)) {
        return false;
    }
    STORE(table->top, top + 1);
    return true;
}

/* Discards the innermost open scope if it is unnamed, and `end_site` is filtered out. */
UCSPROF_HOT bool ucsprof_try_discard_unnamed(const ucsprof_site_t *end_site,
                                             uintptr_t stack_pointer)
{
    uint64_t flags = ucsprof_site_get_check_flags(end_site);
    ucsprof_thread_context_t *context;
    bool has_ended;

    if ((flags & ~(UCSPROF_STATE_NEEDS_PLACEHOLDER | UCSPROF_STATE_OBSERVED)) !=
            UCSPROF_STATE_DISABLED ||
        UNLIKELY((context = ucsprof_cache_find()) == nullptr)) {
        return false;
    }
    ucsprof_context_enter(context, stack_pointer);
    has_ended =
        context->countdowns.table != nullptr
            ? ucsprof_try_discard_unnamed_entry(context->countdowns.table)
            : !context->is_sampled && ucsprof_try_discard_unnamed_frame(context, stack_pointer);
    ucsprof_context_exit(context);
    return LIKELY(has_ended);
}

#endif
