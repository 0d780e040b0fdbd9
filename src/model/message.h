/* The communication between ranks: totals by peer, which need `accum`, and the messages in a log.
 * <ucsprof/message.h> defines the kinds and the fields of a message.
 *
 * Matching. A channel is a source rank, destination rank, communicator and tag. The SEND and the
 * RECEIVE with equal `sequence` on one channel are one message, also after a ring has wrapped and
 * in a sampled log. There are two exceptions:
 * - `sequence` numbers the receives as they complete, but messages go to them in the order in which
 *   they were posted. So among a channel's receives, the k-th lowest post_order has the k-th lowest
 *   sequence. The two orders differ only if a program waits for its requests out of order. A
 *   sampled log cannot be renumbered, so there the adapter numbers a receive when it is posted,
 *   unless it has a wildcard.
 * - A `sequence` of 0 is unknown, because the process has too many channels. Then only the order in
 *   two complete logs matches the messages.
 * The records of one collective operation have equal `communicator` and `sequence`. A rank enters
 * it at the begin of its COLLECTIVE_START, or of its COLLECTIVE if that has no `request`. */
#ifndef UCSPROF_MODEL_MESSAGE_H
#define UCSPROF_MODEL_MESSAGE_H

#include "model/replay.h"

#include <ucsprof/message.h>

/* One thread context's totals for one peer or communicator. Several may have the same kind and peer
 * or communicator: add them up. */
typedef struct {
    const thread_context_t *context;
    ucsprof_traffic_kind_t kind; /* format/fields.h describes the kinds */
    int32_t peer;                /* UCSPROF_NONE for COLLECTIVES */
    uint64_t communicator;       /* of COLLECTIVES, as are the next two */
    uint32_t member_count;
    uint32_t member_index;
    uint64_t count;
    uint64_t bytes;
    /* The time in the calls that started, completed or polled for these operations. A call divides
     * its time equally among its receives, probes and collectives, or else among its other
     * messages. It is an estimate if process->is_sampled; count and bytes are always exact. */
    uint64_t wait;
} traffic_t;

/* `traffic` is valid only during the call. */
typedef void traffic_visitor_t(const traffic_t *traffic, void *data);

/* Visits in no particular order. */
void context_visit_traffic(const thread_context_t *context, traffic_visitor_t *visit, void *data);

/* True if the fast clock may have left communication calls of `process` untimed, and so unlogged.
 */
bool process_samples_messages(const process_t *process);

/* Decodes an EVENT_MESSAGE. The event has the site, begin and duration of its call, and its time is
 * the call's end. So a message is sent at the `begin` of its SEND, and has arrived by the `time` of
 * its RECEIVE or PROBE. The messages of one call are consecutive events, which precede its
 * VOLUME and END, or its SPAN if it is a poll. The event's param64 is the ns in failed polls before
 * the call. */
ucsprof_message_t event_get_message(const event_t *event);

/* Sets *peer and *tag of the request that has the NEW `site` and `param64`, to UCSPROF_NONE unless
 * it is a non-blocking operation. */
void request_get_envelope(const site_t *site, uint64_t param64, int32_t *peer, int32_t *tag);

#endif
