/* Finds the cycles among threads that wait for each other's mutexes. */
#ifndef UCSPROF_ANALYSIS_DEADLOCKS_H
#define UCSPROF_ANALYSIS_DEADLOCKS_H

#include "model/stall.h"

/* The wait of the thread `tid` at the end of the process, or nullptr. */
const thread_wait_t *stall_set_find_wait(const stall_set_t *set, uint32_t tid);

/* Returns a new array with a GPtrArray of thread_wait_t for each cycle. A cycle starts at its
 * lowest tid, and each of its threads waits for a mutex that the next one holds. */
GPtrArray *deadlocks_find(const stall_set_t *set);

#endif
