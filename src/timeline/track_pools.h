/* Assigns a process's spans and requests to tracks. Each site has a pool with as many tracks as its
 * slices overlap in time. */
#ifndef UCSPROF_TIMELINE_TRACK_POOLS_H
#define UCSPROF_TIMELINE_TRACK_POOLS_H

#include "timeline/emitter.h"

typedef struct track_pools track_pools_t;

track_pools_t *track_pools_new(const emitter_t *emitter);
void track_pools_free(track_pools_t *pools);

/* Sets the members that all tracks in the pool of `name` share, for a slice that begins at `time`.
 * `kind` is TRACK_SPANS or TRACK_REQUESTS. */
static inline void pooled_track_init(trace_track_t *track, const emitter_t *emitter,
                                     trace_track_kind_t kind, const interned_name_t *name,
                                     uint64_t time)
{
    const trace_track_t *parent = emitter->process_track;

    *track = (trace_track_t){.kind = kind, .parent = parent, .name = name};
    track->process = parent->process;
    track->pid = parent->pid;
    track->title = name->text;
    track->time = MAX(time, emitter->from);
}

/* Gives `track` the id and sink_tag of a track that is free from track->time on. */
void track_pools_acquire(track_pools_t *pools, trace_track_t *track);

/* Makes `track` free from track->time on. */
void track_pools_release(track_pools_t *pools, const trace_track_t *track);

#endif
