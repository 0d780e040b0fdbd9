/* Marks and clears the accumulators of one name. */
#include "runtime/thread/name_reset.h"

#include "runtime/buffers/context_cache.h"
#include "runtime/history/name_resets.h"
#include "runtime/stack/sampler.h"
#include "runtime/stack/unnamed.h"
#include "runtime/state/lock.h"

#include <stdlib.h>
#include <sys/param.h>

static int compare_ids(const void *left, const void *right)
{
    return (int)*(const uint32_t *)left - (int)*(const uint32_t *)right;
}

/* The context's thread may be recording. What it adds before it sees the mark is concurrent with
 * the reset, and is discarded too. */
[[gnu::no_sanitize("thread")]] static void mark_accumulators(ucsprof_thread_context_t *context,
                                                             const uint32_t *ids, size_t count)
{
    ucsprof_item_iterator_t iterator = {context->items.first_block, 0};
    ucsprof_accumulator_t *accumulator;

    while ((accumulator = ucsprof_items_next(&iterator)) != nullptr) {
        uint32_t site = UCSPROF_KEY_SITE(accumulator->key);

        if (!ucsprof_key_is_accumulator(accumulator->key) || ACQUIRE(accumulator->ref) == 0 ||
            bsearch(&site, ids, count, sizeof(*ids), compare_ids) == nullptr) {
            continue;
        }
        STORE(accumulator->reset_state, UCSPROF_RESET_PENDING);
        for (unsigned i = 0; i < UCSPROF_SLOWEST_CALL_COUNT; i++) {
            if (accumulator->slowest_calls[i] != nullptr) {
                accumulator->slowest_calls[i]->is_valid = false;
            }
        }
        ucsprof_history_discard_calls(accumulator);
        __atomic_store_n(&context->has_pending_name_reset, true, __ATOMIC_SEQ_CST);
    }
}

void ucsprof_contexts_reset_sites(ucsprof_contexts_t *contexts, uint32_t *ids, size_t count)
{
    ucsprof_signal_guard_t guard;

    qsort(ids, count, sizeof(*ids), compare_ids);
    ucsprof_lock(&guard);
    UCSPROF_FOR_EACH_CONTEXT(context, &contexts->running)
    {
        mark_accumulators(context, ids, count);
    }
    ucsprof_cache_invalidate();
    UCSPROF_FOR_EACH_CONTEXT(context, &contexts->finished)
    {
        mark_accumulators(context, ids, count);
    }
    for (int i = 0; i < 2 && contexts->retired[i] != nullptr; i++) {
        mark_accumulators(contexts->retired[i], ids, count);
        ucsprof_context_apply_name_reset(contexts->retired[i]);
    }
    for (size_t i = 0; ucsprof_config.mode & UCSPROF_MODE_ACCUM && i < count; i++) {
        ucsprof_name_resets_add(ids[i]);
    }
    /* A track switch rewrites its cache entry with no fence. By now that store is visible. */
    ucsprof_cache_invalidate();
    ucsprof_unlock(&guard);
}

/* A call that is open counts in full when it ends. */
static void clear_accumulator(ucsprof_thread_context_t *context, ucsprof_accumulator_t *accumulator)
{
    uint32_t site = UCSPROF_KEY_SITE(accumulator->key);
    uint64_t module_state = accumulator->frame_begin;
    ucsprof_sampler_t *sampler = ucsprof_sampler_find(context, site);

    if (sampler != nullptr) {
        ucsprof_sampler_flush(context, sampler);
        ucsprof_sampler_clear(context, sampler);
    }
    for (ucsprof_frame_t *frame = context->stack.top; frame->depth > 0; frame = frame->outer) {
        if (frame->accumulator == accumulator) {
            frame->total_before = 0;
            frame->weight = MIN(frame->weight, 1);
        }
    }
    ucsprof_unnamed_discard_time(&context->stack, accumulator);
    ucsprof_pinned_discard_site(&context->ring.pinned, site);
    ucsprof_accumulator_clear(accumulator);
    accumulator->frame_begin = module_state;
    RELEASE(accumulator->reset_state, UCSPROF_RESET_APPLIED);
}

void ucsprof_context_apply_name_reset(ucsprof_thread_context_t *context)
{
    ucsprof_item_iterator_t iterator = {context->items.first_block, 0};
    ucsprof_accumulator_t *accumulator;
    ucsprof_signal_guard_t guard;

    ucsprof_lock(&guard);
    while (context->has_pending_name_reset &&
           (accumulator = ucsprof_items_next(&iterator)) != nullptr) {
        if (ucsprof_key_is_accumulator(accumulator->key) &&
            accumulator->reset_state == UCSPROF_RESET_PENDING) {
            clear_accumulator(context, accumulator);
        }
    }
    STORE(context->has_pending_name_reset, false);
    ucsprof_unlock(&guard);
}
