/* Lets the process move or free data in the live file at a time when no snapshot is in progress,
 * which would find the data twice or not at all. Both functions need the lock. */
#ifndef UCSPROF_RUNTIME_STORAGE_SNAPSHOT_EXCLUSION_H
#define UCSPROF_RUNTIME_STORAGE_SNAPSHOT_EXCLUSION_H

#pragma GCC visibility push(hidden)

/* Makes new snapshots wait. Returns false if one is in progress. Call
 * ucsprof_snapshot_exclusion_end() in either case. */
bool ucsprof_snapshot_exclusion_begin(void);

void ucsprof_snapshot_exclusion_end(void);

#pragma GCC visibility pop

#endif
