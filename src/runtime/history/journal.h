/* The process's journal, to which every thread appends the intervals that it flushes. A thread
 * waits for no other, except to allocate a block. */
#ifndef UCSPROF_RUNTIME_HISTORY_JOURNAL_H
#define UCSPROF_RUNTIME_HISTORY_JOURNAL_H

#include "runtime/history/block_queue.h"
#include "runtime/state/process.h"

#pragma GCC visibility push(hidden)

/* Fork-local. */
typedef struct UCSPROF_PAGE_ALIGNED {
    ucsprof_history_block_t *open_block; /* the tail of `blocks`, or nullptr */
    uint32_t writer_count;               /* threads between _enter() and _exit() */
    uint32_t block_count;                /* a copy of blocks.count that needs no lock */
    ucsprof_block_queue_t blocks;        /* needs the lock */
} ucsprof_journal_t;

extern ucsprof_journal_t ucsprof_journal;

/* A flush lies between these two calls, with signals blocked. */
static inline void ucsprof_journal_enter(ucsprof_journal_t *journal)
{
    __atomic_add_fetch(&journal->writer_count, 1, __ATOMIC_SEQ_CST);
}

static inline void ucsprof_journal_exit(ucsprof_journal_t *journal)
{
    __atomic_sub_fetch(&journal->writer_count, 1, __ATOMIC_SEQ_CST);
}

/* Sets *record to a new one that holds `entry`, and returns where the caller writes the bytes of
 * its histogram. Returns nullptr if there is no space. */
uint8_t *ucsprof_journal_reserve(ucsprof_journal_t *journal, const ucsprof_history_entry_t *entry,
                                 ucsprof_journal_record_t **record);

/* Completes `record`, and returns its ticket. `context` is a serial, or 0. */
uint64_t ucsprof_journal_publish(ucsprof_journal_record_t *record, uint32_t context,
                                 uint32_t epoch);

/* Removes all blocks. Threads may write to them until ucsprof_journal_is_idle() has been true. */
ucsprof_block_queue_t ucsprof_journal_detach(ucsprof_journal_t *journal);

static inline bool ucsprof_journal_is_idle(const ucsprof_journal_t *journal)
{
    return __atomic_load_n(&journal->writer_count, __ATOMIC_SEQ_CST) == 0;
}

#pragma GCC visibility pop

#endif
