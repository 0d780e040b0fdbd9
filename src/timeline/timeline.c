/* Replays each selected process, and dispatches its events to the builders. */
#include "timeline/timeline.h"

#include "text/number_format.h"
#include "timeline/counters.h"
#include "timeline/messages.h"
#include "timeline/notices.h"
#include "timeline/requests.h"
#include "timeline/spans.h"
#include "timeline/stalls.h"
#include "timeline/threads.h"

/* All zero for a thread context that is not selected, or has no log. */
typedef struct {
    thread_builder_t *builder;
    trace_track_t *track;
} thread_entry_t;

static bool has_log(const process_t *process)
{
    return (process->mode & UCSPROF_MODE_LOG) != 0;
}

bool timeline_check(const analysis_t *analysis, notes_t *notes, GError **error)
{
    coverage_t coverage = coverage_compute(analysis, nullptr);
    size_t without_log_count = 0;
    uint64_t end = 0;

    for (size_t i = 0; i < analysis->process_count; i++) {
        const process_t *process = analysis->processes[i].process;

        without_log_count += !has_log(process);
        end = MAX(end, has_log(process) ? process->end : 0);
    }
    if (without_log_count == analysis->process_count) {
        g_set_error(error, ANALYSIS_ERROR, 0,
                    "a timeline needs a log, and this profile has none: record with %s=log,accum",
                    analysis->processes[0].process->mode_variable);
        return false;
    }
    if (end < analysis->selection.from) {
        g_set_error(error, ANALYSIS_ERROR, 0,
                    "the selected time starts at %s, after the log ends at %s",
                    TIMESTAMP_TEXT(analysis->selection.from), TIMESTAMP_TEXT(end));
        return false;
    }
    if (without_log_count != 0) {
        notes_add(notes, "Left out: %s of %s processes, recorded without PROFILE_MODE=log.",
                  COUNT_TEXT(without_log_count), COUNT_TEXT(analysis->process_count));
    }
    notes_add_run(notes, analysis);
    notes_add_overwritten(notes, analysis);
    notes_add_sampled_logs(notes, analysis, &coverage);
    return true;
}

/* `threads` is indexed by context->index. */
static void replay_process(const emitter_t *emitter, const selected_process_t *selected,
                           const thread_entry_t *threads, size_t *total_arg_size,
                           message_builder_t *messages)
{
    const process_t *process = selected->process;
    replay_options_t options = analysis_get_replay_options(emitter->analysis);
    track_pools_t *pools = track_pools_new(emitter);
    span_builder_t *spans = span_builder_new(emitter, pools, total_arg_size);
    counter_builder_t *counters = counter_builder_new(emitter);
    g_autoptr(replay_t) replay = nullptr;
    request_builder_t *requests;

    options.pinned |= emitter->sink->includes_pinned;
    requests = request_builder_new(emitter, pools, options.pinned);
    /* Threads that are not selected may have records of a selected thread's requests and spans. */
    replay = replay_merged(process->contexts, process->context_count, &options);
    for (const event_t *event;
         !emitter->sink->failed && (event = replay_next(replay)) != nullptr;) {
        const thread_entry_t *thread = &threads[event->context->index];

        if (G_LIKELY(thread->builder != nullptr)) {
            if (G_UNLIKELY(messages != nullptr)) {
                message_builder_advance(messages, emitter, thread->track, event);
            }
            thread_builder_handle_event(thread->builder, event);
        }
        if (G_LIKELY(EVENT_BIT(event->kind) & EVENTS_OF_SCOPES)) {
            continue;
        }
        if (EVENT_BIT(event->kind) & EVENTS_OF_REQUESTS) {
            request_builder_handle_event(requests, thread->track, event);
        } else if (is_span_event(event)) {
            span_builder_handle_event(spans, thread->track, event);
        } else if (event->kind == EVENT_COUNTER && thread->track != nullptr &&
                   is_site_selected(emitter, event->site)) {
            counter_builder_handle_event(counters, thread->track, event);
        }
    }
    request_builder_finish(requests, selected);
    span_builder_finish(spans);
    counter_builder_finish(counters);
    track_pools_free(pools);
}

static void build_process(const emitter_t *emitter, const selected_process_t *selected,
                          thread_entry_t *threads, symbolizer_t *symbolizer,
                          message_builder_t *messages)
{
    g_autoptr(stall_set_t) stalls =
        emitter->sink->omits_stalls ? nullptr : process_read_stalls(selected->process);
    size_t total_arg_size = 0;

    for (size_t i = 0; i < selected->context_count; i++) {
        const thread_context_t *context = selected->contexts[i];

        if (context->logged + context->pinned > 0) {
            trace_track_t *track = track_table_add_context(emitter->tracks, context);

            threads[context->index] =
                (thread_entry_t){thread_builder_new(emitter, &total_arg_size, track), track};
        }
    }
    replay_process(emitter, selected, threads, &total_arg_size, messages);
    for (size_t i = 0; i < selected->context_count; i++) {
        thread_entry_t *thread = &threads[selected->contexts[i]->index];

        g_clear_pointer(&thread->builder, thread_builder_finish);
        if (stalls != nullptr && thread->track != nullptr) {
            emit_stalls(emitter, symbolizer, stalls, thread->track);
        }
    }
    emit_process_notices(emitter, selected);
}

void timeline_build(const analysis_t *analysis, trace_sink_t *sink)
{
    const selection_t *selection = &analysis->selection;
    g_autofree thread_entry_t *threads = g_new0(thread_entry_t, analysis->profile->context_count);
    g_autoptr(symbolizer_t) symbolizer = symbolizer_new();
    g_autoptr(message_builder_t) messages = message_builder_new(analysis);
    name_table_t names;
    track_table_t *tracks;

    name_table_init(&names, analysis->profile);
    tracks = track_table_new(analysis, sink, &names);
    for (size_t i = 0; i < analysis->process_count && !sink->failed; i++) {
        const selected_process_t *selected = &analysis->processes[i];
        const process_t *process = selected->process;

        if (has_log(process) && process->end >= selection->from) {
            emitter_t emitter = {.analysis = analysis,
                                 .sink = sink,
                                 .names = &names,
                                 .tracks = tracks,
                                 .process_track = track_table_start_process(tracks, process),
                                 .from = selection->from,
                                 .to = MIN(selection->to ?: UINT64_MAX, process->end)};

            analysis_report_progress(analysis, selected);
            build_process(&emitter, selected, threads, symbolizer, messages);
            track_table_finish_process(tracks);
        }
    }
    track_table_free(tracks);
    name_table_clear(&names);
}
