/* Opens scopes on the slow path. */
#include "runtime/base/warn.h"
#include "runtime/site/sites.h"
#include "runtime/stack/sampler.h"
#include "runtime/stack/stack.h"

/* Returns the frame for the next scope, or nullptr if it is too deep or there is no space. */
static ucsprof_frame_t *get_inner_frame(ucsprof_thread_context_t *context)
{
    static bool has_warned;
    ucsprof_frame_t *top = context->stack.top;
    ucsprof_frame_t *frame = top->inner;

    if (frame != nullptr) {
        return frame;
    }
    if (top->depth == UCSPROF_MAX_DEPTH) {
        UCSPROF_WARN_ONCE(
            has_warned, "scope depth reached the limit of %u; deeper scopes are counted as dropped",
            UCSPROF_MAX_DEPTH);
        return nullptr;
    }
    frame = ucsprof_items_add(&context->items,
                              ucsprof_make_key(UCSPROF_ITEM_FRAME, 0, sizeof(*frame), 0),
                              sizeof(*frame), nullptr);
    if (frame != nullptr) {
        frame->outer = top;
        frame->depth = top->depth + 1;
        RELEASE(top->inner, frame);
    }
    return frame;
}

/* Gives `frame` its node and accumulator, and adds to *flags. Returns false without space. */
static bool attach_frame(ucsprof_thread_context_t *context, ucsprof_frame_t *frame, uint32_t site,
                         uint32_t *flags)
{
    ucsprof_node_t *node = ucsprof_call_tree_get_child(
        &context->tree, frame->outer->node, site, frame->depth - context->stack.placeholder_count);
    ucsprof_accumulator_t *accumulator =
        node ? ucsprof_call_tree_get_accumulator(&context->tree, node, site) : nullptr;

    if (accumulator != nullptr) {
        *flags |= ucsprof_node_is_overflow(node) ? UCSPROF_FRAME_OVERFLOW : 0;
        ucsprof_frame_attach(frame, node, accumulator);
    }
    return accumulator != nullptr;
}

static void set_flags(ucsprof_stack_t *stack, ucsprof_frame_t *frame, uint32_t flags)
{
    frame->live.flags = flags;
    if (flags & UCSPROF_FRAME_UNNAMED) {
        ucsprof_stack_link_unnamed(stack, frame);
    }
}

/* The countdown has counted the call. Like any other frame, this one counts when it ends. */
static void push_untimed(ucsprof_thread_context_t *context, ucsprof_frame_t *frame, uint32_t site,
                         uint32_t flags, uint32_t *shadow_entry)
{
    set_flags(&context->stack, frame, flags | UCSPROF_FRAME_UNTIMED);
    context->stack.untimed_count++;
    ucsprof_stack_push(&context->stack, frame, site, context->live.last);
    if (shadow_entry != nullptr) {
        RELEASE(*shadow_entry, UCSPROF_SHADOW_FRAMED);
    }
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    frame->accumulator->count -= !(flags & UCSPROF_FRAME_UNNAMED);
}

/* Returns the begin time. A block rotation or a periodic task is not part of the scope. */
static uint64_t read_begin_time(ucsprof_thread_context_t *context)
{
    uint64_t now = ucsprof_read_ticks();
    uint64_t progress = context->ring.next_sequence + context->clock.next_maintenance_time;

    now = ucsprof_context_prepare(context, now, 0);
    return progress == context->ring.next_sequence + context->clock.next_maintenance_time
               ? now
               : ucsprof_context_prepare(context, ucsprof_read_ticks(), 0);
}

/* Sets frame->sampler, and frame->weight, which is 0 for an untimed call. */
static void sample_frame(ucsprof_thread_context_t *context, ucsprof_frame_t *frame, uint64_t state,
                         uint32_t flags)
{
    bool may_be_untimed = !(state & UCSPROF_STATE_FLAGS) && frame->depth <= UCSPROF_SHADOW_DEPTH_ &&
                          !(flags & UCSPROF_FRAME_SUPPRESSES_CHILDREN) &&
                          !context->sampling.is_ticker_late;

    frame->sampler =
        may_be_untimed ? ucsprof_sampler_get(context, UCSPROF_STATE_ID(state)) : nullptr;
    frame->weight = ucsprof_sampler_take_call(
        context, frame->sampler, flags & UCSPROF_FRAME_UNNAMED ? nullptr : frame->accumulator);
}

static bool is_suppressed(uint64_t state, uint32_t inherited_flags)
{
    if (inherited_flags & UCSPROF_FRAME_SUPPRESSES_CHILDREN) {
        return !(state & UCSPROF_STATE_FORCED);
    }
    return state & UCSPROF_STATE_DISABLED &&
           !(state & (UCSPROF_STATE_SUPPRESSES_CHILDREN | UCSPROF_STATE_NEEDS_PLACEHOLDER));
}

