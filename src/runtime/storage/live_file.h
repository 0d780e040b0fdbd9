/* Lays out the live file and makes it grow: a control block, a page for the exit timestamp, and
 * then extents of blocks. Functions that return an int return 0 or a negative errno. */
#ifndef UCSPROF_RUNTIME_STORAGE_LIVE_FILE_H
#define UCSPROF_RUNTIME_STORAGE_LIVE_FILE_H

#include "format/live.h"
#include "runtime/base/atomics.h"
#include "runtime/base/file.h"

#pragma GCC visibility push(hidden)

typedef struct {
    ucsprof_file_t *file;
    ucsprof_control_t *control;
    char *mapped_end;      /* the address that corresponds to extent_end */
    uint64_t extent_end;   /* the offset at which the last extent ends */
    uint64_t reserved_end; /* the offset up to which the file has disk space */
    uint64_t block_count;
    uint64_t run;
    uint32_t first_mapping; /* its index in the mapping table */
} ucsprof_live_file_t;

/* Consecutive zeroed blocks. */
typedef struct {
    char *address;
    uint64_t offset;
    uint64_t count;
} ucsprof_block_range_t;

/* Initializes the empty `file`, takes its liveness lock and maps live->control. */
int ucsprof_live_file_open(ucsprof_live_file_t *live, ucsprof_file_t *file,
                           const ucsprof_entry_t *process_entry);

/* Undoes ucsprof_live_file_open(), whether or not it succeeded. No extent may have been added. */
void ucsprof_live_file_close(ucsprof_live_file_t *live);

/* Adds at least one block that has disk space. Needs the lock. */
int ucsprof_live_file_grow(ucsprof_live_file_t *live, ucsprof_block_range_t *new_blocks);

/* Copies `size` bytes, a multiple of 8, from `offset` through the mappings. Returns false if the
 * range is not allocated. Takes no lock. */
bool ucsprof_live_file_read(const ucsprof_live_file_t *live, void *buffer, size_t size,
                            uint64_t offset);

/* True if `address` is in a mapping of this file. Takes no lock. */
bool ucsprof_live_file_contains(const ucsprof_live_file_t *live, const void *address);

/* True if another program has truncated or overwritten the file. Needs the lock. */
bool ucsprof_live_file_is_damaged(const ucsprof_live_file_t *live);

/* Copies the file to the same name in `directory`, which ends with a slash, maps the copy at the
 * same addresses and unlinks the original. Other threads fault meanwhile, and after a failure.
 * Needs the lock. */
int ucsprof_live_file_move(ucsprof_live_file_t *live, const char *directory);

/* Raises SIGBUS now if any part of the file is lost. Needs the lock. */
void ucsprof_live_file_probe(const ucsprof_live_file_t *live);

/* The slow path of ucsprof_live_file_verify(). */
void ucsprof_live_file_raise_fault(const ucsprof_live_file_t *live);

/* Raises the SIGBUS that a truncation does not if the file has been extended again, as by cp(1).
 * Call it before following a pointer in a file that is not as expected. */
static inline void ucsprof_live_file_verify(const ucsprof_live_file_t *live)
{
    if (UNLIKELY(LOAD(live->control->header.run) != live->run)) {
        ucsprof_live_file_raise_fault(live);
    }
}

#pragma GCC visibility pop

#endif
