/* Maps the timeline's tracks to Paraver's threads, and its events to states, events and
 * messages. */
#include "export/paraver/paraver.h"

#include "export/paraver/records.h"
#include "timeline/timeline.h"

#include <math.h>

/* A track's sink_tag is the number of the thread that its records go to. */
typedef struct {
    trace_sink_t sink;
    const export_job_t *job;
    objects_t *objects;
    type_table_t *types;
    record_writer_t *writer;
    GHashTable *first_ends;    /* maps the id of a message to the message_end_t that came first */
    uint64_t non_finite_count; /* of the values that were left out */
} paraver_t;

typedef struct {
    const interned_name_t *name;
    uint32_t depth;
} scope_entry_t;

/* The sink_data of a thread or virtual track. */
typedef struct {
    uint64_t state_begin; /* of its current state */
    GArray *open_scopes;  /* scope_entry_t, without phases */
} thread_data_t;

/* The sink_data of a counter in a process with pauses. Each thread has its own values. */
typedef struct {
    uint32_t size;
    bool has_value[]; /* by thread number */
} counter_data_t;

/* `thread` was in `state` from its last change until `time`. */
static void end_state(paraver_t *paraver, const trace_track_t *thread, thread_state_t state,
                      uint64_t time)
{
    thread_data_t *data = thread->sink_data;

    if (time > data->state_begin) {
        record_writer_add_state(paraver->writer,
                                (position_t){thread->sink_tag, -1, data->state_begin}, time, state);
        data->state_begin = time;
    }
}

static void add_number(paraver_t *paraver, position_t position, event_type_t *type, scalar_t number)
{
    if (!scalar_is_floating(number) || isfinite(number.real)) {
        record_writer_add_number(paraver->writer, position, type, number);
    } else {
        paraver->non_finite_count++;
    }
}

/* Each value is an event of the type of its key, at the time at which it was recorded. */
static void add_value(paraver_t *paraver, position_t position, const trace_value_t *value)
{
    event_type_t *type = type_table_get_for_name(paraver->types, value->key, TYPE_OF_VALUES);

    position.time = value->time ?: position.time;
    if (value->kind == PAYLOAD_SCALAR) {
        add_number(paraver, position, type, value->scalar);
    } else if (value->kind == PAYLOAD_TEXT) {
        record_writer_add_event(paraver->writer, position, type,
                                event_type_intern_text(type, value->text));
    } else {
        for (size_t i = 0; i < value->element_count; i++) {
            add_number(paraver, position, type, trace_value_get_element(value, i));
        }
    }
}

/* Adds the event's name as a value of `type`, or 0 for an END. */
static void add_name(paraver_t *paraver, position_t position, event_type_t *type,
                     const trace_event_t *event)
{
    record_writer_add_event(
        paraver->writer, position, type,
        event->kind == TRACE_END ? 0 : type_table_intern_name(paraver->types, type, event->name));
}

static void add_shared_name(paraver_t *paraver, position_t position, shared_type_t which,
                            const trace_event_t *event)
{
    const site_t *site = event->name->site;

    add_name(paraver, position, type_table_get_shared(paraver->types, which), event);
    if (site == nullptr || (site->event_type == 0 && site->labels == nullptr)) {
        return;
    }
    /* The program has described the name, so it is also an event of the name's own type. */
    if (which == TYPE_SAMPLE || which == TYPE_REQUEST) {
        add_number(paraver, position,
                   type_table_get_for_name(paraver->types, event->name, TYPE_OF_VALUES),
                   (scalar_t){SCALAR_UNSIGNED, .bits = event->source->param32});
    } else if (site->event_type != 0) {
        add_name(paraver, position,
                 type_table_get_for_name(paraver->types, event->name, TYPE_OF_VALUES), event);
    }
}

static void add_phase(paraver_t *paraver, position_t position, const trace_event_t *event)
{
    const GArray *scopes = ((thread_data_t *)event->track->sink_data)->open_scopes;
    const scope_entry_t *owner =
        scopes->len > 0 ? &g_array_index(scopes, scope_entry_t, scopes->len - 1) : nullptr;

    if (owner == nullptr || owner->depth + 1 != event->source->depth ||
        event->name->site->event_type != 0) {
        add_shared_name(paraver, position, TYPE_PHASE, event);
    } else {
        add_name(paraver, position,
                 type_table_get_for_name(paraver->types, owner->name, TYPE_OF_PHASES), event);
    }
}

