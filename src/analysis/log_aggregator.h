/* Aggregates the selected range of one thread's log into the totals that the runtime would have
 * stored for it. Requests span threads, and are in analysis/log_requests.h. */
#ifndef UCSPROF_ANALYSIS_LOG_AGGREGATOR_H
#define UCSPROF_ANALYSIS_LOG_AGGREGATOR_H

#include "analysis/totals_visitor.h"

/* Holds the tables that one thread after another reuses. */
typedef struct log_aggregator log_aggregator_t;

log_aggregator_t *log_aggregator_new(const analysis_t *analysis);
void log_aggregator_free(log_aggregator_t *aggregator);

/* Replays the log of `context` once. With visitor->on_slow_call, the replay includes the pinned
 * blocks, so such a visitor should have no other callback. */
void log_aggregator_visit(log_aggregator_t *aggregator, const thread_context_t *context,
                          const totals_visitor_t *visitor);

/* True if the call paths of a thread reached TREE_DEPTH_MAX or TREE_NODES_MAX. */
bool log_aggregator_lacks_paths(const log_aggregator_t *aggregator);

/* A new array of the open_scope_t of `context` at the time `to`, or at its end if `to` is 0. */
GArray *log_read_open_scopes(const thread_context_t *context, uint64_t to);

#endif
