/* The record mix of a small tagged message in a communication library: five scopes and four
 * request records around some 25 ns of work. An operation is one message, sent and received. */
#include "load.h"

#ifdef WITH_NOTHING
/* The baseline has no macros, so it does not get the compiler barrier either. */
#undef RECORD
#define RECORD() (void)0
#endif

/* Each layer stays an ordinary call, as it is between the source files of a library. */
#if __has_attribute(noipa)
#define LAYER __attribute__((noipa)) static
#else
#define LAYER __attribute__((noinline)) static
#endif

#define SLOT_COUNT    32
#define QUEUE_COUNT   64
#define MIX_STEPS     6
#define MESSAGE_BYTES 8

/* One cache line: a received message, or a receive request. */
typedef struct descriptor {
    alignas(64) struct descriptor *next;
    uint64_t tag;
    uint64_t data;
} descriptor_t;

typedef struct {
    descriptor_t *unmatched[QUEUE_COUNT];
    descriptor_t messages[SLOT_COUNT];
    descriptor_t requests[SLOT_COUNT];
    uint64_t digest;
} endpoint_t;

/* A dependent chain of operations that stands for the work of one layer. */
LAYER uint64_t mix_bits(uint64_t value)
{
    for (int step = 0; step < MIX_STEPS; step++) {
        value = (value ^ (value >> 31)) * 0x9e3779b97f4a7c15;
    }
    return value;
}

static inline descriptor_t **get_queue(endpoint_t *endpoint, uint64_t tag)
{
    return &endpoint->unmatched[mix_bits(tag) % QUEUE_COUNT];
}

LAYER void deliver_message(endpoint_t *endpoint, uint64_t tag, uint64_t data)
{
    SCOPE("deliver", {
        descriptor_t **queue = get_queue(endpoint, tag);
        descriptor_t *message = &endpoint->messages[tag % SLOT_COUNT];

        message->next = *queue;
        message->tag = tag;
        message->data = data;
        *queue = message;
    });
}

LAYER void send_message(endpoint_t *endpoint, uint64_t tag)
{
    SCOPE("send", {
        uint64_t data = mix_bits(~tag);

        SCOPE("transmit", deliver_message(endpoint, tag, mix_bits(data)));
    });
}

LAYER void receive_message(endpoint_t *endpoint, uint64_t tag)
{
    SCOPE("receive", {
        descriptor_t *request = &endpoint->requests[tag % SLOT_COUNT];

        UCS_PROFILE_REQUEST_NEW(request, "receive_request", MESSAGE_BYTES);
        descriptor_t **queue = get_queue(endpoint, tag);
        descriptor_t *message = *queue;

        *queue = message->next;
        UCS_PROFILE_REQUEST_EVENT(request, "matched", 0);
        SCOPE("unpack", request->data = mix_bits(message->data));
        UCS_PROFILE_REQUEST_EVENT(request, "completed", 0);
        endpoint->digest += mix_bits(endpoint->digest ^ request->data);
        UCS_PROFILE_REQUEST_FREE(request);
    });
}

LOAD(message_path)
{
    endpoint_t endpoint = {};

    EACH_OPERATION (tag) {
        send_message(&endpoint, tag);
        receive_message(&endpoint, tag);
    }
    KEEP(endpoint.digest);
}
