/* Writes chunks to a descriptor, through a buffer. Async-signal-safe. After the first error
 * nothing more is written, and ucsprof_writer_close() returns that error. */
#ifndef UCSPROF_FORMAT_WRITER_H
#define UCSPROF_FORMAT_WRITER_H

#include "format/chunk.h"
#include "format/entry.h"

constexpr unsigned UCSPROF_ENTRY_MAX = 64 << 10;

/* Writes all `size` bytes at `offset`. Returns 0 or a negative errno. */
typedef int (*ucsprof_sink_t)(void *owner, const void *bytes, size_t size, uint64_t offset);

typedef struct {
    int fd;
    ucsprof_sink_t sink; /* if the caller sets it, it is called in place of writing to `fd` */
    void *owner;         /* the sink's first argument */
    int error;
    uint32_t run;         /* for the headers of entry chunks; the caller may change it */
    uint64_t written;     /* bytes accepted so far, including buffered ones */
    uint64_t max_written; /* from RLIMIT_FSIZE */
    int64_t offset;       /* of the buffer in the file, or -1 to use the descriptor's position */
    uint8_t *buffer;
    size_t used;
    ucsprof_chunk_t *open_chunk; /* the last chunk in `buffer`, if entries can be added to it */
} ucsprof_writer_t;

/* Writes from `offset` on, or from the descriptor's position if that is -1. */
void ucsprof_writer_open(ucsprof_writer_t *writer, int fd, int64_t offset, uint64_t run);

/* Writes raw bytes: the file header, or complete chunks. */
void ucsprof_writer_put_bytes(ucsprof_writer_t *writer, const void *bytes, size_t size);

/* Writes a chunk whose checksums are set, and its padding. */
void ucsprof_writer_put_chunk(ucsprof_writer_t *writer, const ucsprof_chunk_t *chunk,
                              const void *payload);

/* Consecutive entries with the same `kind` and `context` share a chunk. */
void ucsprof_writer_put_entry(ucsprof_writer_t *writer, ucsprof_chunk_kind_t kind, uint32_t context,
                              const ucsprof_entry_t *entry);

/* Flushes. Returns 0 or a negative errno, and leaves the descriptor open. */
int ucsprof_writer_close(ucsprof_writer_t *writer);

/* The largest file that this process may write without getting SIGXFSZ. */
uint64_t ucsprof_get_file_size_limit(void);

#endif
