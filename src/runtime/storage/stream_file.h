/* PROFILE_MODE=stream: appends chunks to the output. They are written, not mapped, so they take no
 * resident memory and work on any file system. */
#ifndef UCSPROF_RUNTIME_STORAGE_STREAM_FILE_H
#define UCSPROF_RUNTIME_STORAGE_STREAM_FILE_H

#include "runtime/state/process.h"

#include <sys/uio.h>

#pragma GCC visibility push(hidden)

/* Fork-local. */
typedef struct UCSPROF_PAGE_ALIGNED {
    /* In ticks: when to try again after a failure. 0 while appends succeed, and UINT64_MAX if
     * waiting cannot help. */
    uint64_t retry_time;
    bool is_appending; /* the host's wrapper of a system call may record during an append */
    bool is_damaged;   /* another program changed the output; the writer thread must recreate it */
} ucsprof_stream_file_t;

extern ucsprof_stream_file_t ucsprof_stream_file;

/* False if ucsprof_stream_file_append() is certain to fail now. Takes no lock. */
static inline bool ucsprof_stream_file_is_writable(const ucsprof_stream_file_t *stream)
{
    uint64_t retry_time = LOAD(stream->retry_time);

    return (ucsprof_config.mode & UCSPROF_MODE_STREAM) &&
           (retry_time == 0 || ucsprof_read_ticks() >= retry_time);
}

/* Appends complete chunks, unless that leaves less than `reserved_size` bytes on the disk for the
 * final snapshot. Returns false, with one warning, if nothing was appended. Needs the lock. */
bool ucsprof_stream_file_append(ucsprof_stream_file_t *stream, const struct iovec *pieces,
                                int piece_count, uint64_t reserved_size);

/* Resumes appending after the output has been recreated. Needs the lock. */
void ucsprof_stream_file_resume(ucsprof_stream_file_t *stream);

#pragma GCC visibility pop

#endif
