/* Scans the thread contexts and the in-flight table for site ids. Their threads may be recording,
 * but the lock keeps the memory allocated, and an id too many is harmless. */
#include "runtime/thread/used_ids.h"

#include "runtime/state/lock.h"

#define READS_RUNNING_CONTEXTS [[gnu::no_sanitize("thread")]]

READS_RUNNING_CONTEXTS static void add_open_scopes(const ucsprof_thread_context_t *context,
                                                   ucsprof_id_set_t *ids)
{
    const ucsprof_countdown_table_t *table = context->countdowns.table;

    /* An untimed scope gets its frame before it loses its entry, so the entries come first. */
    for (uint32_t i = 0; table != nullptr && i < UCSPROF_SHADOW_DEPTH_; i++) {
        ucsprof_id_set_add(ids, ACQUIRE(table->stack[i]) & UCSPROF_SITE_MASK);
    }
    for (const ucsprof_frame_t *frame = &context->stack.root; frame;
         frame = ACQUIRE(frame->inner)) {
        ucsprof_id_set_add(ids, LOAD(frame->live.site));
    }
}

READS_RUNNING_CONTEXTS static void add_counted_sites(const ucsprof_thread_context_t *context,
                                                     ucsprof_id_set_t *ids)
{
    ucsprof_item_iterator_t iterator = {context->items.first_block, 0};
    const ucsprof_accumulator_t *accumulator;

    while (context->live.epoch == LOAD(ucsprof_process.control->epoch) &&
           (accumulator = ucsprof_items_next(&iterator)) != nullptr) {
        if (ucsprof_key_is_accumulator(accumulator->key) &&
            (accumulator->count | accumulator->mismatched) != 0) {
            ucsprof_id_set_add(ids, UCSPROF_KEY_SITE(accumulator->key));
            ucsprof_id_set_add(ids, UCSPROF_KEY_OTHER(accumulator->key));
        }
    }
}

/* A free entry keeps its stages, and is not told from one that continues another entry's. */
READS_RUNNING_CONTEXTS static void add_inflight_sites(const ucsprof_inflight_table_t *table,
                                                      ucsprof_id_set_t *ids)
{
    uint32_t end = ACQUIRE(table->block_count) * UCSPROF_ENTRIES_PER_BLOCK;

    for (uint32_t index = 0; index < end; index++) {
        const ucsprof_inflight_entry_t *entry = ucsprof_inflight_get_entry(table, index);

        if (index % UCSPROF_ENTRIES_PER_BLOCK == 0) {
            continue; /* the block's header */
        }
        ucsprof_id_set_add(ids, entry->site);
        for (uint32_t i = 0; i < MIN(entry->stage_count, UCSPROF_STAGES_PER_ENTRY); i++) {
            ucsprof_id_set_add(ids, entry->stage_sites[i]);
        }
    }
}

void ucsprof_contexts_add_used_ids(const ucsprof_contexts_t *contexts, ucsprof_id_set_t *ids)
{
    ASSERT_LOCK_HELD();
    add_inflight_sites(&ucsprof_inflight_table, ids);
    UCSPROF_FOR_EACH_CONTEXT(context, &contexts->running)
    {
        add_open_scopes(context, ids);
        add_counted_sites(context, ids);
    }
    UCSPROF_FOR_EACH_CONTEXT(context, &contexts->finished)
    {
        add_counted_sites(context, ids);
    }
}
