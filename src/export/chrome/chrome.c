/* Writes the timeline in Chrome's JSON trace format, limited to what both Perfetto and speedscope
 * read. */
#include "export/chrome/chrome.h"

#include "export/base/output.h"
#include "export/base/time_format.h"
#include "export/chrome/encoded_name.h"
#include "text/escape.h"
#include "text/number_format.h"
#include "timeline/timeline.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    trace_sink_t sink;
    buffer_t output;
    time_cache_t time_cache;
    const export_job_t *job;
    GPtrArray *encoded_names; /* by name->index */
    GString *scratch;
    const char *separator; /* before the next metadata event */
} chrome_t;

/* The sink_data of a track that is not asynchronous. */
typedef struct {
    uint64_t time;          /* of its latest begin or end, as written */
    uint32_t end_count;     /* of ends written at `time`; 0 after a begin */
    const char *ended_name; /* of the latest end */
    /* A begin at `time` that is not written yet, because it may merge with its end. */
    const interned_name_t *deferred_begin;
    uint32_t ids_size;
    char ids[48]; /* the members "pid" and "tid", and the key "ts" */
} chrome_track_t;

#define PUT_LITERAL(at, text) ((char *)mempcpy(at, text, sizeof(text) - 1))

static inline const encoded_name_t *get_encoded_name(chrome_t *chrome, const interned_name_t *name)
{
    void **slot = interned_name_get_slot(chrome->encoded_names, name);

    if (G_UNLIKELY(*slot == nullptr)) {
        *slot = encoded_name_new(name);
    }
    return *slot;
}

static void write_string(chrome_t *chrome, const char *text)
{
    escape_json(text, g_string_truncate(chrome->scratch, 0));
    output_append(&chrome->output, chrome->scratch->str, chrome->scratch->len);
}

static uint32_t get_tid(const trace_track_t *track)
{
    return track->tid != 0 ? track->tid : track->pid;
}

static void write_metadata(chrome_t *chrome, const trace_track_t *track, const char *name,
                           const char *key, const char *text)
{
    g_string_printf(chrome->scratch,
                    "%s{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32
                    ",\"args\":{\"%s\":",
                    chrome->separator, name, track->pid, get_tid(track), key);
    output_append_text(&chrome->output, chrome->scratch->str);
    write_string(chrome, text);
    output_append_text(&chrome->output, "}}");
    chrome->separator = ",\n";
}

/* The slices of these tracks belong to the process, and to no thread. */
static bool is_asynchronous(const trace_track_t *track)
{
    return track->kind == TRACK_SPANS || track->kind == TRACK_REQUESTS ||
           track->kind == TRACK_PAUSES;
}

/* A track that has a tid becomes a thread. */
static void add_track(trace_sink_t *sink, trace_track_t *track)
{
    chrome_t *chrome = (chrome_t *)sink;
    chrome_track_t *state;

    if (is_asynchronous(track)) {
        return;
    }
    if (track->kind == TRACK_PROCESS) {
        write_metadata(chrome, track, "process_name", "name", track->title);
        if (chrome->job->include_command_line) {
            write_metadata(chrome, track, "process_labels", "labels", track->process->command);
        }
    } else if (track->tid != 0) {
        write_metadata(chrome, track, "thread_name", "name", track->title);
    }
    state = track->sink_data = g_new0(chrome_track_t, 1);
    state->ids_size =
        g_snprintf(state->ids, sizeof(state->ids),
                   ",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"ts\":", track->pid, get_tid(track));
}

/* Numbers that JSON or JavaScript cannot hold become strings. */
static void write_scalar(chrome_t *chrome, scalar_t scalar)
{
    bool is_quoted = scalar_is_floating(scalar)
                         ? !isfinite(scalar.real)
                         : scalar.kind == SCALAR_POINTER || !scalar_fits_double(scalar);
    char *start = output_reserve(&chrome->output);
    char *at = format_scalar(start + is_quoted, scalar);

    if (is_quoted) {
        *start = *at++ = '"';
    }
    chrome->output.cursor = at;
}

static void write_value(chrome_t *chrome, const trace_value_t *value)
{
    if (value->kind == PAYLOAD_SCALAR) {
        write_scalar(chrome, value->scalar);
    } else if (value->kind == PAYLOAD_TEXT) {
        write_string(chrome, value->text);
    } else {
        output_append_text(&chrome->output, "[");
        for (size_t i = 0; i < value->element_count; i++) {
            output_append(&chrome->output, ",", i > 0);
            write_scalar(chrome, trace_value_get_element(value, i));
        }
        output_append_text(&chrome->output, "]");
    }
}

