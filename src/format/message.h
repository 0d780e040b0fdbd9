/* How messages are stored: in a MESSAGE record, in a request's id, and as live items. */
#ifndef UCSPROF_FORMAT_MESSAGE_H
#define UCSPROF_FORMAT_MESSAGE_H

#include "format/entry.h"
#include "format/live_items.h"

#include <ucsprof/abi.h>
#include <ucsprof/message.h>

/* A peer or a tag is stored plus 2, so that UCSPROF_NONE is 0. */
static inline uint32_t ucsprof_encode_peer(int32_t value)
{
    return value < UCSPROF_NONE ? 0 : (uint32_t)value - (uint32_t)UCSPROF_NONE;
}

static inline int32_t ucsprof_decode_peer(uint64_t number)
{
    return number > INT32_MAX + UINT64_C(2) ? UCSPROF_NONE : (int32_t)((int64_t)number - 2);
}

/* --- MESSAGE records --- */

constexpr unsigned UCSPROF_MESSAGE_DATA_MAX = UCSPROF_MESSAGE_FIELD_NUMBERS * UCSPROF_VARINT_MAX;

/* Writes a record's data, and returns its end. `poll_time` is in ticks. */
uint8_t *ucsprof_message_put(uint8_t *at, const ucsprof_message_t *message, uint64_t poll_time);

/* Reads the `size` bytes of a record's data. Fields that are absent or malformed are 0. */
void ucsprof_message_get(const uint8_t *at, size_t size, ucsprof_message_t *message,
                         uint64_t *poll_time);

/* --- Request ids --- */

/* An id has, from its top: the bits 10, which start no user-space address and no small negative
 * number; the widths of the peer and of the tag, each less 1 in 5 bits; the peer; the tag; and the
 * index. */
uint64_t ucsprof_request_id_make(int32_t peer, int32_t tag, uint32_t index);

/* Returns false if `id` is not from ucsprof_request_id_make(). */
bool ucsprof_request_id_parse(uint64_t id, int32_t *peer, int32_t *tag);

/* --- Live items --- */

constexpr uint64_t UCSPROF_TRAFFIC_ID_MASK = (UINT64_C(1) << 48) - 1;

/* A thread context's totals for one peer or communicator. */
typedef struct {
    uint64_t key;
    uint64_t count;
    uint64_t bytes;
    uint64_t wait; /* in ticks */
    uint32_t member_count;
    uint32_t member_index;
} ucsprof_traffic_t;

/* `id` is the peer or the communicator. */
static inline uint64_t ucsprof_make_traffic_key(ucsprof_traffic_kind_t kind, uint64_t id)
{
    return ucsprof_make_key(UCSPROF_ITEM_TRAFFIC, kind, 0, 0) | (id & UCSPROF_TRAFFIC_ID_MASK);
}

#endif
