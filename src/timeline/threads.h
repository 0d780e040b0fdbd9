/* Converts the events of one thread or virtual track, except for requests, spans and counters,
 * which belong to the process. Scopes go on its own track, and what does not nest with them on
 * children of that track. */
#ifndef UCSPROF_TIMELINE_THREADS_H
#define UCSPROF_TIMELINE_THREADS_H

#include "timeline/emitter.h"

typedef struct thread_builder thread_builder_t;

/* For `total_arg_size`, see scope_builder_init(). */
thread_builder_t *thread_builder_new(const emitter_t *emitter, size_t *total_arg_size,
                                     trace_track_t *track);

/* Takes every event of track->context in order, including those of requests, spans and counters,
 * which may end a suspension or change the CPU. */
void thread_builder_handle_event(thread_builder_t *builder, const event_t *event);

/* Ends the slices that are still open, and frees `builder`. */
void thread_builder_finish(thread_builder_t *builder);

#endif
