/* Inspects, compacts and removes the profile of another process, together with its live file. */
#ifndef UCSPROF_RUNTIME_OUTPUT_EXISTING_PROFILE_H
#define UCSPROF_RUNTIME_OUTPUT_EXISTING_PROFILE_H

#include "format/live.h"
#include "runtime/base/file.h"
#include "runtime/output/naming_rules.h"

#pragma GCC visibility push(hidden)

/* Too large for a stack: ucsprof_inspection_create() maps it. */
typedef struct {
    ucsprof_existing_file_t file; /* its strings point into this struct */
    struct stat status;
    ucsprof_header_t header;
    int live_fd;              /* of the separate live file, or -1 */
    char live_path[PATH_MAX]; /* valid if live_fd is */
    ucsprof_control_t control;
    struct {
        ucsprof_chunk_t chunk;
        uint8_t payload[UCSPROF_BLOCK_SIZE];
    } process_chunk;
} ucsprof_inspection_t;

/* Inspects the file that is open at `fd` and named `path`. Returns nullptr if there is no memory.
 */
ucsprof_inspection_t *ucsprof_inspection_create(int fd, const char *path);
void ucsprof_inspection_destroy(ucsprof_inspection_t *inspection);

/* Unlinks the live file that belongs to the inspected profile, if there is one. */
void ucsprof_inspection_unlink_live_file(ucsprof_inspection_t *inspection, const char *path);

/* Stores in `live_path` the path of a process's live file in the directory of `sibling_path`.
 * Returns 0 or -ENAMETOOLONG. */
int ucsprof_get_live_path(char *live_path, const char *sibling_path,
                          const ucsprof_entry_t *process);

bool ucsprof_is_live_file_name(const char *name);

/* Opens `path` for reading. Returns -1 unless it is a regular file. */
int ucsprof_open_regular_file(const char *path);

/* True if `path` is a file that is not empty and not a profile. */
bool ucsprof_is_foreign_file(const char *path);

/* Unlinks the profile at `path` and its live file. Leaves any other file, and a profile whose
 * process runs. */
void ucsprof_remove_profile(const char *path);

/* Replaces the profile at `path` and its live file with one self-contained file, if they take at
 * most `max_size` bytes of disk. Returns false only if their process still runs. */
bool ucsprof_compact_profile(const char *path, uint64_t max_size);

#pragma GCC visibility pop

#endif
