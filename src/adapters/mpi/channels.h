/* Numbers the messages of each channel: a communicator, a peer and a tag. */
#ifndef UCSPROF_ADAPTERS_MPI_CHANNELS_H
#define UCSPROF_ADAPTERS_MPI_CHANNELS_H

#include "adapters/mpi/state.h"

#include <ucsprof/inline.h>
#include <ucsprof/message.h>

#pragma GCC visibility push(hidden)

typedef enum {
    DIRECTION_OUT, /* sends and collectives */
    DIRECTION_IN,
    DIRECTION_COUNT
} direction_t;

typedef struct {
    uint64_t communicator;
    int32_t peer;
    int32_t tag;
    uint64_t counts[DIRECTION_COUNT];
    /* For wildcards.c. */
    uint64_t noted_sequence; /* of the latest non-blocking receive to get one */
    uint64_t max_post_order; /* of the receives up to that one; an upper bound */
} channel_t;

/* The result of the latest channels_get(). */
extern channel_t *channels_latest;

/* Finds or creates a channel. Returns nullptr beyond the limit on their number. Needs the lock. */
channel_t *channels_get(uint64_t communicator, int32_t peer, int32_t tag);

/* Returns the count of the messages like `message`, or nullptr. A collective's tag is UCSPROF_NONE.
 * Needs the lock. */
ADAPTER_INLINE uint64_t *channels_get_count(const ucsprof_message_t *message)
{
    int32_t peer = message->tag == UCSPROF_NONE ? UCSPROF_NONE : message->peer;
    bool is_incoming = message->kind == UCSPROF_MESSAGE_RECEIVE_POST ||
                       message->kind == UCSPROF_MESSAGE_RECEIVE ||
                       message->kind == UCSPROF_MESSAGE_PROBE;
    channel_t *channel = channels_latest;

    if (channel == nullptr || channel->communicator != message->communicator ||
        channel->peer != peer || channel->tag != message->tag) {
        channel = channels_get(message->communicator, peer, message->tag);
    }
    return channel ? &channel->counts[is_incoming ? DIRECTION_IN : DIRECTION_OUT] : nullptr;
}

/* Sets message->sequence as <ucsprof/message.h> defines it. */
ADAPTER_INLINE void channels_assign_sequence(ucsprof_message_t *message)
{
    uint64_t *count;

    state_lock();
    count = channels_get_count(message);
    if (count != nullptr) {
        message->sequence = *count + 1;
        *count += message->kind != UCSPROF_MESSAGE_PROBE;
    }
    state_unlock();
}

/* True under the fast clock if `message` has a selected sequence number, or will get one. That is
 * unknown for a wildcard. Needs the lock. */
bool channels_is_selected(const ucsprof_message_t *message);

#pragma GCC visibility pop

#endif
