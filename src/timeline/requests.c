/* Converts a process's requests. */
#include "timeline/requests.h"

#include "analysis/inflight.h"
#include "timeline/value_list.h"

struct request_builder {
    const emitter_t *emitter;
    track_pools_t *pools;
    request_matcher_options_t matcher_options;
    request_matcher_t *matcher; /* created on first use, because that reads the logs */
    bool is_before_range; /* records before emitter->from are being matched, and nothing emitted */
};

static inline request_matcher_t *get_matcher(request_builder_t *builder)
{
    if (G_UNLIKELY(builder->matcher == nullptr)) {
        builder->matcher = request_matcher_new(builder->emitter->process_track->process,
                                               &builder->matcher_options);
    }
    return builder->matcher;
}

/* When and why a slice ends. */
typedef struct {
    uint64_t time;
    uint8_t reason;   /* as trace_event_t.end_reason */
    const char *text; /* the value of KEY_ENDED; nullptr for a request that was freed */
} slice_end_t;

/* A request whose FREE may be lost lasts until its latest known record. */
static slice_end_t make_lost_end(const request_t *request)
{
    return (slice_end_t){request->stage_time, EVENT_CUT, "its end may be lost"};
}

static slice_end_t make_range_end(const emitter_t *emitter)
{
    return emitter->to == emitter->process_track->process->end
               ? (slice_end_t){emitter->to, EVENT_OPEN, "still open"}
               : (slice_end_t){emitter->to, EVENT_LATER, "after the selected time"};
}

/* Initializes `track`, and begins a slice for `request` on it. */
static void begin_slice(request_builder_t *builder, const request_t *request,
                        trace_track_kind_t kind, trace_track_t *track)
{
    const emitter_t *emitter = builder->emitter;
    const interned_name_t *name = name_table_get_site_name(emitter->names, request->site);

    pooled_track_init(track, emitter, kind, name, request->begin);
    track_pools_acquire(builder->pools, track);
    emit_begin(emitter, track, name, request->begin);
}

static void end_slice(request_builder_t *builder, const trace_request_t *request,
                      trace_track_t *track, slice_end_t end)
{
    const request_t *matched = &request->matched;
    value_list_t values;

    value_list_init(&values, builder->emitter->names);
    if (matched->address != 0) {
        value_list_add_pointer(&values, KEY_REQUEST, matched->address);
    }
    value_list_add_nonzero(&values, KEY_PARAM32, matched->param32);
    if (matched->begin < builder->emitter->from) {
        value_list_add_unsigned(&values, KEY_BEGAN, matched->begin);
    }
    if (end.text != nullptr) {
        value_list_add_text(&values, KEY_ENDED, end.text);
    }
    emit_event(builder->emitter, &(trace_event_t){.kind = TRACE_END,
                                                  .end_reason = end.reason,
                                                  .is_open = end.reason == EVENT_OPEN,
                                                  .value_count = values.count,
                                                  .values = values.items,
                                                  .track = track,
                                                  .name = track->name,
                                                  .time = end.time,
                                                  .begin = matched->begin,
                                                  .request = request});
    if (end.reason != EVENT_OPEN) {
        track_pools_release(builder->pools, track);
    }
}

static void begin_request(request_builder_t *builder, trace_request_t *request)
{
    trace_track_t track;

    if (request->has_slice) {
        begin_slice(builder, &request->matched, TRACK_REQUESTS, &track);
        request->track_offset = (uint32_t)(track.id - builder->emitter->process_track->id);
    }
}

/* Recreates the track of the request's slice, whose latest event was at `time`. */
static inline void restore_track(const emitter_t *emitter, const trace_request_t *request,
                                 uint64_t time, trace_track_t *track)
{
    pooled_track_init(track, emitter, TRACK_REQUESTS,
                      name_table_get_site_name(emitter->names, request->matched.site), time);
    track->id = emitter->process_track->id + request->track_offset;
}

