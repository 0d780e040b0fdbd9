/* Converts a process's requests. Each becomes a slice with a nested slice per stage, and its
 * records become instants on their threads, joined by a flow. */
#ifndef UCSPROF_TIMELINE_REQUESTS_H
#define UCSPROF_TIMELINE_REQUESTS_H

#include "timeline/track_pools.h"

typedef struct request_builder request_builder_t;

/* Also begins the slices of the requests that are in flight at emitter->from. `pinned` is as in the
 * options of the replay that supplies the events. */
request_builder_t *request_builder_new(const emitter_t *emitter, track_pools_t *pools, bool pinned);

/* Takes the request events of all thread contexts of the process, selected or not, in time order.
 * `origin` is the track of event->context, or nullptr if that is not selected. */
void request_builder_handle_event(request_builder_t *builder, trace_track_t *origin,
                                  const event_t *event);

/* Emits the requests and spans that are still in flight, and frees `builder`. */
void request_builder_finish(request_builder_t *builder, const selected_process_t *selected);

#endif
