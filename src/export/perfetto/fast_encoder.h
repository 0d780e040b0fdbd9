/* Packs by hand the events that make up nearly all of a trace: those with at most a few numbers.
 * For these, protobuf-c takes several times as long as the rest of the export. */
#ifndef UCSPROF_EXPORT_PERFETTO_FAST_ENCODER_H
#define UCSPROF_EXPORT_PERFETTO_FAST_ENCODER_H

#include "export/perfetto/encoder.h"
#include "format/entry.h"

/* With at most this many, a packet is under 128 bytes, so that each length is one byte. */
constexpr int MAX_FAST_VALUES = 3;

/* Field numbers, as in perfetto.proto. */
enum {
    FIELD_TRACE_PACKET = 1,
    FIELD_PACKET_TIMESTAMP = 8,
    FIELD_PACKET_SEQUENCE_ID = 10,
    FIELD_PACKET_EVENT = 11,
    FIELD_PACKET_SEQUENCE_FLAGS = 13,
    FIELD_EVENT_CATEGORY_ID = 3,
    FIELD_EVENT_ANNOTATIONS = 4,
    FIELD_EVENT_TYPE = 9,
    FIELD_EVENT_NAME_ID = 10,
    FIELD_EVENT_TRACK_UUID = 11,
    FIELD_EVENT_COUNTER_VALUE = 30,
    FIELD_EVENT_LOCATION_ID = 34,
    FIELD_EVENT_DOUBLE_COUNTER_VALUE = 44,
    FIELD_EVENT_FLOW_ID = 47,
    FIELD_EVENT_TERMINATING_FLOW_ID = 48,
    FIELD_ANNOTATION_NAME_ID = 1
};

static inline uint8_t *put_tag(uint8_t *at, unsigned field, ProtobufCWireType wire_type)
{
    return ucsprof_varint_put(at, field << 3 | wire_type);
}

static inline uint8_t *put_varint_field(uint8_t *at, unsigned field, uint64_t value)
{
    return ucsprof_varint_put(put_tag(at, field, PROTOBUF_C_WIRE_TYPE_VARINT), value);
}

/* For timestamps and addresses, whose first three bytes this writes without a loop. */
static inline uint8_t *put_long_varint_field(uint8_t *at, unsigned field, uint64_t value)
{
    uint32_t low = (uint32_t)value;

    if (value < 1 << 21) {
        return put_varint_field(at, field, value);
    }
    low = (low & 0x7f) | (low << 1 & 0x7f00) | (low << 2 & 0x7f0000) | 0x808080;
    low = GUINT32_TO_LE(low);
    at = put_tag(at, field, PROTOBUF_C_WIRE_TYPE_VARINT);
    memcpy(at, &low, sizeof(low));
    return ucsprof_varint_put(at + 3, value >> 21);
}

static inline uint8_t *put_fixed64_field(uint8_t *at, unsigned field, uint64_t value)
{
    value = GUINT64_TO_LE(value);
    return mempcpy(put_tag(at, field, PROTOBUF_C_WIRE_TYPE_64BIT), &value, sizeof(value));
}

/* Returns the start of the message's body, for close_message(). */
static inline uint8_t *open_message(uint8_t *at, unsigned field)
{
    return put_tag(at, field, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) + 1;
}

static inline uint8_t *close_message(uint8_t *body, uint8_t *end)
{
    body[-1] = (uint8_t)(end - body);
    return end;
}

static inline uint8_t *put_annotation(uint8_t *at, const trace_value_t *value)
{
    /* A oneof's case is its field number. */
    static const uint8_t fields[] = {[SCALAR_SIGNED] = PFT__ANNOTATION__VALUE_INT_VALUE,
                                     [SCALAR_UNSIGNED] = PFT__ANNOTATION__VALUE_UINT_VALUE,
                                     [SCALAR_POINTER] = PFT__ANNOTATION__VALUE_POINTER_VALUE};
    uint8_t *body = open_message(at, FIELD_EVENT_ANNOTATIONS);
    scalar_t scalar = value->scalar;

    at = put_varint_field(body, FIELD_ANNOTATION_NAME_ID, get_interning_id(value->key));
    at = scalar_is_floating(scalar)
             ? put_fixed64_field(at, PFT__ANNOTATION__VALUE_DOUBLE_VALUE, scalar.bits)
             : put_long_varint_field(at, fields[scalar.kind], scalar.bits);
    return close_message(body, at);
}

static inline uint8_t *put_name(uint8_t *at, const interned_name_t *name)
{
    uint64_t id = get_interning_id(name);

    at = put_varint_field(at, FIELD_EVENT_NAME_ID, id);
    at = has_location(name) ? put_varint_field(at, FIELD_EVENT_LOCATION_ID, id) : at;
    return has_category(name) ? put_varint_field(at, FIELD_EVENT_CATEGORY_ID, id) : at;
}

[[gnu::always_inline]] static inline uint8_t *put_event_fields(uint8_t *at,
                                                               const trace_event_t *event)
{
    flow_role_t flow_role = get_flow_role(event);

    at = put_varint_field(at, FIELD_EVENT_TYPE, get_event_type(event));
    at = put_varint_field(at, FIELD_EVENT_TRACK_UUID, event->track->id);
    if (is_named_event(event)) {
        at = put_name(at, event->name);
    } else if (event->kind == TRACE_COUNTER) {
        scalar_t scalar = event->values->scalar;

        at = scalar_is_floating(scalar)
                 ? put_fixed64_field(at, FIELD_EVENT_DOUBLE_COUNTER_VALUE, scalar.bits)
                 : put_varint_field(at, FIELD_EVENT_COUNTER_VALUE, scalar.bits);
    }
    for (size_t i = event->kind == TRACE_COUNTER; i < event->value_count; i++) {
        at = put_annotation(at, &event->values[i]);
    }
    if (flow_role == FLOW_CONTINUES) {
        at = put_fixed64_field(at, FIELD_EVENT_FLOW_ID, trace_event_get_flow_id(event));
    } else if (flow_role == FLOW_TERMINATES) {
        at = put_fixed64_field(at, FIELD_EVENT_TERMINATING_FLOW_ID, trace_event_get_flow_id(event));
    }
    return at;
}

static inline bool fast_encoder_accepts(const trace_event_t *event)
{
    for (size_t i = 0; i < event->value_count; i++) {
        if (event->values[i].kind != PAYLOAD_SCALAR || i == MAX_FAST_VALUES) {
            return false;
        }
    }
    return true;
}

/* As encode_event(), for an event that fast_encoder_accepts(). Writes at `output`, and returns the
 * end. */
[[gnu::always_inline]] static inline char *fast_encode_event(char *output,
                                                             const trace_event_t *event)
{
    uint8_t *packet = open_message((uint8_t *)output, FIELD_TRACE_PACKET);
    uint8_t *at = put_long_varint_field(packet, FIELD_PACKET_TIMESTAMP, event->time);
    uint8_t *body;

    at = put_varint_field(at, FIELD_PACKET_SEQUENCE_ID, PERFETTO_SEQUENCE_ID);
    at = put_varint_field(at, FIELD_PACKET_SEQUENCE_FLAGS,
                          PFT__PACKET__SEQUENCE_FLAGS__NEEDS_INCREMENTAL_STATE);
    body = open_message(at, FIELD_PACKET_EVENT);
    return (char *)close_message(packet, close_message(body, put_event_fields(body, event)));
}

#endif
