/* Writes a snapshot to a ucsprof_file_t. Each function returns 0 or a negative errno. */
#ifndef UCSPROF_RUNTIME_OUTPUT_PROFILE_WRITER_H
#define UCSPROF_RUNTIME_OUTPUT_PROFILE_WRITER_H

#include "runtime/base/file.h"
#include "snapshot/snapshot.h"

#pragma GCC visibility push(hidden)

/* Writes a section at header->section, and sets header->length to its end. */
int ucsprof_write_section(ucsprof_file_t *file, const ucsprof_snapshot_t *options,
                          ucsprof_header_t *header);

/* Fills the empty `file` with a header and a section. Stores their size in *size, unless nullptr.
 */
int ucsprof_write_profile(ucsprof_file_t *file, const ucsprof_snapshot_t *options, uint64_t run,
                          uint64_t *size);

#pragma GCC visibility pop

#endif
