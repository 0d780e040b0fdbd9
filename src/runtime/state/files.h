/* The process's two files. output/ creates them; using either needs the lock. */
#ifndef UCSPROF_RUNTIME_STATE_FILES_H
#define UCSPROF_RUNTIME_STATE_FILES_H

#include "runtime/base/file.h"

#pragma GCC visibility push(hidden)

/* Not fork-local: a child must find its parent's descriptors to close them. */
typedef struct {
    /* The mapped memory that threads record into. It is hidden, because truncating a mapped file
     * raises SIGBUS. */
    ucsprof_file_t live;
    /* The file that the user named. It is never mapped, and points to the live file until exit. */
    ucsprof_file_t output;
    uint64_t output_size; /* as last written */
    uint64_t run;         /* in the header of both */
    bool has_hole; /* the output was truncated just before an append, which restored its size */
    bool is_live_file_remote; /* it is in /dev/shm or PROFILE_LIVE_DIR, not next to the output */
} ucsprof_files_t;

extern ucsprof_files_t ucsprof_files;

typedef enum {
    UCSPROF_OUTPUT_INTACT,
    UCSPROF_OUTPUT_TRUNCATED,
    UCSPROF_OUTPUT_OVERWRITTEN,
    UCSPROF_OUTPUT_INACCESSIBLE /* the descriptor is closed, and the path cannot be reopened */
} ucsprof_output_status_t;

/* Finds out whether another program has changed the output's contents. */
ucsprof_output_status_t ucsprof_files_check_output(ucsprof_files_t *files);

/* The last bytes of the output before an append, without the header, which an append may change. */
typedef struct {
    uint64_t offset;
    size_t size;
    ssize_t read_size; /* negative if it is unknown */
    uint8_t bytes[64];
} ucsprof_output_tail_t;

/* Call these around each append. The second returns false, and the output then counts as truncated,
 * if that happened in between. */
void ucsprof_files_read_tail(ucsprof_files_t *files, ucsprof_output_tail_t *tail);
bool ucsprof_files_verify_tail(ucsprof_files_t *files, const ucsprof_output_tail_t *tail);

static inline ucsprof_file_t *ucsprof_get_live_file(void)
{
    return &ucsprof_files.live;
}

#pragma GCC visibility pop

#endif
