/* A thread context's log: a ring of blocks, each of which is a chunk that decodes on its own. */
#ifndef UCSPROF_RUNTIME_BUFFERS_RING_H
#define UCSPROF_RUNTIME_BUFFERS_RING_H

#include "runtime/buffers/frame.h"
#include "runtime/buffers/items.h"
#include "runtime/buffers/pinned_blocks.h"
#include "runtime/buffers/stream.h"

#pragma GCC visibility push(hidden)

typedef struct {
    ucsprof_log_t *log; /* of the open block; nullptr without a log */
    uint32_t limit;     /* a record must start at or before this offset in the open block */
    int logged_cpu;     /* the CPU that the open block states, plus 1 */
    ucsprof_pinned_blocks_t pinned;

    ucsprof_live_context_t *live; /* of the owner */
    const ucsprof_stack_t *stack; /* each block starts with its open scopes */
    uint32_t serial;
    uint32_t block_count;
    uint64_t next_sequence;
    ucsprof_log_block_t *open_block; /* the list is circular, so the next block is the oldest */
    /* A rotation in progress, which is repeated if siglongjmp() interrupts it. */
    struct {
        ucsprof_log_block_t *block;
        uint64_t link;
        ucsprof_log_t log;
    } rotation;
    ucsprof_stream_t stream;
} ucsprof_ring_t;

/* True if the open block can take a record with `data_size` bytes of data. */
UCSPROF_HOT bool ucsprof_ring_has_space(const ucsprof_ring_t *ring, uint32_t data_size)
{
    return (uint32_t)ring->log->head + data_size <= ring->limit;
}

/* Appends `record`, `delta` ticks after the previous one. The open block must have space, and
 * `delta` be below UCSPROF_DELTA_LIMIT. */
UCSPROF_HOT void ucsprof_ring_append(ucsprof_ring_t *ring, uint64_t delta,
                                     const ucsprof_record_t *record)
{
    ucsprof_log_t *log = ring->log;
    uint64_t head = log->head;
    uint8_t *position = (uint8_t *)(log + 1) + (uint32_t)head;
    uint32_t size = ucsprof_record_put(position, (uint32_t)delta, record);

    /* The ring is larger than the caches, and an atomic operation waits for earlier stores. */
    if (record->op != UCSPROF_OP_END) {
        __builtin_prefetch(position + 512, 1);
    }
    /* Publishes the record to readers. */
    RELEASE(log->head, head + size + (record->op < UCSPROF_OP_UNCOUNTED ? UCSPROF_HEAD_RECORD : 0));
}

/* The same for a short END, followed by `record` at the same time. That has no parameters. */
UCSPROF_HOT void ucsprof_ring_append_with_end(ucsprof_ring_t *ring, uint64_t delta,
                                              const ucsprof_record_t *record)
{
    ucsprof_log_t *log = ring->log;
    uint64_t head = log->head;
    uint8_t *position = (uint8_t *)(log + 1) + (uint32_t)head;
    uint32_t size =
        ucsprof_record_put(position, (uint32_t)delta, &(ucsprof_record_t){.op = UCSPROF_OP_END});

    size += ucsprof_record_put(position + size, 0, record);
    RELEASE(log->head, head + size + 2 * UCSPROF_HEAD_RECORD);
}

/* `ring` is zeroed. It has no blocks until ucsprof_ring_start(). */
void ucsprof_ring_init(ucsprof_ring_t *ring, ucsprof_live_context_t *live,
                       const ucsprof_stack_t *stack, uint32_t serial);

/* Opens the first block, if the mode has a log. Returns false if there is no space. */
bool ucsprof_ring_start(ucsprof_ring_t *ring, ucsprof_items_t *items);

/* Frees the blocks. Needs the lock. */
void ucsprof_ring_stop(ucsprof_ring_t *ring);

/* If the stream is running, appends the whole log to it and frees the blocks. Needs the lock. */
void ucsprof_ring_flush(ucsprof_ring_t *ring);

/* Rotates the ring or logs a time step as needed, so that a record at `time` with `data_size` bytes
 * of data can be appended. */
void ucsprof_ring_reserve(ucsprof_ring_t *ring, uint64_t time, uint32_t data_size);

/* Reserves and appends. `time` is not before live->last, and becomes it. Without a log, does only
 * that. */
void ucsprof_ring_write(ucsprof_ring_t *ring, uint64_t time, const ucsprof_record_t *record);

/* With PROFILE_EXTRA=cpu, logs the thread's CPU if it has changed. Space must be reserved. */
void ucsprof_ring_log_cpu(ucsprof_ring_t *ring, uint64_t time);

/* Offers a call that has just ended as an outlier. `is_ranked` says that it has reached the
 * threshold of its accumulator, so it may be the slowest of its second. */
static inline void ucsprof_ring_offer_call(ucsprof_ring_t *ring, uint32_t site, uint64_t begin,
                                           uint64_t end, bool is_ranked)
{
    if (ring->log != nullptr &&
        (is_ranked || ucsprof_pinned_is_candidate(&ring->pinned, site, end - begin))) {
        ucsprof_pinned_offer_call(&ring->pinned, site, begin, end, ring->open_block,
                                  ring->block_count);
    }
}

/* Discards all records. Needs the lock. */
void ucsprof_ring_clear(ucsprof_ring_t *ring);

/* After siglongjmp() has interrupted a record: sets live->last to the time of the last complete
 * one, and returns the number of scopes that the log leaves open. */
uint32_t ucsprof_ring_recover(ucsprof_ring_t *ring);

/* Returns the number of records written, including overwritten ones. */
uint64_t ucsprof_ring_get_record_count(const ucsprof_ring_t *ring);

#pragma GCC visibility pop

#endif
