/* Writes the timeline as a Perfetto trace: one sequence of track events, with interned names. */
#include "export/perfetto/perfetto.h"

#include "export/base/output.h"
#include "export/perfetto/fast_encoder.h"
#include "text/number_format.h"
#include "timeline/timeline.h"

#include <math.h>

static const interned_name_t still_open_name = {0, "(still open)", nullptr};
static const interned_name_t color_key = {1, "color", nullptr};
static const interned_name_t slice_key = {2, "slice", nullptr};
static const interned_name_t exact_value_key = {3, "exact_value", nullptr};

typedef struct {
    trace_sink_t sink;
    buffer_t output;
    const export_job_t *job;
    /* By name->index: not nullptr once it is interned as an event's name, or an annotation's. */
    GPtrArray *event_names;
    GPtrArray *annotation_names;
} perfetto_t;

static Pft__InternedString make_interned_string(const interned_name_t *name, const char *text)
{
    Pft__InternedString string = PFT__INTERNED_STRING__INIT;

    string.id = get_interning_id(name);
    string.text = (char *)text;
    return string;
}

static void write_interned_data(perfetto_t *perfetto, Pft__InternedData *interned)
{
    Pft__Packet packet = PFT__PACKET__INIT;

    packet.interned_data = interned;
    encode_packet(&perfetto->output, &packet, PFT__PACKET__SEQUENCE_FLAGS__NEEDS_INCREMENTAL_STATE);
}

[[gnu::noinline]] static void intern_event_name(perfetto_t *perfetto, const interned_name_t *name)
{
    Pft__InternedData interned = PFT__INTERNED_DATA__INIT;
    Pft__Location location = PFT__LOCATION__INIT;
    Pft__InternedString text = make_interned_string(name, name->text);
    Pft__InternedString category;

    interned.event_name = &text;
    if (has_category(name)) {
        category = make_interned_string(name, name->site->domain);
        interned.category = &category;
    }
    if (has_location(name)) {
        location.id = get_interning_id(name);
        location.file = (char *)name->site->file;
        location.function = (char *)name->site->function;
        location.line = name->site->line;
        interned.location = &location;
    }
    write_interned_data(perfetto, &interned);
    *interned_name_get_slot(perfetto->event_names, name) = (void *)name;
}

[[gnu::noinline]] static void intern_annotation_name(perfetto_t *perfetto,
                                                     const interned_name_t *name)
{
    Pft__InternedData interned = PFT__INTERNED_DATA__INIT;
    Pft__InternedString text = make_interned_string(name, name->text);

    interned.annotation_name = &text;
    write_interned_data(perfetto, &interned);
    *interned_name_get_slot(perfetto->annotation_names, name) = (void *)name;
}

static void add_track(trace_sink_t *sink, trace_track_t *track)
{
    perfetto_t *perfetto = (perfetto_t *)sink;
    Pft__Packet packet = PFT__PACKET__INIT;
    Pft__Track descriptor = PFT__TRACK__INIT;
    Pft__Process process = PFT__PROCESS__INIT;
    Pft__Thread thread = PFT__THREAD__INIT;
    Pft__Counter counter = PFT__COUNTER__INIT;

    packet.track = &descriptor;
    descriptor.uuid = track->id;
    if (track->kind == TRACK_PROCESS) {
        process.pid = (int32_t)track->pid;
        process.name = (char *)track->title;
        process.command = (char *)export_job_get_command(perfetto->job, track->process);
        descriptor.process = &process;
    } else if (track->kind == TRACK_THREAD) {
        thread.pid = (int32_t)track->pid;
        thread.tid = (int32_t)track->tid;
        thread.name = (char *)track->title;
        descriptor.thread = &thread;
    } else {
        descriptor.name = (char *)track->title;
        descriptor.has_parent_uuid = track->parent != nullptr;
        descriptor.parent_uuid = track->parent != nullptr ? track->parent->id : 0;
        descriptor.counter = track->kind == TRACK_COUNTER ? &counter : nullptr;
    }
    encode_packet(&perfetto->output, &packet, 0);
}

[[gnu::always_inline]] static inline void intern_and_encode(perfetto_t *perfetto,
                                                            const trace_event_t *event)
{
    if (is_named_event(event) &&
        G_UNLIKELY(*interned_name_get_slot(perfetto->event_names, event->name) == nullptr)) {
        intern_event_name(perfetto, event->name);
    }
    for (size_t i = event->kind == TRACE_COUNTER; i < event->value_count; i++) {
        const interned_name_t *key = event->values[i].key;

        if (G_UNLIKELY(*interned_name_get_slot(perfetto->annotation_names, key) == nullptr)) {
            intern_annotation_name(perfetto, key);
        }
    }
    if (G_LIKELY(fast_encoder_accepts(event))) {
        perfetto->output.cursor = fast_encode_event(output_reserve(&perfetto->output), event);
    } else {
        encode_event(&perfetto->output, event);
    }
}

