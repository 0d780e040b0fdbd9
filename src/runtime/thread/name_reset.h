/* Discards the statistics of some sites in every thread context, for ucsprof_reset_name().
 *
 * Only its own thread may change a context's totals. So the caller marks the accumulators as
 * UCSPROF_RESET_PENDING, which makes readers skip them, and each context clears its marked
 * accumulators at its next record. */
#ifndef UCSPROF_RUNTIME_THREAD_NAME_RESET_H
#define UCSPROF_RUNTIME_THREAD_NAME_RESET_H

#include "runtime/thread/context_list.h"

#pragma GCC visibility push(hidden)

/* Marks the accumulators of the `count` sites in `ids`, which it sorts. Takes the lock. */
void ucsprof_contexts_reset_sites(ucsprof_contexts_t *contexts, uint32_t *ids, size_t count);

/* Clears the marked accumulators of a context that is entered, or that no thread runs. Takes the
 * lock. */
void ucsprof_context_apply_name_reset(ucsprof_thread_context_t *context);

#pragma GCC visibility pop

#endif
