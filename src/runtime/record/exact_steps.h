/* The steps that the fast paths of scopes and phases share under an exact clock. Each variant is
 * compiled from the same inline functions, whose `variant` is a constant. An entry point calls
 * nothing but a slow path, as its last action, so it saves hardly any register. A step that returns
 * false has changed nothing that counts. */
#ifndef UCSPROF_RUNTIME_RECORD_EXACT_STEPS_H
#define UCSPROF_RUNTIME_RECORD_EXACT_STEPS_H

#include "runtime/buffers/context_cache.h"
#include "runtime/record/scope_slow.h"
#include "runtime/record/variant.h"
#include "runtime/site/sites.h"
#include "runtime/stack/frames.h"

#pragma GCC visibility push(hidden)

/* The totals of fewer sites stay in the first-level cache. */
constexpr uint32_t UCSPROF_MIN_PREFETCHED_SITE = 64;

typedef enum {
    UCSPROF_EXACT_LOG_ACCUM,
    UCSPROF_EXACT_CYCLES,
    UCSPROF_EXACT_MONOTONIC
} ucsprof_exact_variant_t;

UCSPROF_HOT bool ucsprof_exact_has_log(ucsprof_exact_variant_t variant,
                                       const ucsprof_thread_context_t *context)
{
    return variant == UCSPROF_EXACT_LOG_ACCUM || context->ring.log != nullptr;
}

UCSPROF_HOT bool ucsprof_exact_has_accumulators(ucsprof_exact_variant_t variant,
                                                const ucsprof_thread_context_t *context)
{
    return variant == UCSPROF_EXACT_LOG_ACCUM || context->has_accumulators;
}

/* Reads the clock into *now, unless that is set. Returns true if a record at that time fits. */
UCSPROF_HOT bool ucsprof_exact_try_get_time(ucsprof_exact_variant_t variant,
                                            const ucsprof_thread_context_t *context, uint64_t *now)
{
    if (ucsprof_exact_has_log(variant, context) &&
        UNLIKELY(!ucsprof_ring_has_space(&context->ring, 0))) {
        return false;
    }
    if (*now == 0) {
        *now = variant == UCSPROF_EXACT_MONOTONIC ? ucsprof_read_clock_ns(CLOCK_MONOTONIC)
                                                  : ucsprof_read_cycles();
    }
    return LIKELY(*now - context->live.last < context->clock.max_gap);
}

UCSPROF_HOT uint64_t ucsprof_exact_read_clock_early(ucsprof_exact_variant_t variant)
{
    return variant == UCSPROF_EXACT_MONOTONIC ? ucsprof_read_monotonic_early() : 0;
}

UCSPROF_HOT void ucsprof_exact_put_record(ucsprof_exact_variant_t variant,
                                          ucsprof_thread_context_t *context, ucsprof_op_t op,
                                          uint32_t site, uint64_t now)
{
    uint64_t delta = now - context->live.last;

    context->live.last = now;
    if (ucsprof_exact_has_log(variant, context)) {
        ucsprof_ring_append(&context->ring, delta, &(ucsprof_record_t){.op = op, .site = site});
    }
}

/* Gives `frame` the node of `site` under `parent`, and its accumulator. */
UCSPROF_HOT bool ucsprof_exact_try_attach(const ucsprof_thread_context_t *context,
                                          ucsprof_frame_t *frame, const ucsprof_node_t *parent,
                                          uint32_t site)
{
    const ucsprof_node_cache_entry_t *entry =
        ucsprof_call_tree_get_cache_entry(&context->tree, site);
    ucsprof_node_t *node;

    if (LIKELY(entry->parent == parent) && LIKELY(entry->site == site)) {
        /* The end would otherwise wait for the bucket. */
        if (UNLIKELY(site >= UCSPROF_MIN_PREFETCHED_SITE)) {
            __builtin_prefetch((const char *)entry->accumulator + entry->bucket_offset);
        }
        ucsprof_frame_attach(frame, entry->node, entry->accumulator);
        return true;
    }
    /* The slow path fills an empty cache entry. */
    node = entry->parent ? ucsprof_items_find(&context->items, ucsprof_make_node_key(parent, site))
                         : nullptr;
    if (UNLIKELY(node == nullptr)) {
        return false;
    }
    ucsprof_frame_attach(frame, node, node->accumulator);
    return true;
}

