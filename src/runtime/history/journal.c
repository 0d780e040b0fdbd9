/* Reserves records in the journal. */
#include "runtime/history/journal.h"

#include "runtime/state/lock.h"
#include "runtime/storage/block_allocator.h"

ucsprof_journal_t ucsprof_journal;
UCSPROF_WIPE_ON_FORK(ucsprof_journal);

/* A record is reserved by storing its size, so a kill leaves no gap that a reader cannot cross.
 * block.used is only a hint: the offset of some record, or of the end. */
static ucsprof_journal_record_t *reserve_in_block(ucsprof_history_block_t *block,
                                                  uint32_t entry_size)
{
    size_t span = ucsprof_journal_get_span(entry_size);

    for (size_t offset = ACQUIRE(block->block.used); offset + span <= sizeof(*block);) {
        ucsprof_journal_record_t *record = (void *)((char *)block + offset);
        uint32_t size = 0;

        if (COMPARE_EXCHANGE(record->size, &size, entry_size)) {
            RELEASE(block->block.used, (uint32_t)(offset + span));
            return record;
        }
        offset += ucsprof_journal_get_span(size);
    }
    return nullptr;
}

/* Opens a new block, unless another thread has already replaced `full`. */
static bool replace_block(ucsprof_journal_t *journal, const ucsprof_history_block_t *full)
{
    ucsprof_history_block_t *block;
    ucsprof_signal_guard_t guard;

    ucsprof_lock(&guard);
    block = LOAD(journal->open_block);
    if ((block == full || block == nullptr) &&
        (block = (void *)ucsprof_block_alloc(&ucsprof_allocator)) != nullptr) {
        block->block.used = offsetof(ucsprof_history_block_t, bytes);
        block->created = ucsprof_process.control->history_generation;
        ucsprof_queue_push(&journal->blocks, block);
        ucsprof_block_publish(&block->block, UCSPROF_BLOCK_JOURNAL);
        STORE(journal->block_count, journal->blocks.count);
        RELEASE(journal->open_block, block);
    }
    ucsprof_unlock(&guard);
    return block != nullptr;
}

static ucsprof_journal_record_t *reserve_record(ucsprof_journal_t *journal, uint32_t entry_size)
{
    for (;;) {
        ucsprof_history_block_t *block = __atomic_load_n(&journal->open_block, __ATOMIC_SEQ_CST);
        ucsprof_journal_record_t *record = block ? reserve_in_block(block, entry_size) : nullptr;

        if (record != nullptr || ucsprof_allocator_is_exhausted(&ucsprof_allocator) ||
            !replace_block(journal, block)) {
            return record;
        }
    }
}

uint8_t *ucsprof_journal_reserve(ucsprof_journal_t *journal, const ucsprof_history_entry_t *entry,
                                 ucsprof_journal_record_t **record)
{
    uint8_t header[UCSPROF_HISTORY_HEADER_MAX];
    size_t header_size = (size_t)(ucsprof_history_put_header(header, entry) - header);

    *record = reserve_record(journal, (uint32_t)(header_size + entry->histogram_size));
    return *record ? mempcpy(*record + 1, header, header_size) : nullptr;
}

uint64_t ucsprof_journal_publish(ucsprof_journal_record_t *record, uint32_t context, uint32_t epoch)
{
    record->context = context;
    record->epoch = epoch;
    RELEASE(record->ticket, ADD(ucsprof_process.control->history_ticket, 1));
    return record->ticket;
}

ucsprof_block_queue_t ucsprof_journal_detach(ucsprof_journal_t *journal)
{
    ucsprof_block_queue_t blocks = {};
    ucsprof_signal_guard_t guard;

    ucsprof_lock(&guard);
    __atomic_store_n(&journal->open_block, nullptr, __ATOMIC_SEQ_CST);
    ucsprof_queue_append(&blocks, &journal->blocks);
    STORE(journal->block_count, 0);
    ucsprof_unlock(&guard);
    return blocks;
}
