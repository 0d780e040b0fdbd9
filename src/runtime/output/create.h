/* Creates the live file and the output, at the first record. */
#ifndef UCSPROF_RUNTIME_OUTPUT_CREATE_H
#define UCSPROF_RUNTIME_OUTPUT_CREATE_H

#include "format/live.h"

#pragma GCC visibility push(hidden)

/* True if the live file will not be next to the output. Needs the lock. */
bool ucsprof_output_needs_remote_live_file(void);

/* Creates both files and sets ucsprof_process.control, on which it calls `init_control` before the
 * output appears. Returns 0, or a negative errno after a warning. Needs the lock. */
int ucsprof_output_create(void (*init_control)(ucsprof_control_t *control));

/* For a forked child: closes the parent's files. */
void ucsprof_output_close_inherited(void);

/* For a restart: unlinks the output if it only points to the lost live file. One that has a stream
 * or periodic snapshots stays. Needs the lock. */
void ucsprof_output_discard_if_empty(void);

#pragma GCC visibility pop

#endif
