/* Takes snapshots of the calling process. Other threads keep recording meanwhile, but cannot
 * allocate a block if the caller holds the lock. An int result is 0 or a negative errno. */
#ifndef UCSPROF_RUNTIME_OUTPUT_OWN_SNAPSHOT_H
#define UCSPROF_RUNTIME_OUTPUT_OWN_SNAPSHOT_H

#include "runtime/output/profile_writer.h"

#pragma GCC visibility push(hidden)

/* A complete profile under a hidden name. Too large for the stack of a signal handler or a fiber.
 */
typedef struct {
    ucsprof_file_t file;
    uint64_t size;
    char final_path[PATH_MAX];
} ucsprof_temp_profile_t;

/* Returns nullptr if there is no memory. The caller then sets final_path. */
ucsprof_temp_profile_t *ucsprof_temp_profile_create(void);

/* Creates temp->file in the directory of temp->final_path, and writes a snapshot to it. That
 * includes the stream, if the output still holds one. */
int ucsprof_temp_profile_write(ucsprof_temp_profile_t *temp, ucsprof_snapshot_t options);

/* Also unlinks temp->file, unless the caller has closed it. */
void ucsprof_temp_profile_destroy(ucsprof_temp_profile_t *temp);

/* Writes a section at `offset` in `file` and then a header that points to it, so that the file is
 * valid at every moment. The stream's chunks before `offset` stay in place. Stores the section's
 * end in *end. Needs the lock. */
int ucsprof_append_own_section(ucsprof_file_t *file, ucsprof_snapshot_t options, uint64_t offset,
                               uint64_t *end);

#pragma GCC visibility pop

#endif
