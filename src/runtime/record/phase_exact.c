/* The fast path of phases under an exact clock. One with parameters takes the slow path. */
#include "runtime/record/exact_steps.h"

/* The top frame has UCSPROF_FRAME_PHASE, and no other flag. */
UCSPROF_HOT bool try_end_phase(ucsprof_exact_variant_t variant, ucsprof_thread_context_t *context,
                               uint64_t *now)
{
    ucsprof_frame_t *phase = context->stack.top;

    if (!ucsprof_exact_try_end(variant, context, phase, 0, now)) {
        return false;
    }
    phase->live.flags = 0;
    return true;
}

/* --- Two records at one clock reading. The lookups for both precede it. --- */

/* As ucsprof_exact_put_record(), after the short END of a phase. */
UCSPROF_HOT void put_after_phase(ucsprof_exact_variant_t variant, ucsprof_thread_context_t *context,
                                 ucsprof_op_t op, uint32_t site, uint64_t now)
{
    uint64_t delta = now - context->live.last;

    context->live.last = now;
    if (ucsprof_exact_has_log(variant, context)) {
        ucsprof_ring_append_with_end(&context->ring, delta,
                                     &(ucsprof_record_t){.op = op, .site = site});
    }
}

/* Returns the bucket for ucsprof_accumulator_add_usual(), or nullptr. */
UCSPROF_HOT uint64_t *find_last_bucket(const ucsprof_frame_t *frame)
{
    return LIKELY(frame->node->count != 0)
               ? ucsprof_accumulator_find_last_bucket(frame->accumulator)
               : nullptr;
}

UCSPROF_HOT bool is_usual(const ucsprof_frame_t *frame, uint64_t now)
{
    return ucsprof_accumulator_is_usual(frame->accumulator, now - frame->live.begin);
}

/* Returns the duration. */
UCSPROF_HOT uint64_t count_usual(const ucsprof_frame_t *frame, uint64_t *last_bucket, uint64_t now)
{
    uint64_t duration = now - frame->live.begin;

    ++*last_bucket;
    frame->accumulator->last = duration;
    ucsprof_frame_count(frame, duration, 1);
    return duration;
}

/* Ends `phase`, the top frame, and begins the phase of `site` in it. Needs accumulators. */
UCSPROF_HOT bool try_replace_phase(ucsprof_exact_variant_t variant,
                                   ucsprof_thread_context_t *context, ucsprof_frame_t *phase,
                                   uint32_t site, uint64_t *now)
{
    const ucsprof_node_cache_entry_t *entry =
        ucsprof_call_tree_get_cache_entry(&context->tree, site);
    ucsprof_frame_t *scope = phase->outer;
    uint64_t *last_bucket;

    if (UNLIKELY(entry->parent != scope->node) || UNLIKELY(entry->site != site) ||
        UNLIKELY(scope->live.flags & UCSPROF_FRAME_PLACEHOLDER) ||
        UNLIKELY((last_bucket = find_last_bucket(phase)) == nullptr) ||
        !ucsprof_exact_try_get_time(variant, context, now) ||
        UNLIKELY(*now >= context->clock.deadline) || !is_usual(phase, *now)) {
        return false;
    }
    scope->children += count_usual(phase, last_bucket, *now);
    put_after_phase(variant, context, UCSPROF_OP_BEGIN, site, *now);
    ucsprof_frame_attach(phase, entry->node, entry->accumulator);
    phase->children = 0;
    phase->live.begin = *now;
    RELEASE(phase->live.site, site);
    return true;
}

/* Ends `phase`, the top frame, and its scope. Needs accumulators. */
UCSPROF_HOT bool try_end_phase_and_scope(ucsprof_exact_variant_t variant,
                                         ucsprof_thread_context_t *context, ucsprof_frame_t *phase,
                                         uint64_t *now)
{
    ucsprof_frame_t *scope = phase->outer;
    uint64_t *phase_bucket;
    uint64_t *scope_bucket;

    if (UNLIKELY(scope->live.flags != 0) ||
        UNLIKELY((phase_bucket = find_last_bucket(phase)) == nullptr) ||
        UNLIKELY((scope_bucket = find_last_bucket(scope)) == nullptr) ||
        !ucsprof_exact_try_get_time(variant, context, now) ||
        UNLIKELY(*now >= context->clock.deadline) || !is_usual(phase, *now) ||
        !is_usual(scope, *now)) {
        return false;
    }
    /* ucsprof_stack_repair() needs the depths of the stack and the log to differ by 1 at most. */
    ucsprof_stack_pop(&context->stack, phase, count_usual(phase, phase_bucket, *now));
    phase->live.flags = 0;
    put_after_phase(variant, context, UCSPROF_OP_END, 0, *now);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    ucsprof_stack_pop(&context->stack, scope, count_usual(scope, scope_bucket, *now));
    return true;
}