static void end_request(request_builder_t *builder, trace_request_t *request, slice_end_t end)
{
    trace_track_t track;

    if (request->has_slice && !builder->is_before_range) {
        restore_track(builder->emitter, request, request->matched.stage_time, &track);
        end_slice(builder, request, &track, end);
    }
    request->has_slice = false;
}

static void end_replaced_request(request_t *request, const event_t *event, bool is_end_lost,
                                 void *builder)
{
    end_request(builder, (trace_request_t *)request,
                is_end_lost
                    ? make_lost_end(request)
                    : (slice_end_t){event->time, EVENT_ABANDONED, "its address was used again"});
}

/* The stage that the record `event` ends is named after that record. */
static void emit_stage(const emitter_t *emitter, const trace_request_t *request,
                       const event_t *event)
{
    trace_track_t track;

    restore_track(emitter, request, request->stage_begin, &track);
    emit_slice(emitter,
               &(trace_event_t){.kind = TRACE_END,
                                .track = &track,
                                .name = name_table_get_site_name(emitter->names, event->site),
                                .time = event->time,
                                .begin = track.time});
}

static void emit_record(const emitter_t *emitter, trace_request_t *request, trace_track_t *origin,
                        const event_t *event)
{
    trace_event_t instant;
    value_list_t values;

    trace_event_init(&instant, emitter, TRACE_INSTANT, origin, event);
    value_list_init(&values, emitter->names);
    value_list_add_pointer(&values, KEY_REQUEST, event->param64);
    value_list_add_nonzero(&values, KEY_PARAM32, event->param32);
    value_list_attach(&values, &instant);
    instant.request = request;
    emit_event(emitter, &instant);
    if (emitter->sink->handle_request_record == nullptr) {
        request->previous_track = origin;
        request->previous_time = event->time;
        request->previous_cpu = event->cpu;
    }
}

void request_builder_handle_event(request_builder_t *builder, trace_track_t *origin,
                                  const event_t *event)
{
    const emitter_t *emitter = builder->emitter;
    trace_sink_t *sink = emitter->sink;
    trace_request_t *request =
        (trace_request_t *)request_matcher_handle_event(get_matcher(builder), event);
    bool is_selected = is_site_selected(emitter, request->matched.site);

    if (request->matched.is_fresh) {
        request->previous_track = nullptr;
        request->has_slice = event->kind == EVENT_REQUEST_NEW && is_selected &&
                             !sink->omits_request_slices &&
                             emitter->analysis->is_context_selected[event->context->index];
    }
    if (sink->handle_request_record != nullptr) {
        sink->handle_request_record(sink, request, event);
    }
    if (!builder->is_before_range) {
        if (request->matched.is_fresh) {
            begin_request(builder, request);
        } else if (request->has_slice && !sink->takes_whole_slices) {
            emit_stage(emitter, request, event);
        }
        if (origin != nullptr && (is_selected || is_site_selected(emitter, event->site))) {
            emit_record(emitter, request, origin, event);
        }
    }
    request->stage_begin = event->time;
    if (event->kind == EVENT_REQUEST_FREE) {
        end_request(builder, request, (slice_end_t){.time = event->time});
    }
}

static int compare_by_number(const void *left, const void *right)
{
    return ORDER((*(request_t *const *)left)->number, (*(request_t *const *)right)->number);
}

/* Returns a new array of the unfreed requests that have a slice, oldest first. */
static GPtrArray *list_unfreed(const request_builder_t *builder)
{
    GPtrArray *requests = g_ptr_array_new();
    GHashTableIter iterator;
    trace_request_t *request;

    if (builder->matcher == nullptr) {
        return requests;
    }
    request_matcher_iterate_unfreed(builder->matcher, &iterator);
    while (g_hash_table_iter_next(&iterator, (void **)&request, nullptr)) {
        if (request->has_slice) {
            g_ptr_array_add(requests, request);
        }
    }
    g_ptr_array_sort(requests, compare_by_number);
    return requests;
}

