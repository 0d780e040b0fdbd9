/* The `malloc live bytes` counter. Each thread batches its changes, because an
 * atomic add and a clock read on every call would cost more than the call. */
#ifndef UCSPROF_ADAPTERS_MALLOC_LIVE_BYTES_H
#define UCSPROF_ADAPTERS_MALLOC_LIVE_BYTES_H

#include "adapters/adapter.h"

typedef struct {
    int64_t pending;      /* bytes not yet in the process's total */
    int64_t headroom;     /* with more than this pending, the total is at a new peak */
    int64_t threshold;    /* publish when |pending| reaches this */
    int64_t last_change;  /* `pending` at the previous publication */
    int32_t countdown;    /* calls until the next periodic publication */
    uint32_t point_count; /* publications so far; saturates */
    bool is_exiting;
} live_bytes_t;

[[gnu::visibility("hidden")]] ADAPTER_THREAD_LOCAL extern live_bytes_t live_bytes;

/* Adds `pending` to the process's total, and records a point. */
void live_bytes_publish(void);

/* Returns true if live_bytes_publish() is due after adding `bytes`. */
static inline bool live_bytes_add(int64_t bytes)
{
    live_bytes.pending += bytes;
    return --live_bytes.countdown <= 0 || live_bytes.pending >= live_bytes.threshold ||
           live_bytes.pending <= -live_bytes.threshold;
}

/* True if live_bytes_publish() must precede a free, so that the peak is recorded. */
static inline bool live_bytes_is_at_peak(void)
{
    return live_bytes.pending > live_bytes.headroom;
}

#endif
