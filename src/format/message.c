/* Writes and reads MESSAGE records and request ids. */
#include "format/message.h"

constexpr unsigned ID_PREFIX = 2;
constexpr unsigned ID_PAYLOAD_BITS = 52;
constexpr unsigned ID_WIDTH_BITS = 5;
constexpr unsigned ID_WIDTH_MASK = (1U << ID_WIDTH_BITS) - 1;

uint8_t *ucsprof_message_put(uint8_t *at, const ucsprof_message_t *message, uint64_t poll_time)
{
    const uint64_t numbers[UCSPROF_MESSAGE_FIELD_NUMBERS] = {
        [UCSPROF_MESSAGE_FIELD_KIND] = message->kind,
        [UCSPROF_MESSAGE_FIELD_PEER] = ucsprof_encode_peer(message->peer),
        [UCSPROF_MESSAGE_FIELD_TAG] = ucsprof_encode_peer(message->tag),
        [UCSPROF_MESSAGE_FIELD_BYTES] = message->bytes,
        [UCSPROF_MESSAGE_FIELD_SEQUENCE] = message->sequence,
        [UCSPROF_MESSAGE_FIELD_POST_ORDER] = message->post_order,
        [UCSPROF_MESSAGE_FIELD_COMMUNICATOR] = message->communicator & UCSPROF_TRAFFIC_ID_MASK,
        [UCSPROF_MESSAGE_FIELD_REQUEST] = message->request,
        [UCSPROF_MESSAGE_FIELD_POLL_TIME] = poll_time,
        [UCSPROF_MESSAGE_FIELD_OPERATION] = message->operation,
        [UCSPROF_MESSAGE_FIELD_MEMBER_COUNT] = message->member_count,
        [UCSPROF_MESSAGE_FIELD_MEMBER_INDEX] = message->member_index,
        [UCSPROF_MESSAGE_FIELD_RECEIVED_BYTES] = message->received_bytes,
    };
    uint8_t *end = at;

#pragma GCC unroll 16
    for (unsigned i = 0; i < UCSPROF_MESSAGE_FIELD_NUMBERS; i++) {
        at = ucsprof_varint_put(at, numbers[i]);
        end = numbers[i] != 0 ? at : end;
    }
    return end;
}

void ucsprof_message_get(const uint8_t *at, size_t size, ucsprof_message_t *message,
                         uint64_t *poll_time)
{
    uint64_t numbers[UCSPROF_MESSAGE_FIELD_NUMBERS] = {};
    const uint8_t *end = size > 0 ? at + size : at;

    for (unsigned i = 0; i < UCSPROF_MESSAGE_FIELD_NUMBERS && at != nullptr && at < end; i++) {
        at = ucsprof_varint_get(at, end, &numbers[i]);
        numbers[i] = at ? numbers[i] : 0;
    }
    *message = (ucsprof_message_t){
        .kind = (uint16_t)numbers[UCSPROF_MESSAGE_FIELD_KIND],
        .operation = (uint16_t)numbers[UCSPROF_MESSAGE_FIELD_OPERATION],
        .peer = ucsprof_decode_peer(numbers[UCSPROF_MESSAGE_FIELD_PEER]),
        .tag = ucsprof_decode_peer(numbers[UCSPROF_MESSAGE_FIELD_TAG]),
        .member_count = (uint32_t)numbers[UCSPROF_MESSAGE_FIELD_MEMBER_COUNT],
        .member_index = (uint32_t)numbers[UCSPROF_MESSAGE_FIELD_MEMBER_INDEX],
        .communicator = numbers[UCSPROF_MESSAGE_FIELD_COMMUNICATOR],
        .sequence = numbers[UCSPROF_MESSAGE_FIELD_SEQUENCE],
        .post_order = numbers[UCSPROF_MESSAGE_FIELD_POST_ORDER],
        .request = numbers[UCSPROF_MESSAGE_FIELD_REQUEST],
        .bytes = numbers[UCSPROF_MESSAGE_FIELD_BYTES],
        .received_bytes = numbers[UCSPROF_MESSAGE_FIELD_RECEIVED_BYTES],
    };
    *poll_time = numbers[UCSPROF_MESSAGE_FIELD_POLL_TIME];
}

static unsigned get_width(uint32_t value)
{
    return 32 - (unsigned)__builtin_clz(value | 1);
}

uint64_t ucsprof_request_id_make(int32_t peer, int32_t tag, uint32_t index)
{
    uint32_t peer_bits = ucsprof_encode_peer(peer);
    uint32_t tag_bits = ucsprof_encode_peer(tag);
    unsigned peer_shift;
    unsigned tag_shift;

    if (get_width(peer_bits) + get_width(tag_bits) + get_width(index) > ID_PAYLOAD_BITS) {
        tag_bits = 0;
        peer_bits = get_width(peer_bits) + get_width(index) < ID_PAYLOAD_BITS ? peer_bits : 0;
    }
    peer_shift = ID_PAYLOAD_BITS - get_width(peer_bits);
    tag_shift = peer_shift - get_width(tag_bits);
    return (uint64_t)((ID_PREFIX << ID_WIDTH_BITS | (get_width(peer_bits) - 1)) << ID_WIDTH_BITS |
                      (get_width(tag_bits) - 1))
               << ID_PAYLOAD_BITS |
           (uint64_t)peer_bits << peer_shift | (uint64_t)tag_bits << tag_shift | index;
}

bool ucsprof_request_id_parse(uint64_t id, int32_t *peer, int32_t *tag)
{
    unsigned header = (unsigned)(id >> ID_PAYLOAD_BITS);
    unsigned peer_width = (header >> ID_WIDTH_BITS & ID_WIDTH_MASK) + 1;
    unsigned tag_width = (header & ID_WIDTH_MASK) + 1;
    uint64_t payload = id << (64 - ID_PAYLOAD_BITS);

    if (header >> 2 * ID_WIDTH_BITS != ID_PREFIX || peer_width + tag_width >= ID_PAYLOAD_BITS) {
        return false;
    }
    *peer = ucsprof_decode_peer(payload >> (64 - peer_width));
    *tag = ucsprof_decode_peer(payload << peer_width >> (64 - tag_width));
    return true;
}
