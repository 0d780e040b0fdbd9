/* PROFILE_MODE=stream: a ring's sealed blocks are appended to the output before it reuses them.
 * While the stream is stopped, the ring overwrites them. */
#ifndef UCSPROF_RUNTIME_BUFFERS_STREAM_H
#define UCSPROF_RUNTIME_BUFFERS_STREAM_H

#include "format/live_items.h"
#include "runtime/storage/stream_file.h"

#pragma GCC visibility push(hidden)

/* The size of a ring in this mode. */
constexpr unsigned UCSPROF_STREAM_BLOCKS = 64;

/* One ring's position in the stream. */
typedef struct {
    ucsprof_log_block_t *newest_sealed;
    uint64_t *next_sequence; /* of the first block that is not in the stream; in the live file */
    bool has_batch;          /* for the writer thread */
} ucsprof_stream_t;

static inline bool ucsprof_stream_is_running(void)
{
    return ucsprof_stream_file_is_writable(&ucsprof_stream_file);
}

/* Sets the number of rings for which the stream leaves disk space, for the final snapshot. Needs
 * the lock. */
void ucsprof_stream_set_ring_count(uint32_t ring_count);

/* Hands over a block that was just sealed, and wakes the writer thread for each batch. */
void ucsprof_stream_offer(ucsprof_stream_t *stream, ucsprof_log_block_t *block);

/* Appends the sealed blocks that are not in the stream yet. Returns false if it could not. Needs
 * the lock. The writer thread may call it: the ring's owner leaves those blocks and their links
 * unchanged until they are appended. */
bool ucsprof_stream_append_sealed(ucsprof_stream_t *stream);

/* Returns true once `block` is in the stream, appending it if the writer thread is behind. */
bool ucsprof_stream_save_block(ucsprof_stream_t *stream, const ucsprof_log_block_t *block);

/* Appends a PAST_CONTEXT chunk, which names the log of a retired context. Needs the lock. */
void ucsprof_stream_append_context(const ucsprof_live_context_t *context, uint32_t serial);

#pragma GCC visibility pop

#endif