/* Closes the JSON object of an event, after the values of `event` unless that is nullptr. */
static inline void close_event(chrome_t *chrome, const trace_event_t *event)
{
    size_t count = event != nullptr ? event->value_count : 0;

    for (size_t i = 0; i < count; i++) {
        const encoded_name_t *key = get_encoded_name(chrome, event->values[i].key);

        output_append_text(&chrome->output, i == 0 ? ",\"args\":{" : ",");
        output_append(&chrome->output, key->json, key->string_size);
        output_append_text(&chrome->output, ":");
        write_value(chrome, &event->values[i]);
    }
    if (count > 0) {
        output_append_text(&chrome->output, "}");
    }
    output_append_text(&chrome->output, "}");
}

/* Writes an event up to its time. It starts with a comma, because metadata always precedes it. */
static inline void open_event(chrome_t *chrome, char phase, const trace_track_t *track,
                              const interned_name_t *name, uint64_t time)
{
    const encoded_name_t *encoded = get_encoded_name(chrome, name);
    const chrome_track_t *state = track->sink_data;
    char *at = output_reserve(&chrome->output);
    bool has_category = phase != 'E' && phase != 'b' && phase != 'e';
    uint32_t size = has_category ? encoded->size : encoded->string_size;

    at = PUT_LITERAL(at, ",\n{\"ph\":\"");
    *at++ = phase;
    at = PUT_LITERAL(at, "\",\"name\":");
    at = G_LIKELY(size <= BUFFER_MARGIN / 2) ? mempcpy(at, encoded->json, size)
                                             : buffer_add(&chrome->output, at, encoded->json, size);
    memcpy(at, state->ids, sizeof(state->ids));
    chrome->output.cursor =
        format_cached_time(&chrome->time_cache, at + state->ids_size, time, true);
}

/* speedscope sorts begins and ends separately, and guesses their order at equal times. These two
 * functions return the time to write, which is 1 ns later where the order would be ambiguous. */
static inline uint64_t assign_begin_time(chrome_track_t *state, const trace_event_t *event)
{
    bool is_unambiguous =
        state->end_count == 0 || (state->end_count == 1 && state->ended_name != event->name->text);

    state->time = MAX(event->time, state->time + !is_unambiguous);
    state->end_count = 0;
    return state->time;
}

static inline uint64_t assign_end_time(chrome_track_t *state, const trace_event_t *event)
{
    uint64_t time = MAX(event->time, state->time + (state->end_count == 0));

    state->end_count = time == state->time ? state->end_count + 1 : 1;
    state->ended_name = event->name->text;
    return state->time = time;
}

static inline void flush_deferred_begin(chrome_t *chrome, const trace_track_t *track)
{
    chrome_track_t *state = track->sink_data;

    if (state->deferred_begin != nullptr) {
        open_event(chrome, 'B', track, g_steal_pointer(&state->deferred_begin), state->time);
        close_event(chrome, nullptr);
    }
}

/* Viewers order a complete event only by its time, which Perfetto may round down by 1 ns. So only
 * a begin that is more than 1 ns after the previous event may become one. */
static inline void write_begin(chrome_t *chrome, const trace_event_t *event)
{
    chrome_track_t *state = event->track->sink_data;
    bool may_defer = event->time > state->time + 1;

    assign_begin_time(state, event);
    state->deferred_begin = event->name;
    if (!may_defer) {
        flush_deferred_begin(chrome, event->track);
    }
}

/* A slice without children and values is one complete event, which saves a third of the bytes.
 * Viewers compute its end in floating point, so the next event must be at least 1 ns later. */
static inline void write_complete_event(chrome_t *chrome, const trace_event_t *end)
{
    chrome_track_t *state = end->track->sink_data;
    uint64_t duration = MAX(end->time - state->time, 1);
    char *at;

    open_event(chrome, 'X', end->track, g_steal_pointer(&state->deferred_begin), state->time);
    at = format_fixed(PUT_LITERAL(chrome->output.cursor, ",\"dur\":"), duration, 3);
    chrome->output.cursor = PUT_LITERAL(at, "}");
    state->time += duration + 1;
    state->end_count = 1;
    state->ended_name = nullptr;
}

