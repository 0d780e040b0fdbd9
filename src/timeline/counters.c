/* Converts a process's counter values and pauses. */
#include "timeline/counters.h"

#include <math.h>

struct counter_builder {
    const emitter_t *emitter;
    size_t next_pause;    /* the first in process->pauses that has not been emitted */
    uint64_t resume_time; /* the end of the latest pause that has been emitted */
    /* The counter tracks, in the order of their first values. Only if the process has pauses. */
    GPtrArray *known_tracks;
    GHashTable *known_set;
};

counter_builder_t *counter_builder_new(const emitter_t *emitter)
{
    counter_builder_t *builder = g_new(counter_builder_t, 1);

    *builder = (counter_builder_t){.emitter = emitter,
                                   .known_tracks = g_ptr_array_new(),
                                   .known_set = g_hash_table_new(nullptr, nullptr)};
    return builder;
}

/* Ends every counter that has a value. */
static void end_counters(counter_builder_t *builder, uint64_t time)
{
    for (guint i = 0; i < builder->known_tracks->len; i++) {
        trace_track_t *track = builder->known_tracks->pdata[i];

        emit_event(builder->emitter, &(trace_event_t){.kind = TRACE_COUNTER_END,
                                                      .track = track,
                                                      .name = track->name,
                                                      .time = time});
    }
    g_ptr_array_set_size(builder->known_tracks, 0);
    g_hash_table_remove_all(builder->known_set);
}

static void emit_pause(const emitter_t *emitter, const pause_interval_t *pause)
{
    const interned_name_t *name = name_table_intern(emitter->names, "(paused)");

    emit_slice(emitter,
               &(trace_event_t){.kind = TRACE_END,
                                .track = track_table_get_child(
                                    emitter->tracks, emitter->process_track, TRACK_PAUSES, name),
                                .name = name,
                                .begin = pause->begin,
                                .time = MIN(pause->end, emitter->to)});
}

/* Emits the pauses that begin before `time`. */
static void emit_pauses_before(counter_builder_t *builder, uint64_t time)
{
    const process_t *process = builder->emitter->process_track->process;

    while (builder->next_pause < process->pause_count &&
           process->pauses[builder->next_pause].begin < time) {
        const pause_interval_t *pause = &process->pauses[builder->next_pause++];

        if (pause->end > builder->emitter->from) {
            end_counters(builder, pause->begin);
            emit_pause(builder->emitter, pause);
            builder->resume_time = pause->end;
        }
    }
}

void counter_builder_handle_event(counter_builder_t *builder, trace_track_t *origin,
                                  const event_t *event)
{
    const emitter_t *emitter = builder->emitter;
    trace_event_t point;
    trace_value_t value = {.key = name_table_get_site_name(emitter->names, event->site),
                           .scalar = event_get_scalar(event)};
    bool has_pauses = origin->process->pause_count > 0;

    trace_event_init(&point, emitter, TRACE_INSTANT, origin, event);
    point.values = &value;
    point.value_count = 1;
    /* Viewers would plot NaN as 0, and JSON has no infinity, so these stay instants. */
    if (scalar_is_floating(value.scalar) && !isfinite(value.scalar.real)) {
        emit_event(emitter, &point);
        return;
    }
    if (has_pauses) {
        emit_pauses_before(builder, event->time);
    }
    point.kind = TRACE_COUNTER;
    point.track =
        track_table_get_child(emitter->tracks, emitter->process_track, TRACK_COUNTER, point.name);
    emit_event(emitter, &point);
    if (has_pauses && g_hash_table_add(builder->known_set, point.track)) {
        g_ptr_array_add(builder->known_tracks, point.track);
    }
    /* A thread that races with ucsprof_pause() records a value just inside the pause. */
    if (event->time < builder->resume_time) {
        end_counters(builder, event->time + 1);
    }
}

void counter_builder_finish(counter_builder_t *builder)
{
    emit_pauses_before(builder, builder->emitter->to);
    g_hash_table_destroy(builder->known_set);
    g_ptr_array_unref(builder->known_tracks);
    g_free(builder);
}
