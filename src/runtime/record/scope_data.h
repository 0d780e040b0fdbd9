/* The steps that attach data to the innermost open scope. See steps.h for `is_fast`. */
#ifndef UCSPROF_RUNTIME_RECORD_SCOPE_DATA_H
#define UCSPROF_RUNTIME_RECORD_SCOPE_DATA_H

#include "runtime/record/filtered.h"
#include "runtime/record/steps.h"

/* As ucsprof_try_enter_fast(). Data reads no clock, so any exact one will do. */
UCSPROF_HOT ucsprof_thread_context_t *ucsprof_try_enter_for_data(uint64_t check,
                                                                 uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context =
        LIKELY(ucsprof_check_is_plain(check)) ? ucsprof_cache_find() : nullptr;

    if (UNLIKELY(context == nullptr) || UNLIKELY(context->is_sampled)) {
        return nullptr;
    }
    ucsprof_context_enter(context, stack_pointer);
    return context;
}

/* Data in a scope that is filtered out is discarded. */
UCSPROF_HOT bool ucsprof_discards_data(ucsprof_frame_t *frame)
{
    if (UNLIKELY(frame->live.flags & UCSPROF_FRAME_PLACEHOLDER)) {
        ucsprof_frame_note_data(frame);
        return true;
    }
    return false;
}

/* True if the innermost open scope is known not to be in the log. `context` may be nullptr. */
UCSPROF_HOT bool ucsprof_is_in_unlogged_scope(const ucsprof_thread_context_t *context)
{
    return context != nullptr && (ucsprof_shadow_stack_get_top(context) != UCSPROF_SHADOW_FRAMED ||
                                  ucsprof_frame_is_plain_placeholder(context->stack.top));
}

/* An argument is part of its scope, and has the time of the previous record. */
UCSPROF_HOT bool ucsprof_put_argument(bool is_fast, ucsprof_thread_context_t *context,
                                      const ucsprof_record_t *record)
{
    ucsprof_frame_t *top = context->stack.top;

    if (context->ring.log == nullptr || ucsprof_discards_data(top) ||
        (!is_fast && !ucsprof_frame_is_logged(top))) {
        return true;
    }
    if (!is_fast) {
        ucsprof_ring_write(&context->ring, context->live.last, record);
        return true;
    }
    if (UNLIKELY(!ucsprof_ring_has_space(&context->ring, record->size))) {
        return false;
    }
    ucsprof_ring_append(&context->ring, 0, record);
    return true;
}

#endif
