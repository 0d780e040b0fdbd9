/* The state of one snapshot, and the functions that write its parts. */
#ifndef UCSPROF_SNAPSHOT_CONTEXT_H
#define UCSPROF_SNAPSHOT_CONTEXT_H

#include "format/live_history.h"
#include "snapshot/snapshot.h"

#include <sys/stat.h>

/* Growable anonymous memory. */
typedef struct {
    char *bytes;
    size_t size;
} ucsprof_buffer_t;

/* A position in a chain of blocks. */
typedef struct {
    uint64_t block;       /* its offset in the file */
    uint64_t index;       /* of the block in the chain */
    uint32_t item_offset; /* within the block */
} ucsprof_chain_position_t;

typedef struct {
    const ucsprof_snapshot_t *options;
    ucsprof_writer_t *writer;
    struct stat status; /* of the live file; not set for an in-process snapshot */
    bool is_running;
    uint64_t damaged_count;
    uint64_t end_time;     /* in ticks: the latest time at which the process is known to have run */
    uint64_t block_budget; /* block reads left; ends the traversal of a file with cyclic links */
    int64_t monotonic_shift;        /* ns from the caller's CLOCK_MONOTONIC to the process's */
    uint32_t last_context;          /* the highest serial that has a CONTEXT chunk */
    ucsprof_chain_position_t sites; /* of the first site that is not written yet */
    ucsprof_buffer_t items;
    ucsprof_buffer_t notes;
    ucsprof_buffer_t countdowns;
    ucsprof_buffer_t node_sums;
    ucsprof_buffer_t history_tickets; /* see history.c */
    size_t history_ticket_count;
    ucsprof_buffer_t unfinished_blocks; /* see blocks.c */
    size_t unfinished_count;
    ucsprof_control_t control;
    union {
        ucsprof_block_t block;
        ucsprof_log_block_t log;
        ucsprof_history_block_t history;
        ucsprof_inflight_entry_t
            inflight_entries[UCSPROF_BLOCK_SIZE / sizeof(ucsprof_inflight_entry_t)];
    } scratch;
    uint64_t counts[UCSPROF_BUCKETS];
    uint8_t histogram[UCSPROF_BUCKETS * (2 + UCSPROF_VARINT_MAX)];
} ucsprof_snapshot_context_t;

/* Returns a zeroed context, or nullptr with errno set. */
ucsprof_snapshot_context_t *ucsprof_snapshot_context_create(void);
void ucsprof_snapshot_context_destroy(ucsprof_snapshot_context_t *snapshot);

/* These read the live file at `offset`. A short read returns false and counts as damage. */
bool ucsprof_snapshot_read(ucsprof_snapshot_context_t *snapshot, void *buffer, size_t size,
                           uint64_t offset);
bool ucsprof_snapshot_read_block(ucsprof_snapshot_context_t *snapshot, void *buffer,
                                 uint64_t offset);

/* Reads the header of a block of items and its first block->used bytes. */
bool ucsprof_snapshot_read_items(ucsprof_snapshot_context_t *snapshot, ucsprof_block_t *block,
                                 uint64_t offset);

/* Makes `buffer` at least `size` bytes long. A failure sets the writer's error. */
bool ucsprof_snapshot_grow_buffer(ucsprof_snapshot_context_t *snapshot, ucsprof_buffer_t *buffer,
                                  size_t size);

void ucsprof_buffer_free(const ucsprof_buffer_t *buffer);

static inline bool ucsprof_snapshot_has_history(const ucsprof_snapshot_context_t *snapshot)
{
    return snapshot->control.header.features & UCSPROF_FEATURE_HISTORY &&
           !snapshot->options->omits_history;
}

static inline bool ucsprof_snapshot_copies_stream(const ucsprof_snapshot_context_t *snapshot)
{
    const ucsprof_snapshot_t *options = snapshot->options;

    return options->read_ops.read_live ? options->read_ops.read_stream != nullptr
                                       : options->stream_fd >= 0;
}

/* Writes PROCESS, CLOCK and PAUSES. Returns 0 or -EBADMSG. */
int ucsprof_snapshot_write_process(ucsprof_snapshot_context_t *snapshot);

/* Lists the blocks that may hold open scopes, requests in flight or stalls. */
void ucsprof_snapshot_find_unfinished(ucsprof_snapshot_context_t *snapshot);

/* Writes those, and reads no other block. */
void ucsprof_snapshot_write_unfinished(ucsprof_snapshot_context_t *snapshot);

/* Calls those two, and writes the sites that their entries may refer to, then END. */
void ucsprof_snapshot_write_end(ucsprof_snapshot_context_t *snapshot);

/* Writes the sites that no earlier call has written. */
void ucsprof_snapshot_write_sites(ucsprof_snapshot_context_t *snapshot);

/* Writes every thread context with its totals and its log. */
void ucsprof_snapshot_write_contexts(ucsprof_snapshot_context_t *snapshot);

/* `offset` is that of the thread context's first block. */
void ucsprof_snapshot_write_totals(ucsprof_snapshot_context_t *snapshot, uint64_t offset,
                                   uint32_t serial);
void ucsprof_snapshot_write_open_scopes(ucsprof_snapshot_context_t *snapshot, uint64_t offset,
                                        uint32_t serial);

/* Returns a thread context's record count and, if `should_write`, writes its ring. */
uint64_t ucsprof_snapshot_write_ring(ucsprof_snapshot_context_t *snapshot, uint64_t context_offset,
                                     uint32_t serial, bool should_write);
void ucsprof_snapshot_write_pinned_block(ucsprof_snapshot_context_t *snapshot, uint64_t offset);
void ucsprof_snapshot_write_stream(ucsprof_snapshot_context_t *snapshot);

/* `block` is the header of the STALLS block at `offset`. */
void ucsprof_snapshot_write_stalls(ucsprof_snapshot_context_t *snapshot,
                                   const ucsprof_block_t *block, uint64_t offset);

#endif
