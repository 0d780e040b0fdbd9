/* Encodes packets and trace events with protobuf-c. */
#include "export/perfetto/encoder.h"

#include "export/base/output.h"

void encode_packet(buffer_t *output, Pft__Packet *packet, uint32_t sequence_flags)
{
    Pft__Trace trace = PFT__TRACE__INIT;
    g_autofree uint8_t *bytes = nullptr;

    trace.packet = packet;
    packet->sequence_id = PERFETTO_SEQUENCE_ID;
    packet->sequence_flags = sequence_flags;
    bytes = g_malloc(pft__trace__get_packed_size(&trace));
    output_append(output, (char *)bytes, pft__trace__pack(&trace, bytes));
}

static Pft__Annotation make_scalar_annotation(scalar_t scalar)
{
    static const Pft__Annotation__ValueCase cases[] = {
        [SCALAR_SIGNED] = PFT__ANNOTATION__VALUE_INT_VALUE,
        [SCALAR_UNSIGNED] = PFT__ANNOTATION__VALUE_UINT_VALUE,
        [SCALAR_POINTER] = PFT__ANNOTATION__VALUE_POINTER_VALUE,
        [SCALAR_FLOAT] = PFT__ANNOTATION__VALUE_DOUBLE_VALUE,
        [SCALAR_DOUBLE] = PFT__ANNOTATION__VALUE_DOUBLE_VALUE};
    Pft__Annotation annotation = PFT__ANNOTATION__INIT;

    /* Both structs hold their value in a union of 64-bit members. */
    annotation.value_case = cases[scalar.kind];
    annotation.uint_value = scalar.bits;
    return annotation;
}

/* The caller frees the result's `elements`. */
static Pft__Annotation make_annotation(const trace_value_t *value)
{
    Pft__Annotation annotation = PFT__ANNOTATION__INIT;
    Pft__Annotation *elements;

    if (value->kind == PAYLOAD_SCALAR) {
        annotation = make_scalar_annotation(value->scalar);
    } else if (value->kind == PAYLOAD_TEXT || value->element_count == 0) {
        annotation.value_case = PFT__ANNOTATION__VALUE_STRING_VALUE;
        annotation.string_value = (char *)(value->kind == PAYLOAD_TEXT ? value->text : "[]");
    } else {
        /* One allocation holds the messages, after the pointers to them. */
        size_t pointers_size = (value->element_count + value->element_count % 2) * sizeof(void *);

        annotation.n_elements = value->element_count;
        annotation.elements = g_malloc(pointers_size + value->element_count * sizeof(*elements));
        elements = (void *)((char *)annotation.elements + pointers_size);
        for (size_t i = 0; i < value->element_count; i++) {
            elements[i] = make_scalar_annotation(trace_value_get_element(value, i));
            annotation.elements[i] = &elements[i];
        }
    }
    annotation.has_name_id = true;
    annotation.name_id = get_interning_id(value->key);
    return annotation;
}

/* Sets every field but the annotations. */
static void init_event_message(Pft__Event *message, const trace_event_t *event)
{
    flow_role_t flow_role = get_flow_role(event);

    *message = (Pft__Event)PFT__EVENT__INIT;
    message->type = get_event_type(event);
    message->track_uuid = event->track->id;
    message->has_name_id = is_named_event(event);
    message->has_location_id = message->has_name_id && has_location(event->name);
    message->has_category_id = message->has_name_id && has_category(event->name);
    message->name_id = message->location_id = message->category_id = get_interning_id(event->name);
    if (flow_role != FLOW_NONE) {
        message->has_flow_id = flow_role == FLOW_CONTINUES;
        message->has_terminating_flow_id = flow_role == FLOW_TERMINATES;
        message->flow_id = message->terminating_flow_id = trace_event_get_flow_id(event);
    }
    if (event->kind == TRACE_COUNTER) {
        message->has_double_counter_value = scalar_is_floating(event->values->scalar);
        message->has_counter_value = !message->has_double_counter_value;
        message->double_counter_value = event->values->scalar.real;
        message->counter_value = event->values->scalar.integer;
    }
}

void encode_event(buffer_t *output, const trace_event_t *event)
{
    size_t first = event->kind == TRACE_COUNTER;
    size_t count = event->value_count - first;
    Pft__Annotation annotations[MAX_EVENT_VALUES];
    Pft__Annotation *pointers[MAX_EVENT_VALUES];
    Pft__Packet packet = PFT__PACKET__INIT;
    Pft__Event message;

    init_event_message(&message, event);
    for (size_t i = 0; i < count; i++) {
        annotations[i] = make_annotation(&event->values[first + i]);
        pointers[i] = &annotations[i];
    }
    message.annotations = pointers;
    message.n_annotations = count;
    packet.event = &message;
    packet.has_timestamp = true;
    packet.timestamp = event->time;
    encode_packet(output, &packet, PFT__PACKET__SEQUENCE_FLAGS__NEEDS_INCREMENTAL_STATE);
    for (size_t i = 0; i < count; i++) {
        g_free(annotations[i].elements);
    }
}
