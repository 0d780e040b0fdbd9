/* Converts a live file into a process's section. This one routine serves exit, ucsprof_dump(),
 * triggers, profile_ctl, and the reader of a running or killed process's file. It validates a
 * private copy of everything it reads, calls no malloc(), and does not stop the process. */
#ifndef UCSPROF_SNAPSHOT_SNAPSHOT_H
#define UCSPROF_SNAPSHOT_SNAPSHOT_H

#include "format/fields.h"
#include "format/writer.h"

#include <sys/types.h>

/* Callbacks by which a process reads its own files, since the program may close any descriptor. */
typedef struct {
    bool (*read_live)(void *buffer, size_t size, uint64_t offset);
    /* Like pread(). If nullptr, the stream's chunks are not copied. */
    ssize_t (*read_stream)(void *buffer, size_t size, uint64_t offset);
} ucsprof_snapshot_read_ops_t;

typedef struct {
    int live_fd;
    /* UCSPROF_PROCESS_ENDED of a process that still runs: EXIT, RUNNING or SNAPSHOT. */
    ucsprof_ended_t ended;
    /* Set only by the process itself, which must retire no thread context meanwhile. */
    ucsprof_snapshot_read_ops_t read_ops;
    /* Omit the logs and the requests in flight. */
    bool totals_only;
    bool omits_history;
    /* The caller compares successive snapshots, so omit estimated counts that can decrease. */
    bool is_polled;
    /* With totals_only: also omit the call paths, the slowest calls and the open scopes. */
    bool accumulators_only;
    /* Copy no chunk of the stream, even with `stream_fd` or read_ops.read_stream: it is lost. */
    bool omits_stream;
    /* A file whose stream chunks to copy, or -1. */
    int stream_fd;
    /* For UCSPROF_PROCESS_LIVE_PATH, or nullptr. */
    const char *live_path;
    /* The path of the output, if it may have been renamed since the process died; or nullptr. */
    const char *output_path;
} ucsprof_snapshot_t;

/* Writes the chunks from PROCESS to END, and sets writer->run. Returns 0, or a negative errno:
 * -EBADMSG if the control block is too damaged to start. Lesser damage is counted in END. */
int ucsprof_snapshot_section(const ucsprof_snapshot_t *options, ucsprof_writer_t *writer);

/* Writes a file header and the section at the position of `fd`. Not for in-process use. */
int ucsprof_snapshot_file(const ucsprof_snapshot_t *options, int fd);

#endif
