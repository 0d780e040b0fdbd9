/* Groups the processes that have a rank into jobs: one job for each launch. */
#ifndef UCSPROF_READER_INDEX_JOBS_H
#define UCSPROF_READER_INDEX_JOBS_H

#include "reader/base/diagnostics.h"

/* `processes` holds indexed_process_t, ordered by rank, and frees an element that is removed.
 *
 * Removes the remains of a job whose lower ranks a later, smaller job has overwritten. Sets
 * job_index in the other processes, with the oldest job as 0, and returns the number of jobs. Adds
 * notes for removed processes, for a mix of jobs, and for a rank that a job has twice. */
size_t assign_jobs(GPtrArray *processes, diagnostics_t *diagnostics);

#endif
