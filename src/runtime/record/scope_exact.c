/* The fast path of scopes under an exact clock. */
#include "runtime/record/exact_steps.h"
#include "runtime/stack/token.h"

/* --- Scopes with a token --- */

UCSPROF_HOT ucsprof_scope_t begin_scope(ucsprof_exact_variant_t variant, uint64_t check,
                                        uint64_t *word, ucsprof_site_t *site,
                                        ucsprof_scope_t *token, uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context = ucsprof_exact_try_enter(check, stack_pointer);
    uint64_t now;

    if (token == nullptr) {
        unreachable();
    }
    if (UNLIKELY(context == nullptr)) {
        return ucsprof_scope_begin_slow(stack_pointer, word, site, token);
    }
    now = ucsprof_exact_read_clock_early(variant);
    /* Without `word` and `site`, the rest fits in the registers that need no saving. */
    if (UNLIKELY(!ucsprof_exact_try_begin(variant, context, (uint32_t)check, (uintptr_t)token,
                                          (uintptr_t)token, stack_pointer, &now))) {
        return ucsprof_scope_resume_begin((uint32_t)check, context, token);
    }
    ucsprof_context_exit(context);
    return ucsprof_make_token((uint32_t)check, now);
}

/* Returns false unless the scope has the top frame. */
UCSPROF_HOT bool end_scope(ucsprof_exact_variant_t variant, ucsprof_scope_t *token,
                           uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context = ucsprof_cache_find();
    ucsprof_frame_t *top = context ? context->stack.top : nullptr;

    if (UNLIKELY(context == nullptr) || UNLIKELY(top->owner != (uintptr_t)token)) {
        return false;
    }
    ucsprof_context_enter(context, stack_pointer);
    ucsprof_exact_end_top_frame(
        variant, context, top,
        LIKELY(top->live.flags == 0) ? ucsprof_exact_read_clock_early(variant) : 0);
    return true;
}

/* --- Enter and leave --- */

UCSPROF_HOT void enter_scope(ucsprof_exact_variant_t variant, ucsprof_site_t *site,
                             uintptr_t stack_pointer)
{
    uint64_t check = ucsprof_site_get_check(site);
    ucsprof_thread_context_t *context = ucsprof_exact_try_enter(check, stack_pointer);
    uint64_t now = 0;

    if (LIKELY(context != nullptr)) {
        bool is_open = ucsprof_exact_try_begin(variant, context, (uint32_t)check,
                                               ucsprof_make_entered_owner((uint32_t)check), 0,
                                               stack_pointer, &now);

        ucsprof_context_exit(context);
        if (LIKELY(is_open)) {
            return;
        }
    }
    ucsprof_enter_slow(site, stack_pointer);
}

UCSPROF_HOT void leave_scope(ucsprof_exact_variant_t variant, ucsprof_site_t *site,
                             uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context = ucsprof_cache_find();
    ucsprof_frame_t *top = context ? context->stack.top : nullptr;

    if (LIKELY(context != nullptr && top->live.flags == 0 &&
               (site ? top->owner == ucsprof_make_entered_owner(UCSPROF_STATE_ID(LOAD(site->state)))
                     : ucsprof_frame_was_entered(top, 0)))) {
        ucsprof_context_enter(context, stack_pointer);
        ucsprof_exact_end_top_frame(variant, context, top, 0);
    } else {
        ucsprof_leave_slow(site, stack_pointer);
    }
}

/* --- Scopes that are named by their end. Parameters take the slow path. --- */