static void begin_earlier_requests(request_builder_t *builder, bool pinned)
{
    const emitter_t *emitter = builder->emitter;
    g_autoptr(replay_t) replay =
        request_matcher_open_replay(emitter->process_track->process, emitter->from - 1, pinned);
    g_autoptr(GPtrArray) unfreed = nullptr;

    builder->is_before_range = true;
    for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
        request_builder_handle_event(builder, nullptr, event);
    }
    builder->is_before_range = false;
    unfreed = list_unfreed(builder);
    for (guint i = 0; i < unfreed->len; i++) {
        begin_request(builder, unfreed->pdata[i]);
    }
}

static void free_request_with_sink_data(void *request)
{
    g_free(((trace_request_t *)request)->sink_data);
    g_free(request);
}

request_builder_t *request_builder_new(const emitter_t *emitter, track_pools_t *pools, bool pinned)
{
    request_builder_t *builder = g_new(request_builder_t, 1);
    bool has_sink_data = emitter->sink->handle_request_record != nullptr;
    request_matcher_options_t options = {.pinned = pinned,
                                         .request_size = sizeof(trace_request_t),
                                         .destroy =
                                             has_sink_data ? free_request_with_sink_data : g_free,
                                         .on_replaced = end_replaced_request,
                                         .data = builder};

    *builder = (request_builder_t){emitter, pools, .matcher_options = options};
    /* A replay's `to` of 0 would mean no limit. */
    if (emitter->from > 1) {
        begin_earlier_requests(builder, pinned);
    }
    return builder;
}

/* The in-flight table also has what the log lacks: unstopped spans, and requests older than it. */
static void emit_inflight_entry(const inflight_entry_t *entry, void *data)
{
    request_builder_t *builder = data;
    bool is_span = entry->site->kind == UCS_PROFILE_TYPE_SPAN;
    trace_request_t *logged =
        is_span ? nullptr
                : (trace_request_t *)request_matcher_find(get_matcher(builder), entry->param64);
    trace_request_t unlogged = {.matched = {.address = is_span ? 0 : entry->param64,
                                            .site = entry->site,
                                            .begin = entry->begin,
                                            .param32 = is_span ? 0 : entry->param32}};
    trace_track_t track;

    if (entry->begin > builder->emitter->to ||
        (!is_span && builder->emitter->sink->omits_request_slices)) {
        return;
    }
    if (logged != nullptr && logged->has_slice && logged->matched.valid_until >= entry->begin) {
        end_request(builder, logged, make_range_end(builder->emitter));
        return;
    }
    begin_slice(builder, &unlogged.matched, is_span ? TRACK_SPANS : TRACK_REQUESTS, &track);
    end_slice(builder, &unlogged, &track, make_range_end(builder->emitter));
}

static void emit_inflight(request_builder_t *builder, const selected_process_t *selected)
{
    const emitter_t *emitter = builder->emitter;
    const process_t *process = selected->process;
    /* Then a request that the in-flight table lacks has been freed, by a record that is lost. */
    bool is_table_complete = (process->mode & UCSPROF_MODE_ACCUM) && process->has_inflight &&
                             emitter->to == process->end;
    g_autoptr(GPtrArray) unfreed = list_unfreed(builder);

    selected_visit_inflight(emitter->analysis, selected, emit_inflight_entry, builder);
    for (guint i = 0; i < unfreed->len; i++) {
        trace_request_t *request = unfreed->pdata[i];
        bool is_end_lost =
            is_table_complete ||
            request_matcher_is_end_lost(builder->matcher, &request->matched, emitter->to);

        end_request(builder, request,
                    is_end_lost ? make_lost_end(&request->matched) : make_range_end(emitter));
    }
}

void request_builder_finish(request_builder_t *builder, const selected_process_t *selected)
{
    if (!builder->emitter->sink->omits_inflight) {
        emit_inflight(builder, selected);
    }
    g_clear_pointer(&builder->matcher, request_matcher_free);
    g_free(builder);
}
