/* Writes the log chunks of a snapshot: rings, pinned blocks and the stream. */
#include "snapshot/context.h"

#include <sys/param.h>
#include <unistd.h>

constexpr size_t LOG_HEADER_SIZE = offsetof(ucsprof_log_block_t, records);

/* Makes a chunk of the copy of a sealed block, if it is not one yet. Returns false if it is
 * damaged.
 */
static bool verify_sealed_copy(const ucsprof_snapshot_context_t *snapshot,
                               ucsprof_log_block_t *block)
{
    if (block->block.sealed == UCSPROF_SEAL_QUICK_SUM) {
        bool is_valid = (uint32_t)block->log.head <= sizeof(block->records) &&
                        block->block.quick_sum == ucsprof_log_block_get_quick_sum(block);

        if (is_valid) {
            ucsprof_log_block_seal(block, snapshot->writer->run, block->log.end);
        }
        return is_valid;
    }
    return ucsprof_chunk_is_valid(&block->chunk) &&
           block->chunk.size <= sizeof(block->log) + sizeof(block->records) &&
           ucsprof_payload_is_valid(&block->chunk, &block->log);
}

/* Makes a chunk of the block that a thread context is still filling. */
static bool seal_copy(ucsprof_snapshot_context_t *snapshot, ucsprof_log_block_t *block)
{
    uint32_t size = (uint32_t)block->log.head;
    ucsprof_record_t record = {.time = block->log.time};
    const uint8_t *cursor = size <= sizeof(block->records) ? block->records : nullptr;

    while (cursor != nullptr && cursor < block->records + size) {
        cursor = ucsprof_record_get(cursor, block->records + size, &record);
    }
    if (cursor == nullptr) {
        return false;
    }
    ucsprof_log_block_seal(block, snapshot->writer->run, record.time);
    return true;
}

static size_t get_used_size(const ucsprof_log_block_t *block)
{
    return MIN(ucsprof_align((uint32_t)block->log.head, sizeof(uint64_t)), sizeof(block->records));
}

/* Reads log.head before the records that it covers, and afterwards checks that the block has not
 * been reused. */
static bool read_open_block(ucsprof_snapshot_context_t *snapshot, uint64_t offset, uint32_t serial)
{
    ucsprof_log_block_t *block = &snapshot->scratch.log;
    ucsprof_log_t after;

    if (!ucsprof_snapshot_read(snapshot, block, LOG_HEADER_SIZE, offset) ||
        !ucsprof_snapshot_read(snapshot, block->records, get_used_size(block),
                               offset + LOG_HEADER_SIZE) ||
        !ucsprof_snapshot_read(snapshot, &after, sizeof(after),
                               offset + offsetof(ucsprof_log_block_t, log))) {
        return false;
    }
    return block->block.kind == UCSPROF_BLOCK_LOG && block->block.context == serial &&
           after.sequence == block->log.sequence && after.head >= block->log.head &&
           seal_copy(snapshot, block);
}

/* Writes the open block in snapshot->scratch and then its predecessors. Newest first, so that if
 * the thread overwrites the oldest blocks meanwhile, the copied ones are still contiguous. */
static void write_blocks_backward(ucsprof_snapshot_context_t *snapshot,
                                  const ucsprof_live_context_t *context)
{
    ucsprof_log_block_t *block = &snapshot->scratch.log;
    uint32_t serial = block->block.context;
    bool is_valid = true;

    for (uint64_t sequence = block->log.sequence;; sequence--) {
        if (is_valid &&
            (block->log.sequence != sequence || block->log.time < snapshot->control.start)) {
            return;
        }
        if (is_valid && block->log.head >= UCSPROF_HEAD_RECORD) {
            ucsprof_writer_put_chunk(snapshot->writer, &block->chunk, &block->log);
        }
        if (sequence <= context->streamed || block->block.link == 0 ||
            !ucsprof_snapshot_read_block(snapshot, block, block->block.link) ||
            block->block.kind != UCSPROF_BLOCK_LOG || block->block.context != serial ||
            block->block.sealed == UCSPROF_SEAL_NONE) {
            return;
        }
        is_valid = verify_sealed_copy(snapshot, block);
        if (!is_valid && snapshot->is_running) {
            return;
        }
        snapshot->damaged_count += !is_valid;
    }
}

uint64_t ucsprof_snapshot_write_ring(ucsprof_snapshot_context_t *snapshot, uint64_t context_offset,
                                     uint32_t serial, bool should_write)
{
    const ucsprof_log_t *log = &snapshot->scratch.log.log;
    ucsprof_live_context_t live_context;

    for (int attempts_left = snapshot->is_running ? 100 : 1; attempts_left > 0; attempts_left--) {
        if (!ucsprof_snapshot_read(snapshot, &live_context, sizeof(live_context), context_offset)) {
            return 0;
        }
        if (live_context.log_block == 0) {
            return live_context.records;
        }
        if (read_open_block(snapshot, live_context.log_block, serial)) {
            uint64_t records = log->first + log->head / UCSPROF_HEAD_RECORD;

            if (should_write) {
                write_blocks_backward(snapshot, &live_context);
            }
            return records;
        }
    }
    snapshot->damaged_count += !should_write;
    return 0;
}

void ucsprof_snapshot_write_pinned_block(ucsprof_snapshot_context_t *snapshot, uint64_t offset)
{
    ucsprof_log_block_t *block = &snapshot->scratch.log;

    if (!ucsprof_snapshot_read_block(snapshot, block, offset) ||
        block->block.kind != UCSPROF_BLOCK_PINNED) {
        return;
    }
    if (!verify_sealed_copy(snapshot, block)) {
        snapshot->damaged_count += !snapshot->is_running;
    } else if (block->log.time >= snapshot->control.start) {
        ucsprof_chunk_relabel(&block->chunk, UCSPROF_CHUNK_PINNED);
        ucsprof_writer_put_chunk(snapshot->writer, &block->chunk, &block->log);
    }
}

static ssize_t read_stream(ucsprof_snapshot_context_t *snapshot, uint64_t offset)
{
    const ucsprof_snapshot_t *options = snapshot->options;

    return options->read_ops.read_stream
               ? options->read_ops.read_stream(&snapshot->scratch, sizeof(snapshot->scratch),
                                               offset)
               : pread(options->stream_fd, &snapshot->scratch, sizeof(snapshot->scratch),
                       (off_t)offset);
}

void ucsprof_snapshot_write_stream(ucsprof_snapshot_context_t *snapshot)
{
    ucsprof_chunk_t *chunk = (void *)&snapshot->scratch;
    uint64_t offset = sizeof(ucsprof_header_t);

    for (; offset < snapshot->control.stream_end && snapshot->writer->error == 0;
         offset += ucsprof_chunk_get_span(chunk)) {
        ssize_t size = read_stream(snapshot, offset);
        bool is_stream;

        if (size < (ssize_t)sizeof(*chunk) || !ucsprof_chunk_is_valid(chunk)) {
            snapshot->damaged_count++;
            return;
        }
        is_stream = chunk->kind == UCSPROF_CHUNK_LOG || chunk->kind == UCSPROF_CHUNK_PAST_CONTEXT;
        if (is_stream && sizeof(*chunk) + chunk->size <= (size_t)size) {
            ucsprof_writer_put_chunk(snapshot->writer, chunk, chunk + 1);
        } else {
            snapshot->damaged_count += is_stream;
        }
    }
}
