/* Converts a process's spans. Any thread may add arguments to an open span, so they are held by
 * span id until its record arrives. */
#ifndef UCSPROF_TIMELINE_SPANS_H
#define UCSPROF_TIMELINE_SPANS_H

#include "timeline/track_pools.h"

typedef struct span_builder span_builder_t;

/* For `total_arg_size`, see scope_builder_init(). */
span_builder_t *span_builder_new(const emitter_t *emitter, track_pools_t *pools,
                                 size_t *total_arg_size);

static inline bool is_span_event(const event_t *event)
{
    return event->kind == EVENT_SPAN || (event->kind == EVENT_ARG && event->span_id != 0);
}

/* Takes the span events of all thread contexts of the process, selected or not, in time order.
 * `origin` is the track of event->context, or nullptr if that is not selected. */
void span_builder_handle_event(span_builder_t *builder, trace_track_t *origin,
                               const event_t *event);

/* Emits as instants the arguments of spans that did not end in the replay, and frees `builder`. */
void span_builder_finish(span_builder_t *builder);

#endif
