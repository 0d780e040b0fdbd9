/* Creates a timeline's tracks, with titles and ids that tell them apart, and announces them to the
 * sink. Tracks of spans and requests are in track_pools.h. */
#ifndef UCSPROF_TIMELINE_TRACKS_H
#define UCSPROF_TIMELINE_TRACKS_H

#include "timeline/names.h"

typedef struct track_table track_table_t;

track_table_t *track_table_new(const analysis_t *analysis, trace_sink_t *sink, name_table_t *names);
void track_table_free(track_table_t *tracks);

/* Returns the track of `process`. It and all tracks that are created until
 * track_table_finish_process() are freed there. */
trace_track_t *track_table_start_process(track_table_t *tracks, const process_t *process);
void track_table_finish_process(track_table_t *tracks);

/* Adds the THREAD or VIRTUAL track of `context`. */
trace_track_t *track_table_add_context(track_table_t *tracks, const thread_context_t *context);

/* The one track of this kind and name under `parent`, which is created on first use. */
trace_track_t *track_table_get_child(track_table_t *tracks, const trace_track_t *parent,
                                     trace_track_kind_t kind, const interned_name_t *name);

trace_track_t *track_table_get_run_track(track_table_t *tracks);

/* An id for a track that the table does not hold. */
uint64_t track_table_allocate_id(track_table_t *tracks);

#endif
