/* Copies the chunks that the watchdog has stored in STALLS blocks. */
#include "format/live_stalls.h"
#include "snapshot/context.h"

constexpr int MAX_READ_ATTEMPTS = 3;

/* Returns false if the watchdog was rewriting the slot during every attempt. */
static bool read_slot(ucsprof_snapshot_context_t *snapshot, uint64_t offset, size_t size)
{
    ucsprof_chunk_t first;

    for (int attempt = 0; attempt < MAX_READ_ATTEMPTS; attempt++) {
        if (!ucsprof_snapshot_read(snapshot, &first, sizeof(first), offset) || first.kind == 0 ||
            !ucsprof_snapshot_read(snapshot, &snapshot->scratch, size, offset) ||
            !ucsprof_snapshot_read(snapshot, &first, sizeof(first), offset)) {
            return false;
        }
        if (memcmp(&first, &snapshot->scratch, sizeof(first)) == 0) {
            return true;
        }
    }
    return false;
}

static void write_slot(ucsprof_snapshot_context_t *snapshot, size_t size)
{
    const char *slot = (const char *)&snapshot->scratch;

    for (size_t offset = 0; offset + sizeof(ucsprof_chunk_t) <= size;) {
        const ucsprof_chunk_t *chunk = (const void *)(slot + offset);

        offset += ucsprof_chunk_get_span(chunk);
        /* A kill can leave a header half written, so an invalid one is no damage. */
        if (!ucsprof_chunk_kind_is_of_stalls(chunk->kind) || !ucsprof_chunk_is_valid(chunk) ||
            offset > size) {
            return;
        }
        if (!ucsprof_payload_is_valid(chunk, chunk + 1)) {
            snapshot->damaged_count += !snapshot->is_running;
            return;
        }
        ucsprof_writer_put_chunk(snapshot->writer, chunk, chunk + 1);
    }
}

void ucsprof_snapshot_write_stalls(ucsprof_snapshot_context_t *snapshot,
                                   const ucsprof_block_t *block, uint64_t offset)
{
    uint64_t size = block->index;

    if (size < sizeof(ucsprof_chunk_t) || size > UCSPROF_MAX_SLOT_SIZE ||
        size % UCSPROF_CHUNK_ALIGN != 0) {
        snapshot->damaged_count++;
        return;
    }
    for (uint64_t start = sizeof(*block); start + size <= UCSPROF_BLOCK_SIZE; start += size) {
        if (read_slot(snapshot, offset + start, size)) {
            write_slot(snapshot, size);
        }
    }
}
