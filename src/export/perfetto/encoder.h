/* Encodes any packet or trace event with protobuf-c. fast_encoder.h has a faster encoder for the
 * common events, whose output must decode to the same messages. */
#ifndef UCSPROF_EXPORT_PERFETTO_ENCODER_H
#define UCSPROF_EXPORT_PERFETTO_ENCODER_H

#include "export/perfetto/perfetto.pb-c.h"
#include "text/buffer.h"
#include "timeline/model.h"

/* All packets form one sequence, which shares the interned names. */
constexpr int PERFETTO_SEQUENCE_ID = 1;

/* The id of a name, and of its site's category and location. Perfetto reserves 0. */
static inline uint64_t get_interning_id(const interned_name_t *name)
{
    return (uint64_t)name->index + 1;
}

static inline bool has_location(const interned_name_t *name)
{
    return name->site != nullptr && *name->site->file != '\0';
}

static inline bool has_category(const interned_name_t *name)
{
    return name->site != nullptr && *name->site->domain != '\0';
}

static inline Pft__Event__Type get_event_type(const trace_event_t *event)
{
    static const uint8_t types[] = {[TRACE_BEGIN] = PFT__EVENT__TYPE__SLICE_BEGIN,
                                    [TRACE_END] = PFT__EVENT__TYPE__SLICE_END,
                                    [TRACE_INSTANT] = PFT__EVENT__TYPE__INSTANT,
                                    [TRACE_COUNTER] = PFT__EVENT__TYPE__COUNTER};

    return types[event->kind];
}

/* An END takes its name from its BEGIN, and a counter from its track. */
static inline bool is_named_event(const trace_event_t *event)
{
    return event->kind == TRACE_BEGIN || event->kind == TRACE_INSTANT;
}

typedef enum {
    FLOW_NONE,
    FLOW_CONTINUES,
    FLOW_TERMINATES
} flow_role_t;

static inline flow_role_t get_flow_role(const trace_event_t *event)
{
    if (event->kind != TRACE_INSTANT) {
        return FLOW_NONE;
    }
    if (event->request == nullptr) {
        /* A message's id is never reused, so its flow needs no terminator. */
        return event->message != nullptr ? FLOW_CONTINUES : FLOW_NONE;
    }
    if (!trace_event_ends_flow(event)) {
        return FLOW_CONTINUES;
    }
    return event->request->previous_track != nullptr ? FLOW_TERMINATES : FLOW_NONE;
}

/* Sets the packet's sequence fields, and appends it to `output`. */
void encode_packet(buffer_t *output, Pft__Packet *packet, uint32_t sequence_flags);

/* The name and keys of `event` must have been interned, and its kind must not be TRACE_COUNTER_END.
 * The first value of a TRACE_COUNTER is plotted, and must be floating or fit an int64_t; all other
 * values are annotations. */
void encode_event(buffer_t *output, const trace_event_t *event);

#endif
