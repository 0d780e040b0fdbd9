/* Frees the items of a thread context after a reset. */
#ifndef UCSPROF_RUNTIME_THREAD_COMPACT_H
#define UCSPROF_RUNTIME_THREAD_COMPACT_H

#include "runtime/buffers/thread_context.h"

#pragma GCC visibility push(hidden)

/* Frees all items of a context whose data has been cleared, and creates again those that its open
 * scopes need. Every pointer to an item becomes invalid. Does nothing if there is no memory for the
 * copy of the frames. Needs the lock, and no snapshot may be in progress. */
void ucsprof_context_compact(ucsprof_thread_context_t *context);

#pragma GCC visibility pop

#endif
