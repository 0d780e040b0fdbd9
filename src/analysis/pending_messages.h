/* Tells from the traffic totals whether an open receive can have its message already. MPI reveals
 * that only when the program completes the receive. */
#ifndef UCSPROF_ANALYSIS_PENDING_MESSAGES_H
#define UCSPROF_ANALYSIS_PENDING_MESSAGES_H

#include "analysis/inflight.h"

typedef struct pending_messages pending_messages_t;

pending_messages_t *pending_messages_new(const analysis_t *analysis);
void pending_messages_free(pending_messages_t *pending);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(pending_messages_t, pending_messages_free)

/* True if `row` is a non-blocking receive, and its process has received all that the peer has sent
 * to it. False if the totals of either are incomplete. */
bool pending_messages_is_unsent(pending_messages_t *pending, const inflight_row_t *row);

#endif
