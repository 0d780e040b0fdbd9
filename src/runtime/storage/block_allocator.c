/* A free list of blocks, refilled from the live file. */
#include "runtime/storage/block_allocator.h"

#include "format/live_items.h"
#include "runtime/base/private_stack.h"
#include "runtime/state/clock.h"
#include "runtime/state/files.h"
#include "runtime/state/lock.h"

#include <sys/param.h>

ucsprof_allocator_t ucsprof_allocator;
UCSPROF_WIPE_ON_FORK(ucsprof_allocator);

/* Refills allocator->unused, or warns once that the file cannot grow. */
static void grow_file(void *argument)
{
    ucsprof_allocator_t *allocator = argument;
    int result;

    allocator->is_growing = true;
    result = ucsprof_live_file_grow(&allocator->live_file, &allocator->unused);
    allocator->is_growing = false;
    STORE(allocator->retry_time, result ? ucsprof_timebase_get_retry_time(&ucsprof_timebase) : 0);
    if (result != 0 && !ucsprof_process.is_exiting) {
        UCSPROF_WARN_ONCE(ucsprof_process.warned_no_space,
                          "cannot grow the live file %s: %s; until it can grow, records that do "
                          "not fit are counted as dropped",
                          ucsprof_files.live.path, ucsprof_get_error_text(result));
    }
}

static ucsprof_block_t *alloc_unused_block(ucsprof_allocator_t *allocator)
{
    ucsprof_block_range_t *unused = &allocator->unused;
    ucsprof_block_t *block;

    if (unused->count == 0 && !allocator->is_growing &&
        !ucsprof_allocator_is_exhausted(allocator)) {
        ucsprof_call_on_private_stack(grow_file, allocator);
    }
    if (unused->count == 0) {
        return nullptr;
    }
    block = (ucsprof_block_t *)unused->address;
    block->offset = unused->offset;
    unused->address += UCSPROF_BLOCK_SIZE;
    unused->offset += UCSPROF_BLOCK_SIZE;
    unused->count--;
    return block;
}

ucsprof_block_t *ucsprof_block_alloc(ucsprof_allocator_t *allocator)
{
    ucsprof_signal_guard_t guard;
    ucsprof_block_t *block;

    if (ucsprof_allocator_is_exhausted(allocator)) {
        return nullptr;
    }
    ucsprof_lock(&guard);
    block = allocator->free_list;
    if (block != nullptr) {
        STORE(allocator->free_list, block->next);
        block->next = nullptr;
    } else {
        block = alloc_unused_block(allocator);
    }
    ucsprof_unlock(&guard);
    if (block != nullptr) {
        block->used = sizeof(*block);
    }
    return block;
}

void ucsprof_block_free(ucsprof_allocator_t *allocator, ucsprof_block_t *block)
{
    ASSERT_LOCK_HELD();
    ucsprof_block_publish(block, UCSPROF_BLOCK_FREE);
    /* An interrupted item may have left its key just past block->used. */
    memset(block + 1, 0, MIN(block->used + UCSPROF_REF_UNIT, UCSPROF_BLOCK_SIZE) - sizeof(*block));
    *block = (ucsprof_block_t){.offset = block->offset, .next = allocator->free_list};
    STORE(allocator->free_list, block);
}

void ucsprof_block_free_list(ucsprof_allocator_t *allocator, ucsprof_block_t *list)
{
    while (list != nullptr) {
        ucsprof_block_t *next = list->next;

        ucsprof_block_free(allocator, list);
        list = next;
    }
}
