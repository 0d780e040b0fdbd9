/* A doubly linked queue of JOURNAL or HISTORY blocks. */
#ifndef UCSPROF_RUNTIME_HISTORY_BLOCK_QUEUE_H
#define UCSPROF_RUNTIME_HISTORY_BLOCK_QUEUE_H

#include "format/live_history.h"

/* A zeroed queue is empty. */
typedef struct {
    ucsprof_history_block_t *head; /* the oldest */
    ucsprof_history_block_t *tail;
    uint32_t count;
} ucsprof_block_queue_t;

static inline ucsprof_history_block_t *ucsprof_queue_get_next(const ucsprof_history_block_t *block)
{
    return (ucsprof_history_block_t *)block->block.next;
}

/* Moves all blocks of `source` to the end of `queue`. */
static inline void ucsprof_queue_append(ucsprof_block_queue_t *queue, ucsprof_block_queue_t *source)
{
    if (queue->count == 0) {
        *queue = *source;
    } else if (source->count > 0) {
        queue->tail->block.next = &source->head->block;
        source->head->block.previous = &queue->tail->block;
        queue->tail = source->tail;
        queue->count += source->count;
    }
    *source = (ucsprof_block_queue_t){};
}

static inline void ucsprof_queue_push(ucsprof_block_queue_t *queue, ucsprof_history_block_t *block)
{
    block->block.next = block->block.previous = nullptr;
    ucsprof_queue_append(queue, &(ucsprof_block_queue_t){block, block, 1});
}

/* `block` is in `queue`. Returns it. */
static inline ucsprof_history_block_t *ucsprof_queue_remove(ucsprof_block_queue_t *queue,
                                                            ucsprof_history_block_t *block)
{
    ucsprof_block_t *next = block->block.next;
    ucsprof_block_t *previous = block->block.previous;

    if (next != nullptr) {
        next->previous = previous;
    } else {
        queue->tail = (ucsprof_history_block_t *)previous;
    }
    if (previous != nullptr) {
        previous->next = next;
    } else {
        queue->head = (ucsprof_history_block_t *)next;
    }
    queue->count--;
    return block;
}

#endif
