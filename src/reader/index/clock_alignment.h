/* Puts the processes of a profile on one timeline. */
#ifndef UCSPROF_READER_INDEX_CLOCK_ALIGNMENT_H
#define UCSPROF_READER_INDEX_CLOCK_ALIGNMENT_H

#include "reader/index/process_index.h"

/* Returns a key that is equal for processes that share a monotonic clock. */
void *get_clock_domain(const indexed_process_t *process);

/* Shifts the timebase of each indexed_process_t in `processes`, so that time 0 is the earliest sync
 * point of all. Sets profile->real_time and profile->by_real_time. */
void align_clocks(const GPtrArray *processes, profile_t *profile);

#endif