/* Flows connect only slices, so a request's record or a message's end is a slice of 1 ns. */
static void write_flow_slice(chrome_t *chrome, const trace_event_t *event)
{
    chrome_track_t *state = event->track->sink_data;
    bool has_flow_in = event->message != nullptr ? !event->message->is_send
                                                 : event->request->previous_track != nullptr;
    bool has_flow_out =
        event->message != nullptr ? event->message->is_send : !trace_event_ends_flow(event);
    buffer_t *output = &chrome->output;

    open_event(chrome, 'B', event->track, event->name, assign_begin_time(state, event));
    if (has_flow_in || has_flow_out) {
        output_append_text(output, ",\"bind_id\":\"");
        output->cursor = format_hex(output_reserve(output), trace_event_get_flow_id(event));
        output_append_text(output, has_flow_in ? "\",\"flow_in\":true" : "\"");
        output_append_text(output, has_flow_out ? ",\"flow_out\":true" : "");
    }
    close_event(chrome, nullptr);
    open_event(chrome, 'E', event->track, event->name, assign_end_time(state, event));
    close_event(chrome, event);
}

/* Viewers pair asynchronous events by id and category, so a request shares both with its stages. */
static void write_asynchronous(chrome_t *chrome, const trace_event_t *event)
{
    const encoded_name_t *encoded = get_encoded_name(chrome, event->name);
    char *at;

    open_event(chrome, event->kind == TRACE_BEGIN ? 'b' : 'e', event->track->parent, event->name,
               event->time);
    at = format_hex(PUT_LITERAL(chrome->output.cursor, ",\"id\":\""), event->track->id);
    chrome->output.cursor = PUT_LITERAL(at, "\"");
    if (event->track->kind == TRACK_REQUESTS) {
        output_append_text(&chrome->output, ",\"cat\":\"request\"");
    } else {
        output_append(&chrome->output, encoded->json + encoded->string_size,
                      encoded->size - encoded->string_size);
    }
    close_event(chrome, event);
}

static void write_instant(chrome_t *chrome, const trace_event_t *event)
{
    const trace_track_t *track = event->track;
    const chrome_track_t *state = track->sink_data;

    open_event(chrome, 'i', event->origin != nullptr && track->tid == 0 ? event->origin : track,
               event->name, MAX(event->time, state->time));
    output_append_text(&chrome->output, track->kind == TRACK_RUN ? ",\"s\":\"g\""
                                        : track->tid == 0        ? ",\"s\":\"p\""
                                                                 : ",\"s\":\"t\"");
    close_event(chrome, event);
}

/* A counter's value must be a JSON number, which has all the digits of any integer. The format
 * cannot end a counter, so an unknown value is NaN. */
static void write_counter(chrome_t *chrome, const trace_event_t *event)
{
    char *at;

    open_event(chrome, 'C', event->track, event->name, event->time);
    at = PUT_LITERAL(chrome->output.cursor, ",\"args\":{\"value\":");
    at = event->kind == TRACE_COUNTER ? format_scalar(at, event->values->scalar)
                                      : PUT_LITERAL(at, "\"NaN\"");
    chrome->output.cursor = PUT_LITERAL(at, "}}");
}

static void add_event(trace_sink_t *sink, const trace_event_t *event)
{
    chrome_t *chrome = (chrome_t *)sink;
    chrome_track_t *state = event->track->sink_data;

    if (state == nullptr) {
        write_asynchronous(chrome, event);
        return;
    }
    if (event->kind == TRACE_END && event->value_count == 0 && state->deferred_begin != nullptr) {
        write_complete_event(chrome, event);
        return;
    }
    flush_deferred_begin(chrome, event->track);
    if (event->kind == TRACE_BEGIN) {
        write_begin(chrome, event);
    } else if (event->kind == TRACE_END) {
        open_event(chrome, 'E', event->track, event->name, assign_end_time(state, event));
        close_event(chrome, event);
    } else if (event->kind != TRACE_INSTANT) {
        write_counter(chrome, event);
    } else if (event->request != nullptr || event->message != nullptr) {
        write_flow_slice(chrome, event);
    } else {
        write_instant(chrome, event);
    }
}

bool chrome_write(const export_job_t *job, GError **error)
{
    g_autoptr(GPtrArray) encoded_names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) scratch = g_string_new(nullptr);
    chrome_t chrome = {.sink = {add_track, add_event, .max_depth = MAX_VIEWER_DEPTH},
                       .job = job,
                       .encoded_names = encoded_names,
                       .scratch = scratch,
                       .separator = "\n"};

    if (!timeline_check(job->analysis, job->notes, error)) {
        return false;
    }
    buffer_init(&chrome.output, job->files[0], &chrome.sink.failed);
    output_append_text(&chrome.output, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    timeline_build(job->analysis, &chrome.sink);
    output_append_text(&chrome.output, "\n]}\n");
    buffer_flush(&chrome.output, chrome.output.cursor);
    return true;
}
