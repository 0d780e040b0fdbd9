/* Creates frames from shadow stack entries. */
#include "runtime/stack/shadow_stack.h"

#include "runtime/buffers/thread_slots.h"
#include "runtime/buffers/ticker.h"
#include "runtime/stack/preemption.h"
#include "runtime/stack/sampler.h"
#include "runtime/stack/stack.h"
#include "runtime/stack/ticks.h"

#include <sys/param.h>

/* Pops the entries above `framed`, for whose frames there is no space, and takes back what their
 * countdowns have counted. A scope with a token counts at its end, as one that is out of order. */
static void discard_entries(ucsprof_thread_context_t *context, ucsprof_countdown_table_t *table,
                            uint32_t framed)
{
    while (table->top < framed) {
        uint32_t entry = table->stack[table->top];
        const ucsprof_sampler_t *sampler = ucsprof_sampler_find(context, entry & UCSPROF_SITE_MASK);

        if (sampler != nullptr && sampler->counted != nullptr) {
            sampler->counted->count--;
        }
        if (entry >= UCSPROF_SHADOW_ENTERED && entry != UCSPROF_SHADOW_PLACEHOLDER) {
            ucsprof_context_count_drop(context);
        }
        RELEASE(table->top, table->top + 1);
    }
}

static void create_frames(ucsprof_thread_context_t *context, ucsprof_countdown_table_t *table)
{
    uint32_t framed = ucsprof_shadow_stack_find_framed(table);

    /* A signal handler can give a frame to a call that is in the middle of its inline end. */
    while (MIN(context->stack.top->depth, UCSPROF_SHADOW_DEPTH_) > UCSPROF_SHADOW_DEPTH_ - framed) {
        ucsprof_stack_end(context, context->live.last, &(ucsprof_record_t){.op = UCSPROF_OP_END});
    }
    while (framed > table->top && ucsprof_stack_add_untimed(context, &table->stack[framed - 1])) {
        framed--;
    }
    discard_entries(context, table, framed);
}

void ucsprof_shadow_stack_sync(ucsprof_thread_context_t *context)
{
    uint32_t tick_count = ACQUIRE(ucsprof_ticker.count);
    bool was_preempted = ucsprof_preemption_rearm();

    if (context->sampling.slot != nullptr) {
        STORE(context->sampling.slot->limit, 0);
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
    }
    if (context->sampling.library_time.entry_time == 0) {
        ucsprof_library_time_start(&context->sampling.library_time);
    }
    context->sampling.has_untimed_calls |=
        context->stack.untimed_count > 0 ||
        ucsprof_countdowns_was_pushed(context->countdowns.table, context->stack.top->depth);
    create_frames(context, context->countdowns.table);
    if (tick_count != context->sampling.tick_count || was_preempted) {
        ucsprof_ticks_handle(context, tick_count, was_preempted);
    }
}

void ucsprof_shadow_stack_publish(ucsprof_thread_context_t *context)
{
    ucsprof_thread_slot_t *slot = context->sampling.slot;

    if (context->sampling.gap_begin < context->live.last) {
        ucsprof_ticks_end_gap(context);
    }
    ucsprof_countdowns_set_depth(context->countdowns.table, context->stack.top->depth);
    if (slot != nullptr && !context->sampling.is_ticker_late &&
        !(context->stack.top->live.flags & UCSPROF_FRAME_SUPPRESSES_CHILDREN)) {
        ucsprof_slot_set_table(slot, context->countdowns.table);
        slot->envelope = context->messages.envelope;
        RELEASE(slot->limit, context->countdowns.limit);
        /* A tick that came during the record has found the limit at 0 already. */
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        if (LOAD(ucsprof_ticker.count) != context->sampling.tick_count) {
            STORE(slot->limit, 0);
        }
    }
}