/* For the rare events, so that add_event() alone has a copy of the encoder inlined. */
[[gnu::noinline]] static void write_event(perfetto_t *perfetto, const trace_event_t *event)
{
    intern_and_encode(perfetto, event);
}

/* Perfetto chooses colors by name, so the program's color can only be an annotation. */
[[gnu::noinline]] static void write_colored_begin(perfetto_t *perfetto, const trace_event_t *begin)
{
    char text[sizeof("#rrggbb")];
    trace_value_t color = {.key = &color_key, .kind = PAYLOAD_TEXT, .text = text};
    trace_event_t event = *begin;

    g_snprintf(text, sizeof(text), "#%06x", (unsigned)begin->name->site->color);
    event.values = &color;
    event.value_count = 1;
    write_event(perfetto, &event);
}

/* Perfetto shows a slice without an end as unfinished. Its values go on an instant inside it. */
[[gnu::noinline]] static void write_open_end(perfetto_t *perfetto, const trace_event_t *end)
{
    trace_value_t values[MAX_EVENT_VALUES];

    values[0] = (trace_value_t){.key = &slice_key, .kind = PAYLOAD_TEXT, .text = end->name->text};
    memcpy(values + 1, end->values, end->value_count * sizeof(*values));
    write_event(perfetto, &(trace_event_t){.kind = TRACE_INSTANT,
                                           .track = end->track,
                                           .name = &still_open_name,
                                           .time = end->time,
                                           .values = values,
                                           .value_count = end->value_count + 1});
}

/* Perfetto stores counters as doubles, and not every version retains their annotations. So an
 * integer that it would round is also an instant on the thread that recorded it. */
static void write_exact_value(perfetto_t *perfetto, const trace_event_t *counter)
{
    char digits[NUMBER_BUFFER_SIZE + 1];
    trace_value_t value = {.key = &exact_value_key, .kind = PAYLOAD_TEXT, .text = digits};
    trace_track_t track = *counter->origin;

    *format_scalar(digits, counter->values->scalar) = '\0';
    write_event(perfetto, &(trace_event_t){.kind = TRACE_INSTANT,
                                           .value_count = 1,
                                           .values = &value,
                                           .track = &track,
                                           .name = counter->name,
                                           .time = counter->time});
}

/* For a TRACE_COUNTER_END, or an integer beyond 2^53. Perfetto cannot end a counter, so an unknown
 * value is NaN. */
[[gnu::noinline]] static void write_special_counter(perfetto_t *perfetto,
                                                    const trace_event_t *counter)
{
    trace_value_t value = {.scalar = {SCALAR_DOUBLE, .real = NAN}};
    trace_event_t event = *counter;

    if (counter->kind == TRACE_COUNTER) {
        write_exact_value(perfetto, counter);
        value.scalar = counter->values->scalar;
        if (value.scalar.kind != SCALAR_SIGNED && value.scalar.bits > INT64_MAX) {
            value.scalar = (scalar_t){SCALAR_DOUBLE, .real = (double)value.scalar.bits};
        }
    }
    event.kind = TRACE_COUNTER;
    event.values = &value;
    event.value_count = 1;
    write_event(perfetto, &event);
}

static void add_event(trace_sink_t *sink, const trace_event_t *event)
{
    perfetto_t *perfetto = (perfetto_t *)sink;
    const site_t *site = event->name->site;

    if (G_UNLIKELY(event->is_open)) {
        write_open_end(perfetto, event);
    } else if (event->kind == TRACE_COUNTER_END ||
               (event->kind == TRACE_COUNTER && !scalar_fits_double(event->values->scalar))) {
        write_special_counter(perfetto, event);
    } else if (event->kind == TRACE_BEGIN && G_UNLIKELY(site != nullptr && site->color >= 0)) {
        write_colored_begin(perfetto, event);
    } else {
        intern_and_encode(perfetto, event);
    }
}

bool perfetto_write(const export_job_t *job, GError **error)
{
    g_autoptr(GPtrArray) event_names = g_ptr_array_new();
    g_autoptr(GPtrArray) annotation_names = g_ptr_array_new();
    Pft__Packet first = PFT__PACKET__INIT;
    perfetto_t perfetto = {.sink = {add_track, add_event, .max_depth = MAX_VIEWER_DEPTH},
                           .job = job,
                           .event_names = event_names,
                           .annotation_names = annotation_names};

    if (!timeline_check(job->analysis, job->notes, error)) {
        return false;
    }
    buffer_init(&perfetto.output, job->files[0], &perfetto.sink.failed);
    encode_packet(&perfetto.output, &first, PFT__PACKET__SEQUENCE_FLAGS__INCREMENTAL_STATE_CLEARED);
    timeline_build(job->analysis, &perfetto.sink);
    buffer_flush(&perfetto.output, perfetto.output.cursor);
    return true;
}
