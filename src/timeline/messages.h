/* Converts the two ends of each matched message to instants, which a sink joins with an arrow. */
#ifndef UCSPROF_TIMELINE_MESSAGES_H
#define UCSPROF_TIMELINE_MESSAGES_H

#include "timeline/emitter.h"

typedef struct message_builder message_builder_t;

/* Returns nullptr if the selection has no message. A message is selected if both of its ends are:
 * their threads, names and times. */
message_builder_t *message_builder_new(const analysis_t *analysis);
void message_builder_free(message_builder_t *builder);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(message_builder_t, message_builder_free)

/* Emits the instants of `track` that precede `event`. Call it before handling each event. */
void message_builder_advance(message_builder_t *builder, const emitter_t *emitter,
                             trace_track_t *track, const event_t *event);

#endif
