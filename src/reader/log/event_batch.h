/* The buffer into which a decoder writes events, one batch at a time. */
#ifndef UCSPROF_READER_LOG_EVENT_BATCH_H
#define UCSPROF_READER_LOG_EVENT_BATCH_H

#include "model/replay.h"

/* A batch fits in the first-level cache. From BATCH_MIN_EVENTS on, it ends as soon as all scopes
 * that began in it have ended, which avoids a lookahead. */
constexpr unsigned BATCH_MAX_EVENTS = 256;
constexpr unsigned BATCH_MIN_EVENTS = 64;

/* A zeroed batch is empty. The event at `end` is scratch space for an event that is filtered out.
 */
typedef struct {
    event_t *events;
    event_t *end;
    size_t capacity;
    uint32_t serial;        /* counts batches, and is never 0 once one has started */
    bool has_hidden_events; /* some events have the flag SCOPE_HIDDEN */
} event_batch_t;

/* Ensures capacity for `count` more events. Invalidates pointers to events. */
static inline void event_batch_reserve(event_batch_t *batch, size_t count)
{
    size_t length = batch->events ? (size_t)(batch->end - batch->events) : 0;

    if (length + count >= batch->capacity) {
        batch->capacity = 2 * length + count + 1;
        batch->events = g_renew(event_t, batch->events, batch->capacity);
    }
    batch->end = batch->events + length;
}

/* Discards the events, and reserves BATCH_MAX_EVENTS for the next batch. */
static inline void event_batch_start(event_batch_t *batch)
{
    batch->serial = MAX(batch->serial + 1, 1);
    batch->has_hidden_events = false;
    batch->end = batch->events;
    event_batch_reserve(batch, BATCH_MAX_EVENTS);
}

#endif
