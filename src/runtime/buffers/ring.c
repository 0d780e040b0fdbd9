/* Grows and rotates a thread context's ring of log blocks. */
#include "runtime/buffers/ring.h"

#include "runtime/state/lock.h"
#include "runtime/storage/block_allocator.h"

#include <sched.h>
#include <sys/param.h>

/* A small ring uses only part of each block, so that a rotation discards an eighth of it at most.
 */
constexpr unsigned MIN_BLOCK_COUNT = 8;
constexpr unsigned MAX_OPEN_RECORDS = 64;
constexpr uint32_t BLOCK_CAPACITY = (uint32_t)sizeof(((ucsprof_log_block_t *)nullptr)->records);

/* The space after ring->limit: for an ADVANCE, a CPU, the record itself, and padding. */
constexpr uint32_t BLOCK_MARGIN = 3 * UCSPROF_RECORD_MAX + 2 + UCSPROF_CHUNK_ALIGN;

/* The part of a block that ucsprof_ring_append() does not prefetch. */
constexpr size_t PREFETCHED_SIZE = 640;
constexpr size_t CACHE_LINE_SIZE = 64;

static uint32_t get_max_block_count(void)
{
    return ucsprof_config.mode & UCSPROF_MODE_STREAM
               ? UCSPROF_STREAM_BLOCKS
               : (uint32_t)MAX(ucsprof_config.log_size / UCSPROF_BLOCK_SIZE, MIN_BLOCK_COUNT);
}

static uint32_t get_usable_block_size(void)
{
    return ucsprof_config.mode & UCSPROF_MODE_STREAM
               ? BLOCK_CAPACITY
               : (uint32_t)MIN(ucsprof_config.log_size / MIN_BLOCK_COUNT, BLOCK_CAPACITY);
}

static void append_record(ucsprof_ring_t *ring, uint64_t time, const ucsprof_record_t *record)
{
    uint64_t delta = time - ring->live->last;

    ring->live->last = time;
    ucsprof_ring_append(ring, delta, record);
}

void ucsprof_ring_init(ucsprof_ring_t *ring, ucsprof_live_context_t *live,
                       const ucsprof_stack_t *stack, uint32_t serial)
{
    ring->live = live;
    ring->stack = stack;
    ring->serial = serial;
    ring->stream.next_sequence = &live->streamed;
}

uint64_t ucsprof_ring_get_record_count(const ucsprof_ring_t *ring)
{
    return ring->log ? ring->log->first + ring->log->head / UCSPROF_HEAD_RECORD
                     : ring->live->records;
}

void ucsprof_ring_log_cpu(ucsprof_ring_t *ring, uint64_t time)
{
    int cpu = ucsprof_config.extra & UCSPROF_EXTRA_CPU ? sched_getcpu() : -1;

    if (cpu >= 0 && cpu + 1 != ring->logged_cpu) {
        ring->logged_cpu = cpu + 1;
        append_record(ring, time,
                      &(ucsprof_record_t){.op = UCSPROF_OP_CPU, .param32 = (uint32_t)cpu});
    }
}

static void log_open_scopes(ucsprof_ring_t *ring, uint64_t time)
{
    const ucsprof_frame_t *frame = &ring->stack->root;

    for (unsigned count = 0; frame != ring->stack->top && count < MAX_OPEN_RECORDS;) {
        frame = frame->inner;
        if (ucsprof_frame_is_logged(frame)) {
            const ucsprof_live_frame_t *live = &frame->live;

            append_record(ring, time,
                          &(ucsprof_record_t){.op = UCSPROF_OP_OPEN,
                                              .site = live->site,
                                              .param64 = live->begin - live->suspended,
                                              .bytes = live->suspended ? &live->suspended : nullptr,
                                              .size = sizeof(live->suspended)});
            count++;
        }
    }
}

