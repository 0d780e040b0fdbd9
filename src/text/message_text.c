/* Implements message_text.h. */
#include "text/message_text.h"

#include <inttypes.h>

const char *get_collective_name(unsigned operation)
{
    static const char *const names[] = {
        [UCSPROF_COLLECTIVE_BARRIER] = "barrier",
        [UCSPROF_COLLECTIVE_BROADCAST] = "broadcast",
        [UCSPROF_COLLECTIVE_GATHER] = "gather",
        [UCSPROF_COLLECTIVE_SCATTER] = "scatter",
        [UCSPROF_COLLECTIVE_ALLGATHER] = "allgather",
        [UCSPROF_COLLECTIVE_ALLTOALL] = "alltoall",
        [UCSPROF_COLLECTIVE_REDUCE] = "reduce",
        [UCSPROF_COLLECTIVE_ALLREDUCE] = "allreduce",
        [UCSPROF_COLLECTIVE_REDUCE_SCATTER] = "reduce-scatter",
        [UCSPROF_COLLECTIVE_SCAN] = "scan",
        [UCSPROF_COLLECTIVE_NEIGHBOR] = "neighbor exchange",
    };

    return operation < G_N_ELEMENTS(names) ? names[operation] : "collective";
}

static void append_peer_or_tag(GString *text, const char *prefix, const char *noun, int32_t value)
{
    if (value == UCSPROF_ANY) {
        g_string_append_printf(text, "%sany %s", prefix, noun);
    } else if (value >= 0) {
        g_string_append_printf(text, "%s%s %" PRId32, prefix, noun, value);
    }
}

char *format_envelope(int32_t peer, int32_t tag)
{
    GString *text = g_string_new(nullptr);

    append_peer_or_tag(text, "", "rank", peer);
    append_peer_or_tag(text, ", ", "tag", tag);
    return g_string_free(text, FALSE);
}

static void append_collective(GString *text, const ucsprof_message_t *message)
{
    g_string_append_printf(text, "%s%s of %" PRIu32 " ranks",
                           message->kind == UCSPROF_MESSAGE_COLLECTIVE_START ? "start " : "",
                           get_collective_name(message->operation), message->member_count);
    append_peer_or_tag(text, ", root ", "rank", message->peer);
    if ((message->bytes | message->received_bytes) != 0) {
        g_string_append_printf(text, ", %" PRIu64 " bytes sent, %" PRIu64 " received",
                               message->bytes, message->received_bytes);
    }
}

void event_append_message(const event_t *event, GString *text)
{
    static const struct {
        const char *action;
        const char *preposition;
    } kinds[] = {
        [UCSPROF_MESSAGE_SEND] = {"send", " to "},
        [UCSPROF_MESSAGE_SEND_COMPLETE] = {"complete send", " to "},
        [UCSPROF_MESSAGE_RECEIVE_POST] = {"post receive", " from "},
        [UCSPROF_MESSAGE_RECEIVE] = {"receive", " from "},
        [UCSPROF_MESSAGE_PROBE] = {"probe", " from "},
        [UCSPROF_MESSAGE_CANCEL] = {"cancel", " with "},
        [UCSPROF_MESSAGE_PUT] = {"put", " to "},
        [UCSPROF_MESSAGE_GET] = {"get", " from "},
    };
    ucsprof_message_t message = event_get_message(event);

    if (message.kind >= G_N_ELEMENTS(kinds)) {
        append_collective(text, &message);
    } else {
        g_string_append(text, kinds[message.kind].action);
        append_peer_or_tag(text, kinds[message.kind].preposition, "rank", message.peer);
        append_peer_or_tag(text, ", ", "tag", message.tag);
        g_string_append_printf(text, ", %" PRIu64 " bytes", message.bytes);
    }
    if (message.communicator != 0) {
        g_string_append_printf(text, ", communicator %#" PRIx64, message.communicator);
    }
}
