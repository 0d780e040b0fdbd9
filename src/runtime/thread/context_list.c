/* Creates and resets thread contexts, and moves them between the lists. */
#include "runtime/thread/context_list.h"

#include "runtime/site/registry.h"
#include "runtime/stack/sampler.h"
#include "runtime/stack/stack.h"
#include "runtime/state/lock.h"
#include "runtime/storage/block_allocator.h"
#include "runtime/storage/snapshot_exclusion.h"
#include "runtime/thread/compact.h"

#include <sys/param.h>

constexpr unsigned MIN_BLOCKS_TO_COMPACT = 32;

ucsprof_contexts_t ucsprof_contexts;
UCSPROF_WIPE_ON_FORK(ucsprof_contexts);

static void append_context(ucsprof_context_list_t *list, ucsprof_thread_context_t *context)
{
    ASSERT_LOCK_HELD();
    context->next = list->head ? list->head : context;
    context->previous = list->head ? list->head->previous : context;
    context->next->previous = context;
    context->previous->next = context;
    list->head = context->next;
    list->count++;
}

static void remove_context(ucsprof_context_list_t *list, ucsprof_thread_context_t *context)
{
    ASSERT_LOCK_HELD();
    context->next->previous = context->previous;
    context->previous->next = context->next;
    if (list->head == context) {
        list->head = context->next == context ? nullptr : context->next;
    }
    list->count--;
}

static void add_running(ucsprof_contexts_t *contexts, ucsprof_thread_context_t *context)
{
    append_context(&contexts->running, context);
    contexts->max_running_count = MAX(contexts->max_running_count, contexts->running.count);
    ucsprof_stream_set_ring_count(contexts->running.count);
}

ucsprof_thread_context_t *ucsprof_contexts_create(ucsprof_contexts_t *contexts,
                                                  ucsprof_context_kind_t kind, uint32_t tid)
{
    ucsprof_block_t *block = ucsprof_block_alloc(&ucsprof_allocator);
    ucsprof_thread_context_t *context;

    ASSERT_LOCK_HELD();
    if (block == nullptr) {
        return nullptr;
    }
    context = ucsprof_context_init(block, ++contexts->last_serial);
    context->live.kind = kind;
    context->live.tid = tid;
    context->live.threads = kind == UCSPROF_CONTEXT_IS_THREAD;
    context->live.epoch = ACQUIRE(ucsprof_process.control->epoch);
    if (kind != UCSPROF_CONTEXT_IS_RETIRED) {
        if (!ucsprof_ring_start(&context->ring, &context->items)) {
            ucsprof_context_destroy(context);
            return nullptr;
        }
        add_running(contexts, context);
    }
    ucsprof_block_publish(block, UCSPROF_BLOCK_CONTEXT);
    return context;
}

void ucsprof_contexts_set_finished(ucsprof_contexts_t *contexts, ucsprof_thread_context_t *context)
{
    remove_context(&contexts->running, context);
    ucsprof_stream_set_ring_count(contexts->running.count);
    append_context(&contexts->finished, context);
    contexts->finished_block_count += ucsprof_context_get_block_count(context);
    contexts->open_request_count += context->inflight.open_count;
    context->inflight.open_count = 0;
}

ucsprof_thread_context_t *ucsprof_contexts_revive(ucsprof_contexts_t *contexts, uint32_t serial)
{
    ucsprof_thread_context_t *context = contexts->finished.head;

    /* Newest first: the thread has only just finished it. */
    for (uint32_t remaining = contexts->finished.count; remaining > 0; remaining--) {
        context = context->previous;
        if (context->serial == serial) {
            uint32_t block_count = ucsprof_context_get_block_count(context);

            if (context->ring.log == nullptr &&
                !ucsprof_ring_start(&context->ring, &context->items)) {
                return nullptr;
            }
            contexts->finished_block_count -= block_count;
            remove_context(&contexts->finished, context);
            add_running(contexts, context);
            context->live.end = 0;
            return context;
        }
    }
    return nullptr;
}

void ucsprof_contexts_destroy(ucsprof_contexts_t *contexts, ucsprof_thread_context_t *context)
{
    remove_context(&contexts->finished, context);
    contexts->finished_block_count -= ucsprof_context_get_block_count(context);
    ucsprof_context_destroy(context);
}

static void clear_items(ucsprof_thread_context_t *context)
{
    ucsprof_item_iterator_t iterator = {context->items.first_block, 0};
    uint64_t *item;

    while ((item = ucsprof_items_next(&iterator)) != nullptr) {
        ucsprof_accumulator_t *accumulator = (void *)item;
        ucsprof_node_t *node = (void *)item;

        /* Without a ref, siglongjmp() has interrupted its initialization. */
        if (ucsprof_key_is_accumulator(*item) && accumulator->ref != 0) {
            ucsprof_accumulator_clear(accumulator);
        } else if (UCSPROF_KEY_KIND(*item) == UCSPROF_ITEM_NODE) {
            node->count = node->total = node->self = 0;
        } else if (UCSPROF_KEY_KIND(*item) == UCSPROF_ITEM_SAMPLER) {
            ucsprof_sampler_clear(context, (void *)item);
        } else if (UCSPROF_KEY_KIND(*item) == UCSPROF_ITEM_TRAFFIC) {
            ucsprof_traffic_clear((void *)item);
        }
    }
}

/* Where run-time names are evicted, most of the items may be those of names that are gone. */
static void free_unused_items(ucsprof_thread_context_t *context)
{
    if (ucsprof_registry_has_rotated() &&
        ucsprof_items_get_block_count(&context->items) >= MIN_BLOCKS_TO_COMPACT) {
        if (ucsprof_snapshot_exclusion_begin()) {
            ucsprof_context_compact(context);
        }
        ucsprof_snapshot_exclusion_end();
    }
}

void ucsprof_context_reset(ucsprof_thread_context_t *context, uint32_t epoch)
{
    ucsprof_signal_guard_t guard;

    ucsprof_lock(&guard);
    clear_items(context);
    ucsprof_history_deactivate_all(&context->history);
    context->live.last = MAX(context->live.last, ucsprof_process.control->start);
    ucsprof_stack_reset(context, ucsprof_process.control->start);
    ucsprof_ring_clear(&context->ring);
    context->live.records = context->live.mismatched = context->live.untimed_calls = 0;
    context->lasting_marker.site = 0;
    context->messages.poll_time = 0;
    context->sampling.call_count = 0;
    STORE(context->live.dropped, 0);
    free_unused_items(context);
    RELEASE(context->live.epoch, epoch);
    ucsprof_unlock(&guard);
}

void ucsprof_contexts_write_stream(ucsprof_contexts_t *contexts)
{
    ucsprof_signal_guard_t guard;

    ucsprof_lock(&guard);
    UCSPROF_FOR_EACH_CONTEXT(context, &contexts->running)
    {
        if (LOAD(context->ring.stream.has_batch)) {
            STORE(context->ring.stream.has_batch, false);
            ucsprof_stream_append_sealed(&context->ring.stream);
        }
    }
    ucsprof_unlock(&guard);
}
