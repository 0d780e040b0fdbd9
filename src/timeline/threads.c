/* Converts the events of one thread or virtual track. */
#include "timeline/threads.h"

#include "timeline/scopes.h"

/* A slice that has no end record: a later event of the thread context ends it. */
typedef struct {
    trace_track_t *track;
    const interned_name_t *name; /* nullptr while no slice is open */
    uint64_t begin;
    thread_state_t state;
} pending_slice_t;

struct thread_builder {
    scope_builder_t scopes;
    const emitter_t *emitter;
    trace_track_t *track;
    uint64_t time; /* of the latest event */
    int32_t cpu;   /* of cpu_slice, or -1 */
    pending_slice_t cpu_slice;
    pending_slice_t lasting_marker;
    pending_slice_t suspension;
    /* A gap is emitted after the BEGINs that follow it in the replay but began inside it. */
    bool has_gap;
    event_t gap;
};

thread_builder_t *thread_builder_new(const emitter_t *emitter, size_t *total_arg_size,
                                     trace_track_t *track)
{
    thread_builder_t *builder = g_new(thread_builder_t, 1);

    *builder = (thread_builder_t){.emitter = emitter, .track = track, .cpu = -1};
    scope_builder_init(&builder->scopes, emitter, track, total_arg_size);
    return builder;
}

static const interned_name_t *intern_name(const thread_builder_t *builder, const char *text)
{
    return name_table_intern(builder->emitter->names, text);
}

static trace_track_t *get_child_track(const thread_builder_t *builder, trace_track_kind_t kind,
                                      const char *name)
{
    return track_table_get_child(builder->emitter->tracks, builder->track, kind,
                                 intern_name(builder, name));
}

static void begin_pending_slice(thread_builder_t *builder, pending_slice_t *slice,
                                trace_event_t *begin)
{
    *slice = (pending_slice_t){begin->track, begin->name, begin->time, begin->state};
    begin->kind = TRACE_BEGIN;
    begin->origin = builder->track;
    emit_event(builder->emitter, begin);
}

/* `source` may be nullptr. */
static void end_pending_slice(thread_builder_t *builder, pending_slice_t *slice, uint64_t time,
                              uint8_t end_reason, const event_t *source)
{
    if (slice->name != nullptr) {
        emit_event(builder->emitter, &(trace_event_t){.kind = TRACE_END,
                                                      .state = slice->state,
                                                      .end_reason = end_reason,
                                                      .track = slice->track,
                                                      .name = g_steal_pointer(&slice->name),
                                                      .time = time,
                                                      .begin = slice->begin,
                                                      .origin = builder->track,
                                                      .source = source});
    }
}

/* Emits an instant for `event` under the name `text`, with the values of `values`. */
static void emit_thread_notice(thread_builder_t *builder, const event_t *event, const char *text,
                               const value_list_t *values)
{
    trace_event_t notice;

    trace_event_init(&notice, builder->emitter, TRACE_INSTANT, builder->track, event);
    notice.name = intern_name(builder, text);
    value_list_attach(values, &notice);
    emit_event(builder->emitter, &notice);
}

static void emit_pending_gap(thread_builder_t *builder)
{
    value_list_t values;

    if (builder->has_gap) {
        value_list_init(&values, builder->emitter->names);
        value_list_add_unsigned(&values, KEY_RECORDS, builder->gap.param64);
        value_list_add_unsigned(&values, KEY_BEGAN, builder->gap.begin);
        emit_thread_notice(builder, &builder->gap,
                           builder->gap.param32 != 0 ? "(reset)" : "(records lost)", &values);
        builder->has_gap = false;
    }
}

/* Ends the slice of the current CPU, and begins one for `cpu` unless that is -1. */
static void set_cpu(thread_builder_t *builder, int32_t cpu, uint64_t time)
{
    char text[sizeof("CPU 2147483647")];
    const interned_name_t *name;

    end_pending_slice(builder, &builder->cpu_slice, time, 0, nullptr);
    builder->cpu = cpu;
    if (cpu >= 0) {
        g_snprintf(text, sizeof(text), "CPU %d", cpu);
        name = intern_name(builder, text);
        begin_pending_slice(builder, &builder->cpu_slice,
                            &(trace_event_t){.track = get_child_track(builder, TRACK_CPUS, "CPU"),
                                             .name = name,
                                             .time = time});
    }
}

static void handle_marker(thread_builder_t *builder, const event_t *event)
{
    const emitter_t *emitter = builder->emitter;
    trace_event_t marker;

    trace_event_init(&marker, emitter, TRACE_INSTANT, builder->track, event);
    if (event->param32 == UCS_PROFILE_REACH_LASTING) {
        end_pending_slice(builder, &builder->lasting_marker, event->time, 0, event);
    }
    if (!is_site_selected(emitter, event->site)) {
        return;
    }
    if (event->param32 == UCS_PROFILE_REACH_LASTING) {
        marker.track = get_child_track(builder, TRACK_LASTING_MARKERS, "markers");
        begin_pending_slice(builder, &builder->lasting_marker, &marker);
        return;
    }
    if (event->param32 == UCS_PROFILE_REACH_GLOBAL) {
        marker.track = track_table_get_run_track(emitter->tracks);
    } else if (event->param32 == UCS_PROFILE_REACH_PROCESS) {
        marker.track = emitter->process_track;
    }
    emit_event(emitter, &marker);
}

