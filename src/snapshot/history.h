/* Writes the history. format/live_history.h describes what it is made from. */
#ifndef UCSPROF_SNAPSHOT_HISTORY_H
#define UCSPROF_SNAPSHOT_HISTORY_H

#include "snapshot/items.h"

/* Writes the OPEN_HISTORY entries of a thread context. `context` was read before the copy, whose
 * accumulators include the untimed calls. One that has never been flushed gets a tag in the copy
 * instead of an entry. */
void ucsprof_item_copy_write_history(const ucsprof_item_copy_t *copy,
                                     const ucsprof_live_context_t *context);

/* Writes the block at `offset` as a HISTORY chunk, if it holds any of the history. Call it after
 * the function above has been called for every thread context. */
void ucsprof_snapshot_write_history_block(ucsprof_snapshot_context_t *snapshot,
                                          const ucsprof_block_t *header, uint64_t offset);

#endif
