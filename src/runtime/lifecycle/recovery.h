/* Keeps the process running when an access to the live file raises SIGBUS. */
#ifndef UCSPROF_RUNTIME_LIFECYCLE_RECOVERY_H
#define UCSPROF_RUNTIME_LIFECYCLE_RECOVERY_H

#include "format/live.h"

#pragma GCC visibility push(hidden)

/* Installs the SIGBUS handler. Needs the lock. */
void ucsprof_recovery_start(void);

/* Enters UCSPROF_STATE_LOST if the open live file has been truncated or overwritten. Unlike an
 * access to the file, this does not abandon the caller. */
void ucsprof_recovery_check_live_file(void);

/* In UCSPROF_STATE_LOST: true if no thread can still be working on the lost file. Needs the lock.
 */
bool ucsprof_recovery_can_restart(void);

/* For the fork handler of the parent. */
void ucsprof_recovery_prepare_fork(void);

/* For the child's fork handler. If fork() may have been called by a signal handler that interrupted
 * a record, makes that record end without its state, and returns true. The pages of
 * `parent_control` must then stay mapped. */
bool ucsprof_recovery_adopt_interrupted_record(ucsprof_control_t *parent_control);

#pragma GCC visibility pop

#endif