static void handle_context_switch(thread_builder_t *builder, const event_t *event)
{
    static const char *const names[2][2] = {{"blocked", "preempted"},
                                            {"blocked (estimated)", "preempted (estimated)"}};
    trace_event_t end;
    bool is_preempted = event->param32 != 0;

    trace_event_init(&end, builder->emitter, TRACE_END, builder->track, event);
    end.state = is_preempted ? THREAD_PREEMPTED : THREAD_BLOCKED;
    end.name = intern_name(builder, names[event->volume != 0][is_preempted]);
    end.track = get_child_track(builder, TRACK_OFF_CPU, "off CPU");
    end.time = event->begin + event->duration;
    emit_slice(builder->emitter, &end);
}

static void handle_suspend(thread_builder_t *builder, const event_t *event)
{
    if (builder->scopes.open_count > 0 || builder->emitter->sink->includes_idle_time) {
        begin_pending_slice(builder, &builder->suspension,
                            &(trace_event_t){.state = THREAD_SUSPENDED,
                                             .track = builder->track,
                                             .name = intern_name(builder, "(suspended)"),
                                             .time = event->time});
    }
    set_cpu(builder, -1, event->time);
}

static void handle_gap(thread_builder_t *builder, const event_t *event)
{
    end_pending_slice(builder, &builder->lasting_marker, event->begin, EVENT_CUT, nullptr);
    set_cpu(builder, -1, event->begin);
    builder->gap = *event;
    builder->has_gap = true;
}

static void emit_sample(thread_builder_t *builder, const event_t *event)
{
    trace_event_t sample;
    value_list_t values;

    trace_event_init(&sample, builder->emitter, TRACE_INSTANT, builder->track, event);
    value_list_init(&values, builder->emitter->names);
    value_list_add_details(&values, event);
    value_list_attach(&values, &sample);
    emit_event(builder->emitter, &sample);
}

/* The record that starts the first frame ends none, so it becomes an instant. */
static void emit_frame(thread_builder_t *builder, const event_t *event)
{
    const emitter_t *emitter = builder->emitter;
    trace_event_t frame;

    trace_event_init(&frame, emitter, TRACE_INSTANT, builder->track, event);
    frame.track = track_table_get_child(emitter->tracks, builder->track, TRACK_FRAMES, frame.name);
    if (event_ends_interval(event)) {
        frame.kind = TRACE_END;
        emit_slice(emitter, &frame);
    } else {
        emit_event(emitter, &frame);
    }
}

static void emit_unmatched_end(thread_builder_t *builder, const event_t *event)
{
    const name_table_t *names = builder->emitter->names;
    value_list_t values;

    value_list_init(&values, names);
    value_list_add_text(&values, KEY_SCOPE, name_table_get_site_name(names, event->site)->text);
    emit_thread_notice(builder, event, "(end without a begin)", &values);
}

/* Emits what had to wait for the thread context's next event, which is `event`. */
[[gnu::noinline]] static void resolve_pending(thread_builder_t *builder, const event_t *event)
{
    bool is_gap = event->kind == EVENT_GAP;
    /* Nothing is known about the time inside a gap. */
    uint64_t time = is_gap ? event->begin : event->time;

    if (event->kind == EVENT_BEGIN && (event->flags & EVENT_EARLIER) &&
        builder->suspension.name == nullptr) {
        return;
    }
    end_pending_slice(builder, &builder->suspension, time, is_gap ? EVENT_CUT : 0,
                      event->kind == EVENT_RESUME ? event : nullptr);
    emit_pending_gap(builder);
    if (event->cpu != builder->cpu && !is_gap) {
        set_cpu(builder, event->cpu, time);
    }
}

/* Not inlined, so that scopes do not pay for the stack frames of the rarer kinds. */
[[gnu::noinline]] static void handle_other_event(thread_builder_t *builder, const event_t *event)
{
    bool is_selected = is_site_selected(builder->emitter, event->site);

    if (event->kind == EVENT_ARG && event->span_id == 0) {
        scope_builder_handle_arg(&builder->scopes, event);
    } else if (event->kind == EVENT_MARKER) {
        handle_marker(builder, event);
    } else if (event->kind == EVENT_CONTEXT_SWITCH) {
        handle_context_switch(builder, event);
    } else if (event->kind == EVENT_SUSPEND) {
        handle_suspend(builder, event);
    } else if (event->kind == EVENT_GAP) {
        handle_gap(builder, event);
    } else if (event->kind == EVENT_SAMPLE && is_selected) {
        emit_sample(builder, event);
    } else if (event->kind == EVENT_FRAME && is_selected) {
        emit_frame(builder, event);
    } else if ((event->kind == EVENT_STRAY || event->kind == EVENT_LOST_END) && is_selected) {
        emit_unmatched_end(builder, event);
    }
}

void thread_builder_handle_event(thread_builder_t *builder, const event_t *event)
{
    if (G_UNLIKELY(builder->has_gap | (builder->suspension.name != nullptr) |
                   (event->cpu != builder->cpu))) {
        resolve_pending(builder, event);
    }
    builder->time = event->time;
    if (event->kind == EVENT_BEGIN) {
        scope_builder_handle_begin(&builder->scopes, event);
    } else if (event->kind == EVENT_END) {
        scope_builder_handle_end(&builder->scopes, event);
    } else if (!(EVENT_BIT(event->kind) & (EVENTS_OF_REQUESTS | EVENT_BIT(EVENT_COUNTER)))) {
        handle_other_event(builder, event);
    }
}

void thread_builder_finish(thread_builder_t *builder)
{
    const thread_context_t *context = builder->track->context;
    uint64_t end = MIN(context->end, builder->emitter->to);
    uint8_t end_reason = end < context->end ? EVENT_LATER : 0;

    end_pending_slice(builder, &builder->suspension, end, end_reason, nullptr);
    emit_pending_gap(builder);
    end_pending_slice(builder, &builder->lasting_marker, end, end_reason, nullptr);
    set_cpu(builder, -1, builder->time);
    scope_builder_clear(&builder->scopes);
    g_free(builder);
}
