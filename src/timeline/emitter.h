/* Passes the trace events of one process to the sink. The modules that convert log events share an
 * emitter, and none of them modifies it. */
#ifndef UCSPROF_TIMELINE_EMITTER_H
#define UCSPROF_TIMELINE_EMITTER_H

#include "timeline/tracks.h"

typedef struct {
    const analysis_t *analysis;
    trace_sink_t *sink;
    name_table_t *names;
    track_table_t *tracks;
    trace_track_t *process_track;
    uint64_t from; /* the selected part of the process's time */
    uint64_t to;
} emitter_t;

static inline bool is_site_selected(const emitter_t *emitter, const site_t *site)
{
    return emitter->analysis->is_site_selected[site->index];
}

/* Clamps event->time so that it does not decrease on its track, and passes the event on. */
static inline void emit_event(const emitter_t *emitter, trace_event_t *event)
{
    static const event_t no_source = {.cpu = -1};

    event->source = event->source != nullptr ? event->source : &no_source;
    event->track->time = event->time = MAX(event->time, event->track->time);
    if (event->kind != TRACE_BEGIN || !emitter->sink->takes_whole_slices) {
        emitter->sink->add_event(emitter->sink, event);
    }
}

/* Emits the BEGIN of a slice that has only a name. */
static inline void emit_begin(const emitter_t *emitter, trace_track_t *track,
                              const interned_name_t *name, uint64_t time)
{
    emit_event(emitter,
               &(trace_event_t){.kind = TRACE_BEGIN, .track = track, .name = name, .time = time});
}

/* Emits the BEGIN that belongs to `end`, at end->begin, and then `end`. */
static inline void emit_slice(const emitter_t *emitter, trace_event_t *end)
{
    emit_event(emitter, &(trace_event_t){.kind = TRACE_BEGIN,
                                         .state = end->state,
                                         .track = end->track,
                                         .name = end->name,
                                         .time = end->begin,
                                         .origin = end->origin,
                                         .source = end->source});
    emit_event(emitter, end);
}

/* Initializes the trace event for `source`, with the site's name, on the track `origin` that
 * recorded it. Returning the struct by value would cost a copy that stalls store forwarding. */
static inline void trace_event_init(trace_event_t *event, const emitter_t *emitter,
                                    trace_event_kind_t kind, trace_track_t *origin,
                                    const event_t *source)
{
    *event = (trace_event_t){.kind = kind, .track = origin, .origin = origin, .source = source};
    event->name = name_table_get_site_name(emitter->names, source->site);
    event->time = source->time;
    event->begin = source->begin;
}

#endif