UCSPROF_HOT bool ucsprof_exact_try_begin(ucsprof_exact_variant_t variant,
                                         ucsprof_thread_context_t *context, uint32_t site,
                                         uintptr_t owner, uintptr_t token_address,
                                         uintptr_t stack_pointer, uint64_t *now)
{
    ucsprof_frame_t *top = context->stack.top;
    ucsprof_frame_t *frame = top->inner;

    if (ucsprof_frame_needs_slow_push(top, stack_pointer, token_address)) {
        return false;
    }
    ucsprof_frame_init(frame, top, owner, token_address, stack_pointer);
    if ((ucsprof_exact_has_accumulators(variant, context) &&
         !ucsprof_exact_try_attach(context, frame, top->node, site)) ||
        !ucsprof_exact_try_get_time(variant, context, now)) {
        return false;
    }
    ucsprof_exact_put_record(variant, context, UCSPROF_OP_BEGIN, site, *now);
    ucsprof_stack_push(&context->stack, frame, site, *now);
    return true;
}

/* Ends `frame`, the top one. The caller handles its flags. `site` is 0 unless the end names it. */
UCSPROF_HOT bool ucsprof_exact_try_end(ucsprof_exact_variant_t variant,
                                       ucsprof_thread_context_t *context, ucsprof_frame_t *frame,
                                       uint32_t site, uint64_t *now)
{
    uint64_t *last_bucket = nullptr;
    uint64_t duration;

    /* The slow path links a node to its parent. */
    if (ucsprof_exact_has_accumulators(variant, context) &&
        (UNLIKELY(frame->node->count == 0) ||
         UNLIKELY((last_bucket = ucsprof_accumulator_find_last_bucket(frame->accumulator)) ==
                  nullptr))) {
        return false;
    }
    if (!ucsprof_exact_try_get_time(variant, context, now) ||
        UNLIKELY(*now >= context->clock.deadline)) {
        return false;
    }
    duration = *now - frame->live.begin;
    if (ucsprof_exact_has_accumulators(variant, context)) {
        if (!ucsprof_accumulator_try_add_at(frame->accumulator, last_bucket, duration)) {
            return false;
        }
        ucsprof_frame_count(frame, duration, 1);
    } else if (UNLIKELY(ucsprof_pinned_is_candidate(&context->ring.pinned,
                                                    site ? site : frame->live.site, duration))) {
        return false;
    }
    ucsprof_stack_pop(&context->stack, frame, duration);
    ucsprof_exact_put_record(variant, context, UCSPROF_OP_END, site, *now);
    return true;
}

/* Ends `frame`, the top one of an entered context, and exits that. `now` is 0 to read the clock. */
UCSPROF_HOT void ucsprof_exact_end_top_frame(ucsprof_exact_variant_t variant,
                                             ucsprof_thread_context_t *context,
                                             ucsprof_frame_t *frame, uint64_t now)
{
    if (LIKELY(frame->live.flags == 0) &&
        LIKELY(ucsprof_exact_try_end(variant, context, frame, 0, &now))) {
        ucsprof_context_exit(context);
    } else {
        ucsprof_scope_end_top(context, now);
    }
}

/* Enters the calling thread's context if `check` is plain. Otherwise returns nullptr. */
UCSPROF_HOT ucsprof_thread_context_t *ucsprof_exact_try_enter(uint64_t check,
                                                              uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context =
        LIKELY(ucsprof_check_is_plain(check)) ? ucsprof_cache_find() : nullptr;

    if (LIKELY(context != nullptr)) {
        ucsprof_context_enter(context, stack_pointer);
    }
    return context;
}

#define UCSPROF_FOR_EACH_EXACT_VARIANT(apply)                                     \
    apply(log_accum, UCSPROF_EXACT_LOG_ACCUM) apply(cycles, UCSPROF_EXACT_CYCLES) \
        apply(monotonic, UCSPROF_EXACT_MONOTONIC)

#define UCSPROF_DEFINE_RECORD_FUNCTION(name, variant, function)                            \
    void ucsprof_##name##_##function(uint64_t check, uint64_t *word, ucsprof_site_t *site, \
                                     uint32_t param32, uint64_t param64)                   \
    {                                                                                      \
        function(variant, check, word, site, param32, param64, UCSPROF_CALLER_STACK());    \
    }

/* Ends the scope of `token`, which does not have the top frame. */
#define UCSPROF_DECLARE_END_WITH_PHASE(name, variant) \
    void ucsprof_##name##_end_scope_with_phase(ucsprof_scope_t *token, uintptr_t stack_pointer);
UCSPROF_FOR_EACH_EXACT_VARIANT(UCSPROF_DECLARE_END_WITH_PHASE)

#pragma GCC visibility pop

#endif
