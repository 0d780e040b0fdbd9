/* Reads the live file for a snapshot, and manages the memory of the snapshot. */
#include "snapshot/context.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

bool ucsprof_snapshot_read(ucsprof_snapshot_context_t *snapshot, void *buffer, size_t size,
                           uint64_t offset)
{
    const ucsprof_snapshot_t *options = snapshot->options;
    bool is_complete = options->read_ops.read_live
                           ? options->read_ops.read_live(buffer, size, offset)
                           : pread(options->live_fd, buffer, size, (off_t)offset) == (ssize_t)size;

    snapshot->damaged_count += !is_complete;
    return is_complete;
}

static bool consume_block_budget(ucsprof_snapshot_context_t *snapshot)
{
    if (snapshot->block_budget == 0) {
        snapshot->damaged_count++;
        return false;
    }
    snapshot->block_budget -= !snapshot->is_running;
    return true;
}

bool ucsprof_snapshot_read_block(ucsprof_snapshot_context_t *snapshot, void *buffer,
                                 uint64_t offset)
{
    return consume_block_budget(snapshot) &&
           ucsprof_snapshot_read(snapshot, buffer, UCSPROF_BLOCK_SIZE, offset);
}

bool ucsprof_snapshot_read_items(ucsprof_snapshot_context_t *snapshot, ucsprof_block_t *block,
                                 uint64_t offset)
{
    size_t end;

    if (!consume_block_budget(snapshot) ||
        !ucsprof_snapshot_read(snapshot, block, sizeof(*block), offset)) {
        return false;
    }
    end =
        ucsprof_align(MIN(MAX(block->used, sizeof(*block)), UCSPROF_BLOCK_SIZE), sizeof(uint64_t));
    return ucsprof_snapshot_read(snapshot, block + 1, end - sizeof(*block),
                                 offset + sizeof(*block));
}

static void *map_anonymous(size_t size)
{
    return mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void ucsprof_buffer_free(const ucsprof_buffer_t *buffer)
{
    if (buffer->bytes != nullptr) {
        munmap(buffer->bytes, buffer->size);
    }
}

bool ucsprof_snapshot_grow_buffer(ucsprof_snapshot_context_t *snapshot, ucsprof_buffer_t *buffer,
                                  size_t size)
{
    void *bytes;

    if (size <= buffer->size) {
        return true;
    }
    size = ucsprof_align(MAX(size, 2 * buffer->size), 1U << 16);
    bytes = buffer->bytes ? mremap(buffer->bytes, buffer->size, size, MREMAP_MAYMOVE)
                          : map_anonymous(size);
    if (bytes == MAP_FAILED) {
        snapshot->writer->error = -errno;
        return false;
    }
    *buffer = (ucsprof_buffer_t){bytes, size};
    return true;
}

ucsprof_snapshot_context_t *ucsprof_snapshot_context_create(void)
{
    ucsprof_snapshot_context_t *snapshot = map_anonymous(sizeof(*snapshot));

    return snapshot == MAP_FAILED ? nullptr : snapshot;
}

void ucsprof_snapshot_context_destroy(ucsprof_snapshot_context_t *snapshot)
{
    ucsprof_buffer_free(&snapshot->items);
    ucsprof_buffer_free(&snapshot->notes);
    ucsprof_buffer_free(&snapshot->countdowns);
    ucsprof_buffer_free(&snapshot->node_sums);
    ucsprof_buffer_free(&snapshot->history_tickets);
    ucsprof_buffer_free(&snapshot->unfinished_blocks);
    munmap(snapshot, sizeof(*snapshot));
}
