/* Finishes thread contexts, and keeps the live file bounded as threads come and go: the oldest
 * finished contexts lose their logs, and their totals are added to one retired context. */
#ifndef UCSPROF_RUNTIME_THREAD_RETIRE_H
#define UCSPROF_RUNTIME_THREAD_RETIRE_H

#include "runtime/thread/context_list.h"

#pragma GCC visibility push(hidden)

/* Closes what is open in `context`, which no other thread runs, and moves it to the finished list.
 * Needs a signal guard. */
void ucsprof_contexts_finish(ucsprof_contexts_t *contexts, ucsprof_thread_context_t *context);

/* Discards the finished and retired contexts' data, for a reset. Needs the lock. */
void ucsprof_contexts_discard_finished(ucsprof_contexts_t *contexts);

#pragma GCC visibility pop

#endif
