/* Writes the output: at the start, periodically where that is needed, and at exit. */
#ifndef UCSPROF_RUNTIME_OUTPUT_UPDATE_H
#define UCSPROF_RUNTIME_OUTPUT_UPDATE_H

#include "runtime/output/naming.h"
#include "runtime/state/files.h"

#pragma GCC visibility push(hidden)

/* Creates the output as a section that points to the live file. Returns 0 or a negative errno.
 * Needs the lock. */
int ucsprof_output_write_initial(ucsprof_files_t *files, const ucsprof_name_request_t *request);

/* For the writer thread: adds the current totals to a stream, or else replaces the output with a
 * snapshot. Recreates an output that another program has truncated or overwritten. */
void ucsprof_output_refresh(ucsprof_files_t *files);

/* Writes the final profile, and unlinks the live file if that succeeds. */
void ucsprof_output_finish(ucsprof_files_t *files);

#pragma GCC visibility pop

#endif