static void add_scope(paraver_t *paraver, position_t position, const trace_event_t *event)
{
    GArray *scopes = ((thread_data_t *)event->track->sink_data)->open_scopes;

    add_shared_name(paraver, position, TYPE_SCOPE, event);
    if (event->kind == TRACE_BEGIN) {
        g_array_append_vals(scopes, &((scope_entry_t){event->name, event->source->depth}), 1);
    } else {
        g_array_remove_index_fast(scopes, scopes->len - 1);
    }
}

/* A request that moves to another thread is a message. */
static void add_request_record(paraver_t *paraver, position_t position, const trace_event_t *event)
{
    const trace_request_t *request = event->request;
    const trace_track_t *previous = request->previous_track;
    uint32_t task = paraver->objects->tasks->len;

    add_shared_name(paraver, position, TYPE_REQUEST, event);
    if (previous != nullptr && previous->sink_tag != position.thread) {
        record_writer_add_message(
            paraver->writer,
            (message_end_t){task,
                            {previous->sink_tag, request->previous_cpu, request->previous_time}},
            (message_end_t){task, position}, request->matched.param32,
            request->matched.number % INT32_MAX);
    }
}

static void add_message_end(paraver_t *paraver, position_t position, const trace_message_t *message)
{
    message_end_t end = {paraver->objects->tasks->len, position};
    void *key = GSIZE_TO_POINTER(message->id);
    const message_end_t *first = g_hash_table_lookup(paraver->first_ends, key);

    end.position.cpu = message->record->cpu;
    if (first == nullptr) {
        g_hash_table_insert(paraver->first_ends, key, g_memdup2(&end, sizeof(end)));
        return;
    }
    record_writer_add_message(paraver->writer, message->is_send ? end : *first,
                              message->is_send ? *first : end, message->bytes,
                              (uint32_t)MAX(message->record->key.tag, 0));
    g_hash_table_remove(paraver->first_ends, key);
}

static void add_instant(paraver_t *paraver, position_t position, const trace_event_t *event)
{
    if (event->name->site == nullptr) {
        add_shared_name(paraver, position, TYPE_NOTICE, event);
    } else if (event->request != nullptr) {
        add_request_record(paraver, position, event);
    } else if (event->source->kind == EVENT_MARKER) {
        add_shared_name(paraver, position, TYPE_MARKER, event);
    } else if (event->source->kind == EVENT_SAMPLE) {
        add_shared_name(paraver, position, TYPE_SAMPLE, event);
    }
}

static void add_slice_event(paraver_t *paraver, position_t position, const trace_event_t *event)
{
    trace_track_kind_t kind = event->track->kind;

    if (kind == TRACK_FRAMES) {
        int64_t *frame_count = event->track->sink_data;

        record_writer_add_event(
            paraver->writer, position,
            type_table_get_for_name(paraver->types, event->name, TYPE_OF_FRAMES),
            event->kind == TRACE_BEGIN ? ++*frame_count : 0);
    } else if (kind == TRACK_SPANS) {
        /* A scope that ends out of order is logged like a span. */
        bool is_scope = event->name->site->kind == UCS_PROFILE_TYPE_SCOPE;

        add_shared_name(paraver, position, is_scope ? TYPE_SCOPE : TYPE_SPAN, event);
    } else if (kind == TRACK_LASTING_MARKERS) {
        add_shared_name(paraver, position, TYPE_LASTING_MARKER, event);
    } else if (kind == TRACK_STALLS) {
        add_shared_name(paraver, position, TYPE_STALL, event);
    } else if (kind == TRACK_PAUSES) {
        add_name(paraver, position,
                 type_table_get_for_name(paraver->types, event->name, TYPE_OF_VALUES), event);
    } else if (event->name->site->kind == UCS_PROFILE_TYPE_PHASE) {
        add_phase(paraver, position, event);
    } else {
        add_scope(paraver, position, event);
    }
}

static void remember_counter_thread(trace_track_t *counter, uint32_t thread)
{
    counter_data_t *data = counter->sink_data;
    uint32_t old_size = data != nullptr ? data->size : 0;

    if (thread >= old_size) {
        data = counter->sink_data = g_realloc(data, sizeof(*data) + 2 * (size_t)thread);
        data->size = 2 * thread;
        memset(data->has_value + old_size, 0, data->size - old_size);
    }
    data->has_value[thread] = true;
}

/* By Paraver's convention, the value 0 ends a type's previous value. */
static void end_counter(paraver_t *paraver, const trace_event_t *event)
{
    const event_type_t *type = type_table_get_for_name(paraver->types, event->name, TYPE_OF_VALUES);
    counter_data_t *data = event->track->sink_data;

    for (uint32_t thread = 1; thread < data->size; thread++) {
        if (data->has_value[thread]) {
            record_writer_add_event(paraver->writer, (position_t){thread, -1, event->time}, type,
                                    0);
            data->has_value[thread] = false;
        }
    }
}

