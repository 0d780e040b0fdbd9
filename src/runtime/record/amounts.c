/* The volume and the allocations of the open scope. They are exact under every clock. */
#include "runtime/record/scope_data.h"
#include "runtime/record/untimed.h"

/* An unnamed scope holds its amounts until it has an accumulator. */
UCSPROF_HOT void add_to_frame(ucsprof_frame_t *frame, ucsprof_amounts_t amounts)
{
    if (UNLIKELY(frame->live.flags & UCSPROF_FRAME_UNNAMED)) {
        frame->live.flags |= UCSPROF_FRAME_HAS_EXTRA;
        ucsprof_amounts_add(&frame->extra.amounts, &amounts);
    } else if (frame->accumulator != nullptr) {
        ucsprof_amounts_add(&frame->accumulator->amounts, &amounts);
    }
}

/* A phase is part of its scope, so both get the amounts. */
UCSPROF_HOT void add_to_scope(ucsprof_frame_t *frame, ucsprof_amounts_t amounts)
{
    add_to_frame(frame, amounts);
    if (UNLIKELY(frame->live.flags & UCSPROF_FRAME_PHASE) && frame->depth > 1) {
        add_to_frame(frame->outer, amounts);
    }
}

/* Adds to the innermost open scope if that is untimed, has a name and is not a phase. */
UCSPROF_HOT bool try_add_untimed(ucsprof_amounts_t amounts, uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context = ucsprof_cache_find();
    const ucsprof_thread_slot_t *slot = ucsprof_find_slot(context, 0);
    uint32_t entry = slot ? ucsprof_shadow_stack_get_top(context) : UCSPROF_SHADOW_FRAMED;
    ucsprof_accumulator_t *accumulator;

    if (entry >= UCSPROF_SHADOW_PHASE) {
        return false;
    }
    ucsprof_context_enter(context, stack_pointer);
    accumulator =
        ucsprof_items_find(&context->items, ucsprof_make_site_key(entry & UCSPROF_SITE_MASK));
    if (accumulator != nullptr) {
        ucsprof_amounts_add(&accumulator->amounts, &amounts);
        /* Allocations have their own count. */
        if (amounts.allocations == 0) {
            ucsprof_context_count_untimed_call(context);
        }
    }
    return ucsprof_exit_fast(context, accumulator != nullptr);
}

static ucsprof_thread_context_t *acquire_unless_paused(uintptr_t stack_pointer, bool counts_drop)
{
    if (ucsprof_cache_find() != nullptr) {
        return ucsprof_acquire_context(stack_pointer);
    }
    return ucsprof_open() && !ucsprof_is_paused()
               ? ucsprof_acquire_context_slow(stack_pointer, counts_drop)
               : nullptr;
}

UCSPROF_HOT bool put_volume(bool is_fast, ucsprof_thread_context_t *context, uint64_t bytes)
{
    ucsprof_frame_t *top = context->stack.top;

    if (top->depth == 0) {
        return true;
    }
    /* Until a scope is recorded, a volume is no reason for a placeholder. */
    if (UNLIKELY(top->live.flags & UCSPROF_FRAME_PLACEHOLDER)) {
        if (!is_fast && !ucsprof_has_never_opened(UCSPROF_OPEN_SCOPES)) {
            ucsprof_frame_note_data(top);
        }
        return !is_fast || top->site == nullptr;
    }
    if (!ucsprof_put_argument(is_fast, context,
                              &(ucsprof_record_t){.op = UCSPROF_OP_VOLUME, .param64 = bytes})) {
        return false;
    }
    add_to_scope(top, (ucsprof_amounts_t){.volume = bytes});
    return true;
}

[[gnu::noinline]] static void record_volume_slow(uint64_t bytes, uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context = ucsprof_cache_find();

    if ((context == nullptr || !ucsprof_is_in_placeholder(context)) &&
        (context = acquire_unless_paused(stack_pointer, true)) != nullptr) {
        put_volume(false, context, bytes);
        ucsprof_release_context(context);
    }
}

void ucsprof_volume(uint64_t bytes)
{
    ucsprof_thread_context_t *context;

    if (ucsprof_is_paused()) {
        return;
    }
    context = ucsprof_try_enter_for_data(0, UCSPROF_CALLER_STACK());
    if (context ? !ucsprof_exit_fast(context, put_volume(true, context, bytes))
                : !try_add_untimed((ucsprof_amounts_t){.volume = bytes}, UCSPROF_CALLER_STACK())) {
        record_volume_slow(bytes, UCSPROF_CALLER_STACK());
    }
}

/* An allocation is counted and not logged. In a scope that is filtered out, it goes to the
 * enclosing scope, as the time does. Outside any scope, it goes to UCSPROF_SITE_OTHER. */
UCSPROF_HOT bool put_allocation(bool is_fast, ucsprof_thread_context_t *context,
                                ucsprof_amounts_t amounts)
{
    ucsprof_frame_t *frame = context->stack.top;

    if (!context->has_accumulators) {
        return true;
    }
    while (UNLIKELY(frame->live.flags & UCSPROF_FRAME_PLACEHOLDER)) {
        frame = frame->outer;
    }
    if (UNLIKELY(frame->accumulator == nullptr)) {
        if (is_fast) {
            return false;
        }
        frame->accumulator =
            ucsprof_accumulator_get(&context->items, ucsprof_make_site_key(UCSPROF_SITE_OTHER));
    }
    add_to_scope(frame, amounts);
    return true;
}

[[gnu::noinline]] static void record_allocation_slow(uint64_t bytes, uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context = acquire_unless_paused(stack_pointer, false);

    if (context != nullptr) {
        put_allocation(false, context, (ucsprof_amounts_t){.allocations = 1, .allocated = bytes});
        ucsprof_release_context(context);
    }
}

void ucsprof_allocation(uint64_t bytes)
{
    ucsprof_amounts_t amounts = {.allocations = 1, .allocated = bytes};
    ucsprof_thread_context_t *context;

    if (ucsprof_is_paused()) {
        return;
    }
    context = ucsprof_try_enter_for_data(0, UCSPROF_CALLER_STACK());
    if (context ? !ucsprof_exit_fast(context, put_allocation(true, context, amounts))
                : !try_add_untimed(amounts, UCSPROF_CALLER_STACK())) {
        record_allocation_slow(bytes, UCSPROF_CALLER_STACK());
    }
}