ucsprof_frame_t *ucsprof_stack_begin(ucsprof_thread_context_t *context,
                                     const ucsprof_begin_t *begin, uint64_t now)
{
    ucsprof_stack_t *stack = &context->stack;
    uint32_t site = UCSPROF_STATE_ID(begin->state);
    uint32_t flags = begin->flags | (stack->top->live.flags & UCSPROF_FRAME_SUPPRESSES_CHILDREN);
    bool is_disabled = begin->state & UCSPROF_STATE_DISABLED;
    ucsprof_frame_t *frame;

    if (is_suppressed(begin->state, flags)) {
        return nullptr;
    }
    if (begin->state & UCSPROF_STATE_SUPPRESSES_CHILDREN) {
        flags |= UCSPROF_FRAME_SUPPRESSES_CHILDREN;
    }
    frame = get_inner_frame(context);
    if (frame == nullptr || (!is_disabled && context->has_accumulators &&
                             !attach_frame(context, frame, site, &flags))) {
        ucsprof_context_count_drop(context);
        return nullptr;
    }
    ucsprof_frame_init(frame, stack->top, begin->owner, begin->token_address, begin->stack_pointer);
    if (is_disabled) {
        ucsprof_stack_push_placeholder(
            stack, frame, begin->state & UCSPROF_STATE_OBSERVED ? begin->site : nullptr, flags);
        return frame;
    }
    if (context->is_sampled) {
        sample_frame(context, frame, begin->state, flags);
        if (frame->weight == 0) {
            frame->owner = begin->token_address ? ucsprof_make_untimed_owner(site) : begin->owner;
            push_untimed(context, frame, site, flags, nullptr);
            return frame;
        }
    }
    set_flags(stack, frame, flags);
    if (now == 0) {
        now = read_begin_time(context);
    } else if (context->ring.log != nullptr) {
        ucsprof_ring_reserve(&context->ring, now, 0);
    }
    ucsprof_context_put(context, &(ucsprof_record_t){.time = now,
                                                     .op = UCSPROF_OP_BEGIN,
                                                     .site = site,
                                                     .param32 = begin->param32,
                                                     .param64 = begin->param64});
    ucsprof_stack_push(stack, frame, site, now);
    if (context->is_sampled) {
        ucsprof_sampler_start_timing(context, frame);
    }
    return frame;
}

static void add_placeholder(ucsprof_stack_t *stack, ucsprof_frame_t *frame, uint32_t *entry)
{
    uintptr_t token_address = stack->placeholder_tokens[stack->top->depth];

    /* Only a local token gets an entry, so it lies just above the stack pointer. */
    ucsprof_frame_init(frame, stack->top, token_address, token_address, token_address - 1);
    ucsprof_stack_push_placeholder(stack, frame, nullptr, 0);
    RELEASE(*entry, UCSPROF_SHADOW_FRAMED);
}

bool ucsprof_stack_add_untimed(ucsprof_thread_context_t *context, uint32_t *entry)
{
    uint32_t site = *entry & UCSPROF_SITE_MASK;
    uint32_t kind = *entry - site;
    uint32_t flags = kind == UCSPROF_SHADOW_PHASE     ? UCSPROF_FRAME_PHASE
                     : kind == UCSPROF_SHADOW_UNNAMED ? UCSPROF_FRAME_UNNAMED
                                                      : 0;
    uintptr_t owner = kind == UCSPROF_SHADOW_SCOPE     ? ucsprof_make_untimed_owner(site)
                      : kind == UCSPROF_SHADOW_ENTERED ? ucsprof_make_entered_owner(site)
                      : kind == UCSPROF_SHADOW_UNNAMED ? UCSPROF_OWNER_UNNAMED
                                                       : 0;
    ucsprof_frame_t *frame = get_inner_frame(context);

    if (frame != nullptr && kind == UCSPROF_SHADOW_PLACEHOLDER) {
        add_placeholder(&context->stack, frame, entry);
        return true;
    }
    if (frame == nullptr || !attach_frame(context, frame, site, &flags)) {
        return false;
    }
    ucsprof_frame_init(frame, context->stack.top, owner, 0, 0);
    frame->sampler = ucsprof_sampler_find(context, site);
    frame->weight = 0;
    push_untimed(context, frame, site, flags, entry);
    return true;
}

bool ucsprof_stack_restore_frame(ucsprof_thread_context_t *context, const ucsprof_frame_t *copy)
{
    ucsprof_stack_t *stack = &context->stack;
    ucsprof_frame_t *frame = get_inner_frame(context);
    uint32_t flags = copy->live.flags & ~(uint32_t)UCSPROF_FRAME_OVERFLOW;
    uint32_t site = copy->live.site;

    if (frame == nullptr) {
        return false;
    }
    *frame = *copy;
    frame->live.site = 0;
    frame->outer = stack->top;
    frame->inner = nullptr;
    frame->depth = stack->top->depth + 1;
    frame->node = stack->top->node;
    frame->sampler = copy->sampler && site != 0 ? ucsprof_sampler_get(context, site) : nullptr;
    if (flags & UCSPROF_FRAME_PLACEHOLDER) {
        stack->placeholder_count++;
    } else if (!context->has_accumulators || attach_frame(context, frame, site, &flags)) {
        set_flags(stack, frame, flags);
    } else {
        return false;
    }
    stack->untimed_count += (flags & UCSPROF_FRAME_UNTIMED) != 0;
    ucsprof_stack_push(stack, frame, site, copy->live.begin);
    return true;
}