/* --- The entry points --- */

UCSPROF_HOT void end_scope_with_phase(ucsprof_exact_variant_t variant, ucsprof_scope_t *token,
                                      uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context = ucsprof_cache_find();
    uint64_t now = 0;

    if (context != nullptr && context->stack.top->live.flags == UCSPROF_FRAME_PHASE &&
        context->stack.top->outer->owner == (uintptr_t)token) {
        ucsprof_context_enter(context, stack_pointer);
        if (ucsprof_exact_has_accumulators(variant, context) &&
            LIKELY(try_end_phase_and_scope(variant, context, context->stack.top, &now))) {
            ucsprof_context_exit(context);
            return;
        }
        if (LIKELY(try_end_phase(variant, context, &now))) {
            if (now == 0) {
                unreachable();
            }
            ucsprof_exact_end_top_frame(variant, context, context->stack.top, now);
            return;
        }
        ucsprof_context_exit(context);
    }
    ucsprof_scope_end_slow(token, stack_pointer);
}

UCSPROF_HOT bool try_begin_phase(ucsprof_exact_variant_t variant, ucsprof_thread_context_t *context,
                                 uint32_t site, uintptr_t stack_pointer, uint64_t now)
{
    ucsprof_frame_t *phase = context->stack.top->inner;

    if (UNLIKELY(!ucsprof_exact_try_begin(variant, context, site, 0, 0, stack_pointer, &now))) {
        return false;
    }
    phase->live.flags = UCSPROF_FRAME_PHASE;
    return true;
}

/* Ends the open phase and begins that of `site`. Sets *end_time if it has done only the first. */
UCSPROF_HOT bool try_switch_phase(ucsprof_exact_variant_t variant,
                                  ucsprof_thread_context_t *context, uint32_t site,
                                  uintptr_t stack_pointer, uint64_t *end_time)
{
    ucsprof_frame_t *top = context->stack.top;
    uint64_t now = 0;

    if (UNLIKELY(top->live.flags != UCSPROF_FRAME_PHASE) ||
        ucsprof_frame_may_be_stale(top, stack_pointer, 0)) {
        return false;
    }
    if (ucsprof_exact_has_accumulators(variant, context) &&
        LIKELY(try_replace_phase(variant, context, top, site, &now))) {
        top->stack_pointer = stack_pointer;
        return true;
    }
    if (!try_end_phase(variant, context, &now)) {
        return false;
    }
    *end_time = now;
    return context->stack.top->live.flags == 0 &&
           try_begin_phase(variant, context, site, stack_pointer, now);
}

UCSPROF_HOT void record_phase(ucsprof_exact_variant_t variant, uint64_t check, uint64_t *word,
                              ucsprof_site_t *site, uint32_t param32, uint64_t param64,
                              uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context =
        LIKELY((param32 | param64) == 0) ? ucsprof_exact_try_enter(check, stack_pointer) : nullptr;
    uint64_t end_time = 0;

    if (LIKELY(context != nullptr)) {
        bool is_open =
            context->stack.top->live.flags == 0
                ? try_begin_phase(variant, context, (uint32_t)check, stack_pointer, 0)
                : try_switch_phase(variant, context, (uint32_t)check, stack_pointer, &end_time);

        ucsprof_context_exit(context);
        if (LIKELY(is_open)) {
            return;
        }
    }
    ucsprof_phase_slow(stack_pointer, word, site, param32, param64, end_time);
}

#define DEFINE_VARIANT(name, variant)                                                           \
    void ucsprof_##name##_end_scope_with_phase(ucsprof_scope_t *token, uintptr_t stack_pointer) \
    {                                                                                           \
        end_scope_with_phase(variant, token, stack_pointer);                                    \
    }                                                                                           \
    UCSPROF_DEFINE_RECORD_FUNCTION(name, variant, record_phase)

UCSPROF_FOR_EACH_EXACT_VARIANT(DEFINE_VARIANT)