/* Opens ring->rotation.block, which follows the open block in the list. Idempotent. */
static void complete_rotation(ucsprof_ring_t *ring)
{
    ucsprof_log_block_t *block = ring->rotation.block;
    uint64_t time = ring->rotation.log.time;

    ucsprof_block_publish(&block->block, UCSPROF_BLOCK_FREE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    block->block.sealed = UCSPROF_SEAL_NONE;
    block->block.context = ring->serial;
    block->block.link = ring->rotation.link;
    block->log = ring->rotation.log;
    ring->next_sequence = block->log.sequence + 1;
    ring->open_block = block;
    ring->log = &block->log;
    ring->live->last = time;
    ring->logged_cpu = 0;
    log_open_scopes(ring, time);
    ucsprof_ring_log_cpu(ring, time);
    ring->limit =
        MIN((uint32_t)block->log.head + get_usable_block_size(), BLOCK_CAPACITY - BLOCK_MARGIN);
    ucsprof_block_publish(&block->block, UCSPROF_BLOCK_LOG);
    RELEASE(ring->live->log_block, block->block.offset);
    RELEASE(ring->rotation.block, nullptr);
}

static void open_block(ucsprof_ring_t *ring, ucsprof_log_block_t *block, uint64_t time)
{
    ring->rotation.link = ring->live->log_block == block->block.offset ? 0 : ring->live->log_block;
    ring->rotation.log = (ucsprof_log_t){.sequence = ring->next_sequence,
                                         .time = time,
                                         .first = ucsprof_ring_get_record_count(ring),
                                         .tid = ring->live->tid,
                                         .depth = ucsprof_stack_get_logged_depth(ring->stack)};
    RELEASE(ring->rotation.block, block);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    complete_rotation(ring);
}

bool ucsprof_ring_start(ucsprof_ring_t *ring, ucsprof_items_t *items)
{
    ucsprof_block_t *block;

    if (!(ucsprof_config.mode & UCSPROF_MODE_LOG)) {
        return true;
    }
    if (ring->pinned.outliers == nullptr) {
        ring->pinned.outliers =
            ucsprof_items_add_private(items, UCSPROF_OUTLIER_COUNT * sizeof(ucsprof_outlier_t));
    }
    block = ring->pinned.outliers ? ucsprof_block_alloc(&ucsprof_allocator) : nullptr;
    if (block == nullptr) {
        return false;
    }
    block->next = block->previous = block;
    ring->block_count = 1;
    open_block(ring, (void *)block, ring->live->last);
    return true;
}

/* A stream takes its chunks from the blocks. Otherwise the snapshot makes them, since the quick sum
 * stalls a record for less time. */
static void seal_open_block(ucsprof_ring_t *ring)
{
    ucsprof_log_block_t *block = ring->open_block;

    if (ucsprof_config.mode & UCSPROF_MODE_STREAM) {
        ucsprof_log_block_seal(block, ucsprof_process.control->header.run, ring->live->last);
        RELEASE(block->block.sealed, UCSPROF_SEAL_CHUNK);
    } else {
        block->log.end = ring->live->last;
        block->block.quick_sum = ucsprof_log_block_get_quick_sum(block);
        RELEASE(block->block.sealed, UCSPROF_SEAL_QUICK_SUM);
    }
}

/* ucsprof_block_free() zeroes block->used bytes, which must cover every use of the block. */
static void update_used_size(ucsprof_log_block_t *block)
{
    uint32_t used =
        (uint32_t)offsetof(ucsprof_log_block_t, records) + (uint32_t)block->log.head + BLOCK_MARGIN;

    block->block.used = MAX(block->block.used, MIN(used, UCSPROF_BLOCK_SIZE));
}

/* Returns a new block while the ring grows. Then it is the oldest one, unless that gets pinned. */
static ucsprof_block_t *get_next_block(ucsprof_ring_t *ring)
{
    ucsprof_block_t *open = &ring->open_block->block;
    ucsprof_block_t *oldest = open->next;
    ucsprof_block_t *second_oldest = oldest->next;
    ucsprof_block_t *block = ring->block_count < get_max_block_count()
                                 ? ucsprof_block_alloc(&ucsprof_allocator)
                                 : nullptr;

    if (block != nullptr) {
        ring->block_count++;
    } else if (ucsprof_stream_save_block(&ring->stream, (void *)oldest) || oldest == open ||
               (block = ucsprof_pinned_exchange(&ring->pinned, (void *)oldest,
                                                ring->block_count)) == nullptr) {
        return oldest;
    } else {
        open->next = second_oldest;
    }
    block->previous = open;
    block->next = open->next;
    block->next->previous = block;
    open->next = block;
    return block;
}

static void rotate_block(ucsprof_ring_t *ring, uint64_t time)
{
    ucsprof_log_block_t *oldest = (void *)ring->open_block->block.next;
    ucsprof_signal_guard_t guard;

    /* These cache misses overlap with the checksum. */
    for (size_t offset = 0; offset < PREFETCHED_SIZE; offset += CACHE_LINE_SIZE) {
        __builtin_prefetch((const char *)oldest + offset, 1);
    }
    update_used_size(ring->open_block);
    seal_open_block(ring);
    /* The signal guard's system calls would add 1% to every scope. */
    if (LIKELY(ring->block_count == get_max_block_count() &&
               !(ucsprof_config.mode & UCSPROF_MODE_STREAM) &&
               !ucsprof_pinned_is_worth_pinning(&ring->pinned, oldest, ring->block_count))) {
        open_block(ring, oldest, time);
        return;
    }
    ucsprof_signal_guard_enter(&guard);
    ucsprof_stream_offer(&ring->stream, ring->open_block);
    open_block(ring, (void *)get_next_block(ring), time);
    ucsprof_signal_guard_exit(&guard);
}

void ucsprof_ring_reserve(ucsprof_ring_t *ring, uint64_t time, uint32_t data_size)
{
    uint64_t gap = time - ring->live->last;

    if (!ucsprof_ring_has_space(ring, data_size)) {
        rotate_block(ring, time);
    } else if (gap >= UCSPROF_DELTA_LIMIT) {
        uint64_t steps = gap >> UCSPROF_DELTA_BITS;
        bool fits_site = steps <= UCSPROF_SITE_MASK;

        ring->live->last = time - gap % UCSPROF_DELTA_LIMIT;
        append_record(ring, time,
                      &(ucsprof_record_t){.op = UCSPROF_OP_ADVANCE,
                                          .site = fits_site ? (uint32_t)steps : 0,
                                          .param64 = fits_site ? 0 : steps << UCSPROF_DELTA_BITS});
    }
}

void ucsprof_ring_write(ucsprof_ring_t *ring, uint64_t time, const ucsprof_record_t *record)
{
    if (ring->log == nullptr) {
        ring->live->last = time;
        return;
    }
    ucsprof_ring_reserve(ring, time, record->size);
    append_record(ring, time, record);
}

uint32_t ucsprof_ring_recover(ucsprof_ring_t *ring)
{
    ucsprof_record_t record;
    const uint8_t *position;
    const uint8_t *end;
    uint32_t depth;

    if (ring->rotation.block != nullptr) {
        complete_rotation(ring);
    }
    ring->open_block->block.sealed = UCSPROF_SEAL_NONE;
    position = ring->open_block->records;
    end = position + (uint32_t)ring->log->head;
    depth = ring->log->depth;
    record.time = ring->log->time;
    while ((position = ucsprof_record_get(position, end, &record)) != nullptr) {
        depth += record.op == UCSPROF_OP_BEGIN;
        depth -= record.op == UCSPROF_OP_END || record.op == UCSPROF_OP_ABANDON ||
                 record.op == UCSPROF_OP_DISCARD;
    }
    ring->live->last = record.time;
    return depth;
}

void ucsprof_ring_clear(ucsprof_ring_t *ring)
{
    if (ring->log != nullptr) {
        ucsprof_pinned_clear(&ring->pinned);
        /* The record count restarts at 0. A snapshot skips the blocks from before the reset. */
        ring->log->first = 0;
        update_used_size(ring->open_block);
        ring->log->head = 0;
        ring->live->streamed = --ring->next_sequence;
        ring->stream.newest_sealed = nullptr;
        open_block(ring, ring->open_block, ring->live->last);
    }
}

void ucsprof_ring_stop(ucsprof_ring_t *ring)
{
    ucsprof_block_t *block;

    if (ring->log == nullptr) {
        return;
    }
    block = &ring->open_block->block;
    update_used_size(ring->open_block);
    ring->live->records = ucsprof_ring_get_record_count(ring);
    RELEASE(ring->live->log_block, 0);
    ring->log = nullptr;
    ucsprof_pinned_clear(&ring->pinned);
    for (; ring->block_count > 0; ring->block_count--) {
        ucsprof_block_t *next = block->next;

        ucsprof_block_free(&ucsprof_allocator, block);
        block = next;
    }
}

void ucsprof_ring_flush(ucsprof_ring_t *ring)
{
    ASSERT_LOCK_HELD();
    if (ring->log != nullptr && ucsprof_stream_is_running()) {
        seal_open_block(ring);
        ring->stream.newest_sealed = ring->open_block;
        if (ucsprof_stream_append_sealed(&ring->stream)) {
            ucsprof_ring_stop(ring);
        } else {
            ring->open_block->block.sealed = UCSPROF_SEAL_NONE;
        }
        ring->stream.newest_sealed = nullptr;
    }
}
