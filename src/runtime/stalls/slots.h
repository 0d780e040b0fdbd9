/* Writes chunks into the slots of STALLS blocks, as format/live_stalls.h describes. Only the
 * watchdog uses this. */
#ifndef UCSPROF_RUNTIME_STALLS_SLOTS_H
#define UCSPROF_RUNTIME_STALLS_SLOTS_H

#include "format/live_stalls.h"

#pragma GCC visibility push(hidden)

typedef struct ucsprof_slot {
    ucsprof_chunk_t first;
    struct ucsprof_slot *next_free; /* overlays the payload */
} ucsprof_stall_slot_t;

/* Slots of one size. Starts zeroed. Its blocks are never returned to the allocator. */
typedef struct {
    ucsprof_stall_slot_t *free_list;
} ucsprof_slot_pool_t;

/* Returns an empty slot, or nullptr if the live file cannot grow. `size` is a multiple of 8, and
 * the same in every call for `pool`. */
ucsprof_stall_slot_t *ucsprof_slot_pool_alloc(ucsprof_slot_pool_t *pool, size_t size);

/* Empties `slot`, which may be nullptr, and frees it. */
void ucsprof_slot_pool_free(ucsprof_slot_pool_t *pool, ucsprof_stall_slot_t *slot);

typedef struct {
    ucsprof_stall_slot_t *slot;
    size_t size;
    size_t used;
    ucsprof_chunk_t first; /* stored by ucsprof_slot_writer_commit() */
} ucsprof_slot_writer_t;

/* Empties `slot`, which has `size` bytes. */
ucsprof_slot_writer_t ucsprof_slot_writer_open(ucsprof_stall_slot_t *slot, size_t size);

/* Returns the number of bytes by which `entry` could grow and still fit, which may be negative. */
long ucsprof_slot_writer_get_margin(const ucsprof_slot_writer_t *writer,
                                    const ucsprof_entry_t *entry);

/* Appends a chunk with one entry. Returns false if it does not fit. */
bool ucsprof_slot_writer_add(ucsprof_slot_writer_t *writer, ucsprof_chunk_kind_t kind,
                             const ucsprof_entry_t *entry);

/* Makes the chunks visible to readers. Chunks that are added later are visible at once. */
void ucsprof_slot_writer_commit(ucsprof_slot_writer_t *writer);

#pragma GCC visibility pop

#endif
