/* Merges the journal's entries across threads, and widens their intervals as they age. It has no
 * thread of its own: each flush pays for a few steps. */
#ifndef UCSPROF_RUNTIME_HISTORY_COMPACTION_H
#define UCSPROF_RUNTIME_HISTORY_COMPACTION_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

/* Call it after a flush, with signals blocked. `second` is the time on the history's clock. Returns
 * at once if another thread is compacting. */
void ucsprof_compaction_run(uint32_t second);

#pragma GCC visibility pop

#endif
