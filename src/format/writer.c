/* Writes chunks to a descriptor, through a buffer. */
#include "format/writer.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

constexpr size_t BUFFER_SIZE = (size_t)4 * UCSPROF_ENTRY_MAX;

static const uint8_t padding[UCSPROF_CHUNK_ALIGN];

uint64_t ucsprof_get_file_size_limit(void)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

void ucsprof_writer_open(ucsprof_writer_t *writer, int fd, int64_t offset, uint64_t run)
{
    int64_t start = offset >= 0 ? offset : lseek(fd, 0, SEEK_CUR);
    uint64_t limit = ucsprof_get_file_size_limit();
    void *buffer =
        mmap(nullptr, BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    *writer = (ucsprof_writer_t){
        .fd = fd,
        .error = buffer == MAP_FAILED ? -errno : 0,
        .run = (uint32_t)run,
        .max_written = start < 0 ? UINT64_MAX : limit - MIN(limit, (uint64_t)start),
        .offset = offset,
        .buffer = buffer == MAP_FAILED ? nullptr : buffer,
    };
}

static int write_buffer(const ucsprof_writer_t *writer)
{
    if (writer->written > writer->max_written) {
        return -EFBIG;
    }
    if (writer->sink != nullptr) {
        return writer->sink(writer->owner, writer->buffer, writer->used, (uint64_t)writer->offset);
    }
    for (size_t done = 0; done < writer->used;) {
        const uint8_t *from = writer->buffer + done;
        ssize_t result = writer->offset < 0 ? write(writer->fd, from, writer->used - done)
                                            : pwrite(writer->fd, from, writer->used - done,
                                                     writer->offset + (off_t)done);

        if (result < 0 && errno != EINTR) {
            return -errno;
        }
        done += (size_t)MAX(result, 0);
    }
    return 0;
}

static void flush_buffer(ucsprof_writer_t *writer)
{
    writer->error = writer->error ? writer->error : write_buffer(writer);
    if (writer->offset >= 0) {
        writer->offset += (int64_t)writer->used;
    }
    writer->used = 0;
}

static void commit_bytes(ucsprof_writer_t *writer, size_t size)
{
    writer->used += size;
    writer->written += size;
}

static void seal_open_chunk(ucsprof_writer_t *writer)
{
    ucsprof_chunk_t *chunk = writer->open_chunk;

    if (chunk != nullptr) {
        size_t padding_size = -(size_t)chunk->size % UCSPROF_CHUNK_ALIGN;

        memset(writer->buffer + writer->used, 0, padding_size);
        commit_bytes(writer, padding_size);
        ucsprof_chunk_seal(chunk, chunk + 1);
        writer->open_chunk = nullptr;
    }
}

/* Returns the fill level, at least writer->used, at which to flush raw bytes. A write that is
 * aligned in the file becomes one folio, and takes a fifth less time. */
static size_t get_flush_size(const ucsprof_writer_t *writer)
{
    size_t aligned_size = BUFFER_SIZE - (size_t)MAX(writer->offset, 0) % BUFFER_SIZE;

    return writer->used <= aligned_size ? aligned_size : BUFFER_SIZE;
}

void ucsprof_writer_put_bytes(ucsprof_writer_t *writer, const void *bytes, size_t size)
{
    seal_open_chunk(writer);
    for (size_t done = 0; writer->error == 0 && done < size;) {
        size_t flush_size = get_flush_size(writer);
        size_t part_size = MIN(size - done, flush_size - writer->used);

        memcpy(writer->buffer + writer->used, (const uint8_t *)bytes + done, part_size);
        commit_bytes(writer, part_size);
        done += part_size;
        if (writer->used == flush_size) {
            flush_buffer(writer);
        }
    }
}

void ucsprof_writer_put_chunk(ucsprof_writer_t *writer, const ucsprof_chunk_t *chunk,
                              const void *payload)
{
    ucsprof_writer_put_bytes(writer, chunk, sizeof(*chunk));
    ucsprof_writer_put_bytes(writer, payload, chunk->size);
    ucsprof_writer_put_bytes(writer, padding, -(size_t)chunk->size % UCSPROF_CHUNK_ALIGN);
}

void ucsprof_writer_put_entry(ucsprof_writer_t *writer, ucsprof_chunk_kind_t kind, uint32_t context,
                              const ucsprof_entry_t *entry)
{
    size_t max_size = ucsprof_entry_get_max_size(entry);
    ucsprof_chunk_t *chunk = writer->open_chunk;
    uint8_t *start;
    size_t size;

    if (writer->error == 0 && max_size > UCSPROF_ENTRY_MAX) {
        writer->error = -E2BIG;
    }
    if (writer->error != 0) {
        return;
    }
    if (chunk == nullptr || chunk->kind != kind || chunk->context != context ||
        chunk->size + max_size > UCSPROF_ENTRY_MAX) {
        seal_open_chunk(writer);
        if (writer->used + sizeof(*chunk) + UCSPROF_ENTRY_MAX > BUFFER_SIZE) {
            flush_buffer(writer);
        }
        chunk = writer->open_chunk = (void *)(writer->buffer + writer->used);
        *chunk = (ucsprof_chunk_t){.kind = kind, .run = writer->run, .context = context};
        commit_bytes(writer, sizeof(*chunk));
    }
    start = writer->buffer + writer->used;
    size = (size_t)(ucsprof_entry_put(start, entry) - start);
    chunk->size += (uint32_t)size;
    commit_bytes(writer, size);
}

int ucsprof_writer_close(ucsprof_writer_t *writer)
{
    if (writer->buffer != nullptr) {
        seal_open_chunk(writer);
        flush_buffer(writer);
        munmap(writer->buffer, BUFFER_SIZE);
        writer->buffer = nullptr;
    }
    return writer->error;
}
