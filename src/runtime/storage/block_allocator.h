/* Allocates the blocks that all recorded data lives in, from the mapped live file. */
#ifndef UCSPROF_RUNTIME_STORAGE_BLOCK_ALLOCATOR_H
#define UCSPROF_RUNTIME_STORAGE_BLOCK_ALLOCATOR_H

#include "runtime/state/process.h"
#include "runtime/storage/live_file.h"

#pragma GCC visibility push(hidden)

/* Fork-local. */
typedef struct UCSPROF_PAGE_ALIGNED {
    ucsprof_block_t *free_list;
    uint64_t retry_time; /* in ticks: when to try again to grow the file; 0 unless that failed */
    ucsprof_block_range_t unused; /* blocks that were never allocated */
    bool is_growing; /* the host's wrapper of a system call may record while the file grows */
    ucsprof_live_file_t live_file;
} ucsprof_allocator_t;

extern ucsprof_allocator_t ucsprof_allocator;

/* True if ucsprof_block_alloc() is certain to fail now. It can succeed again later, when the disk
 * has space, so callers must not remember a failure. Takes no lock. */
static inline bool ucsprof_allocator_is_exhausted(const ucsprof_allocator_t *allocator)
{
    uint64_t retry_time = LOAD(allocator->retry_time);

    return retry_time != 0 && LOAD(allocator->free_list) == nullptr &&
           ucsprof_read_ticks() < retry_time;
}

/* Returns a zeroed block of kind UCSPROF_BLOCK_FREE, or nullptr if there is no space. */
ucsprof_block_t *ucsprof_block_alloc(ucsprof_allocator_t *allocator);

/* Needs the lock. block->used must cover every byte that was written. */
void ucsprof_block_free(ucsprof_allocator_t *allocator, ucsprof_block_t *block);

/* Makes `block` visible to readers. Call it after setting the other fields. */
static inline void ucsprof_block_publish(ucsprof_block_t *block, ucsprof_block_kind_t kind)
{
    RELEASE(block->kind, kind);
}

/* Frees the blocks that are linked by `next`. Needs the lock. */
void ucsprof_block_free_list(ucsprof_allocator_t *allocator, ucsprof_block_t *list);

#pragma GCC visibility pop

#endif
