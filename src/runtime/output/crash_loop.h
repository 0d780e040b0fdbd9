/* Bounds the disk use of a crash loop whose output has another name in each run, as with %p. */
#ifndef UCSPROF_RUNTIME_OUTPUT_CRASH_LOOP_H
#define UCSPROF_RUNTIME_OUTPUT_CRASH_LOOP_H

#include "runtime/state/files.h"

#pragma GCC visibility push(hidden)

/* Of the earlier runs of this command that died, and that ran alone, removes the files of all but
 * the first and the latest ones. Call it once this run's files exist. Needs the lock. */
void ucsprof_crash_loop_prune(ucsprof_files_t *files);

#pragma GCC visibility pop

#endif