UCSPROF_HOT void begin_unnamed(ucsprof_exact_variant_t variant, uint64_t check, uint64_t *word,
                               ucsprof_site_t *site, uint32_t param32, uint64_t param64,
                               uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context =
        LIKELY((param32 | param64) == 0) ? ucsprof_exact_try_enter(check, stack_pointer) : nullptr;
    uint64_t now = 0;

    if (LIKELY(context != nullptr)) {
        if (LIKELY(ucsprof_exact_try_begin(variant, context, (uint32_t)check, UCSPROF_OWNER_UNNAMED,
                                           0, stack_pointer, &now))) {
            ucsprof_stack_link_unnamed(&context->stack, context->stack.top);
            ucsprof_context_exit(context);
            return;
        }
        ucsprof_context_exit(context);
    }
    ucsprof_unnamed_begin_slow(stack_pointer, word, site, param32, param64);
}

/* With no children, and in no other unnamed scope, resolving the name only changes the node. */
UCSPROF_HOT bool try_end_unnamed(ucsprof_exact_variant_t variant, ucsprof_thread_context_t *context,
                                 uint32_t site)
{
    ucsprof_frame_t *frame = context->stack.top;
    ucsprof_node_t *unnamed_node = frame->node;
    uint64_t now = 0;

    if (site == 0) {
        unreachable();
    }
    if (UNLIKELY(frame->live.flags != UCSPROF_FRAME_UNNAMED) ||
        (ucsprof_exact_has_accumulators(variant, context) &&
         (UNLIKELY(unnamed_node->first_child != nullptr || frame->outer_unnamed != nullptr) ||
          !ucsprof_exact_try_attach(context, frame, frame->outer->node, site)))) {
        return false;
    }
    if (UNLIKELY(!ucsprof_exact_try_end(variant, context, frame, site, &now))) {
        frame->node = unnamed_node;
        return false;
    }
    frame->live.flags = 0;
    context->stack.innermost_unnamed = frame->outer_unnamed;
    return true;
}

UCSPROF_HOT void end_unnamed(ucsprof_exact_variant_t variant, uint64_t check, uint64_t *word,
                             ucsprof_site_t *site, uint32_t param32, uint64_t param64,
                             uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context =
        LIKELY((param32 | param64) == 0) ? ucsprof_exact_try_enter(check, stack_pointer) : nullptr;

    if (LIKELY(context != nullptr)) {
        bool has_ended = try_end_unnamed(variant, context, (uint32_t)check);

        ucsprof_context_exit(context);
        if (LIKELY(has_ended)) {
            return;
        }
    }
    ucsprof_unnamed_end_slow(stack_pointer, word, site, param32, param64);
}

/* --- The variants --- */

#define DEFINE_VARIANT(name, variant)                                                  \
    UCSPROF_ENTRY_POINT ucsprof_scope_t ucsprof_##name##_begin_scope(                  \
        uint64_t check, uint64_t *word, ucsprof_site_t *site, ucsprof_scope_t *token)  \
    {                                                                                  \
        return begin_scope(variant, check, word, site, token, UCSPROF_CALLER_STACK()); \
    }                                                                                  \
    UCSPROF_ENTRY_POINT void ucsprof_##name##_end_scope(ucsprof_scope_t *token)        \
    {                                                                                  \
        if (UNLIKELY(!end_scope(variant, token, UCSPROF_CALLER_STACK()))) {            \
            ucsprof_##name##_end_scope_with_phase(token, UCSPROF_CALLER_STACK());      \
        }                                                                              \
    }                                                                                  \
    UCSPROF_ENTRY_POINT void ucsprof_##name##_enter_scope(ucsprof_site_t *site)        \
    {                                                                                  \
        enter_scope(variant, site, UCSPROF_CALLER_STACK());                            \
    }                                                                                  \
    UCSPROF_ENTRY_POINT void ucsprof_##name##_leave_scope(ucsprof_site_t *site)        \
    {                                                                                  \
        leave_scope(variant, site, UCSPROF_CALLER_STACK());                            \
    }                                                                                  \
    UCSPROF_DEFINE_RECORD_FUNCTION(name, variant, begin_unnamed)                       \
    UCSPROF_DEFINE_RECORD_FUNCTION(name, variant, end_unnamed)

UCSPROF_FOR_EACH_EXACT_VARIANT(DEFINE_VARIANT)