static void add_event(trace_sink_t *sink, const trace_event_t *event)
{
    paraver_t *paraver = (paraver_t *)sink;
    /* Spans overlap, so their tracks are threads of their own. */
    bool is_span = event->track->kind == TRACK_SPANS;
    const trace_track_t *thread =
        event->origin == nullptr || is_span ? event->track : event->origin;
    position_t position = {thread->sink_tag, is_span ? -1 : event->source->cpu, event->time};

    /* Every record has its CPU. */
    if (event->track->kind == TRACK_CPUS) {
        return;
    }
    if (event->message != nullptr) {
        add_message_end(paraver, position, event->message);
        return;
    }
    if (event->state != THREAD_RUNNING) {
        end_state(paraver, thread, event->kind == TRACE_END ? event->state : THREAD_RUNNING,
                  event->time);
        return;
    }
    for (size_t i = 0; i < event->value_count; i++) {
        add_value(paraver, position, &event->values[i]);
    }
    if (event->kind == TRACE_BEGIN || event->kind == TRACE_END) {
        add_slice_event(paraver, position, event);
    } else if (event->kind == TRACE_INSTANT) {
        add_instant(paraver, position, event);
    } else if (event->kind == TRACE_COUNTER_END) {
        end_counter(paraver, event);
    } else if (event->track->process->pause_count > 0) {
        remember_counter_thread(event->track, position.thread);
    }
}

static void add_track(trace_sink_t *sink, trace_track_t *track)
{
    paraver_t *paraver = (paraver_t *)sink;

    if (track->kind == TRACK_PROCESS) {
        const process_t *process = track->process;
        const char *command = paraver->job->include_command_line ? process->command : nullptr;

        record_writer_start_task(paraver->writer, objects_add_task(paraver->objects, track->title,
                                                                   process->host, command));
    }
    if (track->context != nullptr || track->kind == TRACK_SPANS) {
        track->sink_tag = objects_add_thread(paraver->objects, track->title);
    } else {
        track->sink_tag = track->parent != nullptr ? track->parent->sink_tag : 1;
    }
    if (track->context != nullptr) {
        /* Its state before the start of its log is unknown. */
        thread_data_t data = {
            MAX(track->context->log_start, paraver->job->analysis->selection.from),
            g_array_new(FALSE, FALSE, sizeof(scope_entry_t))};

        track->sink_data = g_memdup2(&data, sizeof(data));
    } else if (track->kind == TRACK_FRAMES) {
        track->sink_data = g_new0(int64_t, 1);
    }
}

static void finish_track(trace_sink_t *sink, trace_track_t *track)
{
    paraver_t *paraver = (paraver_t *)sink;

    if (track->context != nullptr) {
        end_state(paraver, track, THREAD_RUNNING,
                  MIN(track->context->end, paraver->job->analysis->selection.to ?: UINT64_MAX));
        g_array_unref(((thread_data_t *)track->sink_data)->open_scopes);
    }
}

bool paraver_write(const export_job_t *job, GError **error)
{
    const analysis_t *analysis = job->analysis;
    g_auto(objects_t) objects;
    g_autoptr(type_table_t) types = nullptr;
    g_autoptr(record_writer_t) writer = nullptr;
    g_autoptr(GHashTable) first_ends = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    /* A request's records and messages say all that its slice would. */
    paraver_t paraver = {.sink = {add_track, add_event, finish_track, .includes_idle_time = true,
                                  .omits_request_slices = true},
                         .job = job,
                         .objects = &objects,
                         .first_ends = first_ends};

    objects_init(&objects);
    if (!timeline_check(analysis, job->notes, error)) {
        return false;
    }
    paraver.types = types = type_table_new(analysis, job->notes);
    paraver.writer = writer = record_writer_new(&objects, types, &paraver.sink.failed);
    timeline_build(analysis, &paraver.sink);
    if (!record_writer_write_prv(writer, analysis->profile->real_time, job->files[0], error)) {
        return false;
    }
    if (paraver.non_finite_count > 0) {
        notes_add(job->notes,
                  "Paraver has no NaN or infinity, so %" G_GUINT64_FORMAT " such %s left out.",
                  paraver.non_finite_count,
                  paraver.non_finite_count == 1 ? "value is" : "values are");
    }
    type_table_write_pcf(types, job->files[1]);
    objects_write_row_file(&objects, job->files[2]);
    return true;
}
