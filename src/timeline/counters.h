/* Converts a process's counter values and pauses. They belong together because a counter's value is
 * unknown from the begin of a pause until it is set again. */
#ifndef UCSPROF_TIMELINE_COUNTERS_H
#define UCSPROF_TIMELINE_COUNTERS_H

#include "timeline/emitter.h"

typedef struct counter_builder counter_builder_t;

counter_builder_t *counter_builder_new(const emitter_t *emitter);

/* Takes the process's selected EVENT_COUNTERs in time order. `origin` recorded `event`. */
void counter_builder_handle_event(counter_builder_t *builder, trace_track_t *origin,
                                  const event_t *event);

/* Emits the remaining pauses, and frees `builder`. */
void counter_builder_finish(counter_builder_t *builder);

#endif
