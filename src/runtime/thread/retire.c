/* Finishes thread contexts, and retires the oldest finished ones. */
#include "runtime/thread/retire.h"

#include "runtime/base/fp_guard.h"
#include "runtime/stack/interval.h"
#include "runtime/stack/sampler.h"
#include "runtime/stack/stack.h"
#include "runtime/state/lock.h"
#include "runtime/storage/snapshot_exclusion.h"
#include "runtime/thread/name_reset.h"

#include <sys/param.h>

constexpr unsigned MAX_FINISHED_CONTEXTS = 1024;
constexpr unsigned MAX_FINISHED_BLOCKS = (256U << 20) / UCSPROF_BLOCK_SIZE;

/* As many contexts as once ran together always stay, since they need no more space than they had.
 */
static bool exceeds_limits(const ucsprof_contexts_t *contexts)
{
    return contexts->finished.count > contexts->max_running_count &&
           (contexts->finished.count > MAX_FINISHED_CONTEXTS ||
            contexts->finished_block_count > MAX_FINISHED_BLOCKS);
}

static void merge_accumulator(ucsprof_thread_context_t *retired,
                              const ucsprof_accumulator_t *source, uint32_t second)
{
    ucsprof_accumulator_t *accumulator = ucsprof_accumulator_get(&retired->items, source->key);

    if (accumulator == nullptr) {
        retired->live.dropped += source->count;
        return;
    }
    ucsprof_accumulator_merge(&retired->items, accumulator, source);
    ucsprof_history_retire_calls(&retired->history, accumulator, source, second);
    for (unsigned i = 0; i < UCSPROF_SLOWEST_CALL_COUNT; i++) {
        const ucsprof_slowest_call_t *call = source->slowest_calls[i];

        if (call != nullptr && call->is_valid && call->duration >= accumulator->threshold) {
            ucsprof_slowest_call_t copy = *call;

            copy.node = 0;
            ucsprof_accumulator_rank(&retired->items, accumulator, &copy);
        }
    }
}

static void merge_context(ucsprof_thread_context_t *retired, const ucsprof_thread_context_t *source)
{
    ucsprof_item_iterator_t iterator = {source->items.first_block, 0};
    const ucsprof_accumulator_t *accumulator;

    while ((accumulator = ucsprof_items_next(&iterator)) != nullptr) {
        if (ucsprof_key_is_accumulator(accumulator->key) && accumulator->ref != 0) {
            merge_accumulator(retired, accumulator, source->live.history_second);
        } else if (UCSPROF_KEY_KIND(accumulator->key) == UCSPROF_ITEM_TRAFFIC) {
            retired->live.dropped +=
                !ucsprof_traffic_merge(&retired->items, (const void *)accumulator);
        }
    }
    ucsprof_call_tree_merge(&retired->tree, &source->tree);
    retired->live.start = MIN(retired->live.start, source->live.start);
    retired->live.end = MAX(retired->live.end, source->live.end);
    retired->live.records += ucsprof_ring_get_record_count(&source->ring);
    retired->live.dropped += source->live.dropped;
    retired->live.mismatched += source->live.mismatched;
    retired->live.untimed_calls += source->live.untimed_calls;
    retired->live.threads += source->live.threads;
}

/* There are two retired contexts, and readers take the one that control->retired names. `context`
 * is added to the other, the two are switched, and then it is added to the first. So a kill at any
 * moment leaves it counted exactly once. */
static bool retire_context(ucsprof_contexts_t *contexts, ucsprof_thread_context_t *context)
{
    ucsprof_thread_context_t **retired = contexts->retired;
    ucsprof_control_t *control = ucsprof_process.control;

    for (int i = 0; i < 2; i++) {
        if (retired[i] == nullptr && (retired[i] = ucsprof_contexts_create(
                                          contexts, UCSPROF_CONTEXT_IS_RETIRED, 0)) == nullptr) {
            return false;
        }
    }
    if (context->live.epoch == control->epoch) {
        ucsprof_thread_context_t *inactive = retired[1];

        ucsprof_samplers_flush(context);
        if (!ucsprof_history_flush_all(&context->history)) {
            return false;
        }
        ucsprof_stream_append_context(&context->live, context->serial);
        ucsprof_context_apply_name_reset(context);
        merge_context(inactive, context);
        context->live.finish_order = (uint32_t)control->retired + 1;
        RELEASE(control->retired, (uint64_t)inactive->serial << 32 | context->live.finish_order);
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        merge_context(retired[0], context);
        retired[1] = retired[0];
        retired[0] = inactive;
    }
    ucsprof_contexts_destroy(contexts, context);
    return true;
}

static void retire_excess(ucsprof_contexts_t *contexts)
{
    ucsprof_fp_guard_t guard;

    /* The retired contexts may have data from before a pending reset. */
    if (!exceeds_limits(contexts) || ucsprof_has_pending_reset()) {
        return;
    }
    ucsprof_fp_guard_enter(&guard);
    if (ucsprof_snapshot_exclusion_begin()) {
        while (exceeds_limits(contexts) && retire_context(contexts, contexts->finished.head)) {
        }
    }
    ucsprof_snapshot_exclusion_end();
    ucsprof_fp_guard_exit(&guard);
}

void ucsprof_contexts_finish(ucsprof_contexts_t *contexts, ucsprof_thread_context_t *context)
{
    uint64_t now = ucsprof_context_prepare(context, ucsprof_read_ticks(), 0);
    ucsprof_signal_guard_t guard;

    ucsprof_stack_unwind(context, &context->stack.root, now);
    if (context->countdowns.table != nullptr) {
        ucsprof_countdowns_reset_stack(context->countdowns.table, 0);
    }
    ucsprof_lasting_marker_end(context, now);
    ucsprof_inflight_return_free_list(&ucsprof_inflight_table, &context->inflight);
    ucsprof_context_switches_stop(&context->switches);
    STORE(context->reentrancy_guard, 0);
    ucsprof_lock(&guard);
    context->live.end = now;
    ucsprof_ring_flush(&context->ring);
    ucsprof_contexts_set_finished(contexts, context);
    retire_excess(contexts);
    ucsprof_unlock(&guard);
}

void ucsprof_contexts_discard_finished(ucsprof_contexts_t *contexts)
{
    ucsprof_control_t *control = ucsprof_process.control;
    bool may_free;

    for (int i = 0; i < 2; i++) {
        ucsprof_thread_context_t *retired = contexts->retired[i];

        if (retired != nullptr) {
            ucsprof_context_reset(retired, control->epoch);
            retired->live.threads = 0;
            retired->live.start = UINT64_MAX;
        }
    }
    may_free = ucsprof_snapshot_exclusion_begin();
    RELEASE(control->retired, (uint32_t)control->retired);
    while (may_free && contexts->finished.head != nullptr) {
        ucsprof_contexts_destroy(contexts, contexts->finished.head);
    }
    ucsprof_snapshot_exclusion_end();
}
