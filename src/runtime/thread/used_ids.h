/* Finds the site ids that a sweep of run-time names must keep. */
#ifndef UCSPROF_RUNTIME_THREAD_USED_IDS_H
#define UCSPROF_RUNTIME_THREAD_USED_IDS_H

#include "runtime/site/id_set.h"
#include "runtime/thread/context_list.h"

#pragma GCC visibility push(hidden)

/* Adds to `ids` the sites of the open scopes, requests and spans, and those that have been counted
 * since the last reset. Needs the lock. */
void ucsprof_contexts_add_used_ids(const ucsprof_contexts_t *contexts, ucsprof_id_set_t *ids);

#pragma GCC visibility pop

#endif
