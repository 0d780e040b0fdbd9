/* Appends a ring's sealed blocks to the stream. */
#include "runtime/buffers/stream.h"

#include "runtime/state/background_thread.h"
#include "runtime/state/lock.h"

#include <sys/param.h>

constexpr unsigned BATCH_BLOCKS = UCSPROF_STREAM_BLOCKS / 4;

static uint64_t reserved_size;

void ucsprof_stream_set_ring_count(uint32_t ring_count)
{
    ASSERT_LOCK_HELD();
    reserved_size = (uint64_t)ring_count * UCSPROF_STREAM_BLOCKS * UCSPROF_BLOCK_SIZE;
}

bool ucsprof_stream_append_sealed(ucsprof_stream_t *stream)
{
    bool is_writable = ucsprof_stream_is_running() && !ucsprof_process.is_exiting;
    ucsprof_log_block_t *block = is_writable ? ACQUIRE(stream->newest_sealed) : nullptr;
    uint64_t end = block ? block->log.sequence + 1 : 0;
    uint64_t count = MIN(end - MIN(end, *stream->next_sequence), UCSPROF_STREAM_BLOCKS);
    struct iovec pieces[UCSPROF_STREAM_BLOCKS];

    ASSERT_LOCK_HELD();
    for (uint64_t i = count; i > 0; i--) {
        pieces[i - 1] = (struct iovec){&block->chunk, ucsprof_chunk_get_span(&block->chunk)};
        block = i > 1 ? (void *)block->block.previous : nullptr;
    }
    if (!is_writable || (count > 0 && !ucsprof_stream_file_append(&ucsprof_stream_file, pieces,
                                                                  (int)count, reserved_size))) {
        return false;
    }
    RELEASE(*stream->next_sequence, MAX(end, *stream->next_sequence));
    return true;
}

void ucsprof_stream_offer(ucsprof_stream_t *stream, ucsprof_log_block_t *block)
{
    RELEASE(stream->newest_sealed, block);
    if (ucsprof_stream_is_running() && (block->log.sequence + 1) % BATCH_BLOCKS == 0) {
        STORE(stream->has_batch, true);
        ucsprof_writer_thread_wake();
    }
}

bool ucsprof_stream_save_block(ucsprof_stream_t *stream, const ucsprof_log_block_t *block)
{
    bool is_saved = block->log.sequence < ACQUIRE(*stream->next_sequence);
    ucsprof_signal_guard_t guard;

    if (!(ucsprof_config.mode & UCSPROF_MODE_STREAM)) {
        return is_saved;
    }
    if (is_saved && block != stream->newest_sealed) {
        return true;
    }
    ucsprof_lock(&guard);
    is_saved = is_saved || ucsprof_stream_append_sealed(stream);
    /* The caller reuses `block` either way, so a stream that resumes must not read it. */
    RELEASE(*stream->next_sequence, MAX(block->log.sequence + 1, *stream->next_sequence));
    if (block == stream->newest_sealed) {
        STORE(stream->newest_sealed, nullptr);
    }
    ucsprof_unlock(&guard);
    return is_saved;
}

void ucsprof_stream_append_context(const ucsprof_live_context_t *context, uint32_t serial)
{
    ucsprof_entry_t entry = ucsprof_context_to_entry(context);
    struct {
        ucsprof_chunk_t chunk;
        uint8_t payload[2 * UCSPROF_CONTEXT_NAME_SIZE +
                        UCSPROF_VARINT_MAX * (UCSPROF_CONTEXT_NUMBERS + 6)];
    } past = {};
    uint8_t *end = ucsprof_entry_put(past.payload, &entry);

    past.chunk =
        ucsprof_chunk_create(UCSPROF_CHUNK_PAST_CONTEXT, ucsprof_process.control->header.run,
                             serial, past.payload, (size_t)(end - past.payload));
    ucsprof_stream_file_append(&ucsprof_stream_file,
                               &(struct iovec){&past, ucsprof_chunk_get_span(&past.chunk)}, 1,
                               reserved_size);
}
