/* A thread context's totals of messages, by peer and by communicator. */
#ifndef UCSPROF_RUNTIME_BUFFERS_TRAFFIC_H
#define UCSPROF_RUNTIME_BUFFERS_TRAFFIC_H

#include "format/message.h"
#include "runtime/buffers/items.h"

#pragma GCC visibility push(hidden)

/* The state that record/message.c keeps for a thread context. */
typedef struct {
    ucsprof_envelope_t *envelope; /* nullptr before its first communication call */
    uint64_t poll_time;           /* ticks in polls that have found nothing */
} ucsprof_message_state_t;

/* Finds or creates the totals with `key`. Returns nullptr if there is no space. */
ucsprof_traffic_t *ucsprof_traffic_get(ucsprof_items_t *items, uint64_t key);

/* Adds `source` to the totals with its key in `items`. Returns false if there is no space. */
bool ucsprof_traffic_merge(ucsprof_items_t *items, const ucsprof_traffic_t *source);

static inline void ucsprof_traffic_clear(ucsprof_traffic_t *traffic)
{
    traffic->count = traffic->bytes = traffic->wait = 0;
}

#pragma GCC visibility pop

#endif
