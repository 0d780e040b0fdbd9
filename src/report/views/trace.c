/* --trace: the log around the slowest call or request of a name. */
#include "analysis/history.h"
#include "report/views/cells.h"
#include "report/views/log.h"
#include "text/number_format.h"
#include "text/wall_time.h"

#include <inttypes.h>

/* The number of records shown before the call, and after it. */
constexpr int MARGIN_RECORDS = 8;

/* Extends `range` by MARGIN_RECORDS records of `context` at each end, or at most by its length. */
static void extend_range(const thread_context_t *context, replay_options_t *range)
{
    uint64_t margin = range->to - range->from;
    replay_options_t before = {
        .pinned = true, .from = subtract_saturating(range->from, margin), .to = range->from};
    replay_options_t after = {.pinned = true, .from = range->to + 1, .to = range->to + 1 + margin};
    g_autoptr(replay_t) earlier = replay_context(context, &before);
    g_autoptr(replay_t) later = replay_context(context, &after);
    uint64_t times[MARGIN_RECORDS];
    size_t count = 0;

    for (const event_t *event;
         (event = replay_next(earlier)) != nullptr && event->time < before.to;) {
        if (event_is_record(event)) {
            times[count++ % MARGIN_RECORDS] = event->time;
        }
    }
    range->from =
        count > 0 ? times[count < MARGIN_RECORDS ? 0 : count % MARGIN_RECORDS] : range->from;
    count = 0;
    for (const event_t *event; count < MARGIN_RECORDS && (event = replay_next(later)) != nullptr;) {
        if (event_is_record(event)) {
            range->to = event->time;
            count++;
        }
    }
}

/* Searches the log of `context` for a record of `call`. If it has one, raises *end to the end of
 * the logged call, which for a scope on a track includes the time that it was suspended. A span's
 * record may be later than its end, and *end then includes that. */
static bool find_call_in_log(const thread_context_t *context, const call_key_t *call, uint64_t *end)
{
    bool is_request = call->site->kind == UCS_PROFILE_TYPE_REQUEST_NEW;
    bool is_span = call->site->kind == UCS_PROFILE_TYPE_SPAN;
    replay_options_t options = {is_request ? EVENTS_OF_REQUESTS
                                : is_span  ? EVENT_BIT(EVENT_SPAN)
                                           : 0,
                                .durations = !is_request && !is_span, .pinned = true,
                                .from = call->begin, .to = is_span ? 0 : MAX(call->end, 1)};
    g_autoptr(replay_t) replay = replay_context(context, &options);

    for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
        if (log_is_focus(call, event)) {
            if (event->kind == EVENT_BEGIN && context->kind == UCSPROF_CONTEXT_IS_TRACK) {
                *end = MAX(*end, event->begin + event->duration + event->suspended);
            }
            *end = MAX(*end, event->time);
            return true;
        }
    }
    return false;
}

/* Writes the logs of the threads that have a record of `call`. Returns how many they are. */
static size_t write_records_around(const analysis_t *analysis, const slow_call_t *call,
                                   table_t *table, notes_t *notes)
{
    const process_t *process = call->context->process;
    bool is_request = call->site->kind == UCS_PROFILE_TYPE_REQUEST_NEW;
    g_autoptr(GPtrArray) contexts = g_ptr_array_new();
    call_key_t key = {call->site, call->begin, call->end, call->param64};
    log_part_t part = {.options = {.pinned = true, .from = key.begin, .to = MAX(key.end, 1)},
                       .focus = &key};

    for (size_t i = 0; i < process->context_count; i++) {
        if ((is_request || process->contexts[i] == call->context) &&
            find_call_in_log(process->contexts[i], &key, &part.options.to)) {
            g_ptr_array_add(contexts, process->contexts[i]);
        }
    }
    /* With coarse timestamps, thousands of records may have the time of the next one. */
    if (process_get_log_resolution(process) == 0) {
        extend_range(call->context, &part.options);
    }
    part.contexts = (thread_context_t **)contexts->pdata;
    part.context_count = contexts->len;
    return log_write(analysis, &part, table, notes);
}

/* The result has no list of names, since the one that it was made from is temporary. */
static analysis_t *select_name(const analysis_t *analysis, const char *name, bool uses_range,
                               GError **error)
{
    selection_t selection = analysis->selection;
    analysis_t *named;

    selection.names = (char *[]){(char *)name, nullptr};
    if (!uses_range) {
        selection.from = selection.to = 0;
    }
    named = analysis_new(analysis->profile, &selection, error);
    if (named != nullptr) {
        named->selection.names = nullptr;
    }
    return named;
}

static slowest_t *find_slowest(const analysis_t *analysis, const char *name, bool uses_range,
                               GError **error)
{
    g_autoptr(analysis_t) named = select_name(analysis, name, uses_range, error);

    return named != nullptr ? slowest_compute(named, GROUP_BY_NAME) : nullptr;
}

/* Returns an upper bound on the duration of the calls in the selected range that `in_range` could
 * not consider, because their records are overwritten: 0 if there are none, VALUE_UNKNOWN if there
 * is no bound. The totals list the slowest calls of `whole_run`, so no other call is slower. */
static uint64_t get_overwritten_bound(const analysis_t *analysis, const slowest_t *in_range,
                                      const slowest_t *whole_run)
{
    if (!in_range->coverage.lacks_requests &&
        in_range->coverage.complete_from_time <= analysis->selection.from) {
        return 0;
    }
    if (whole_run->coverage.has_records) {
        return VALUE_UNKNOWN;
    }
    return whole_run->calls->len < SLOWEST_PER_NAME
               ? 0
               : g_array_index(whole_run->calls, slow_call_t, SLOWEST_PER_NAME - 1).duration;
}

/* Returns the longest duration in the intervals of `name` that overlap the selected range, or
 * VALUE_UNKNOWN if a process has no history. */
static uint64_t get_history_bound(const analysis_t *analysis, const char *name)
{
    g_autoptr(analysis_t) named = select_name(analysis, name, true, nullptr);
    g_autoptr(history_t) history = history_compute(named, 0);
    uint64_t bound = 0;

    for (guint i = 0; i < history->series->len; i++) {
        const history_series_t *series = history->series->pdata[i];

        for (size_t k = 0; series->kind <= HISTORY_OF_REQUESTS && k < series->interval_count; k++) {
            bound = MAX(bound, series->intervals[k].max);
        }
    }
    return history->process_count == named->process_count ? bound : VALUE_UNKNOWN;
}

/* `traced` is the first of slowest->calls. */
static void add_later_incident_note(notes_t *notes, const slowest_t *slowest,
                                    const slow_call_t *traced)
{
    for (guint i = 1; i < slowest->calls->len; i++) {
        const slow_call_t *call = &g_array_index(slowest->calls, slow_call_t, i);

        if (call->is_latest_incident && call->site->name == traced->site->name &&
            call->begin > traced->end + HISTORY_RESOLUTION) {
            g_autofree char *time =
                profile_format_wall_time(call->context->process->profile, call->begin);

            notes_add(notes,
                      "In the latest incident, at %s, a call took %s; --from=%" PRIu64
                      "ms traces it.",
                      time, DURATION_TEXT(call->duration), call->begin / 1'000'000);
            return;
        }
    }
}

static void add_overwritten_note(notes_t *notes, const slowest_t *in_range, uint64_t bound)
{
    g_autofree char *limit = bound != VALUE_UNKNOWN
                                 ? g_strconcat(", of up to ", DURATION_TEXT(bound), nullptr)
                                 : g_strdup("");

    notes_add(notes,
              "Records in the selected range are gone: the log is complete only from %s. A %scall "
              "may have been overwritten%s.",
              TIMESTAMP_TEXT(in_range->coverage.complete_from_time),
              in_range->calls->len > 0 ? "slower " : "", limit);
}

static void write_causes(const slow_call_t *call, table_t *table, notes_t *notes)
{
    const process_t *process = call->context->process;
    g_autoptr(symbolizer_t) symbolizer = symbolizer_new();
    g_autoptr(stall_set_t) set = process_read_stalls(process);
    g_autoptr(explanation_t) explanation =
        process_has_stalls(process) ? explanation_create_for_call(symbolizer, set, call) : nullptr;

    if (explanation != nullptr) {
        view_write_explanation(table, explanation);
        notes_add_module_problems(notes, symbolizer);
    }
}

static void write_call(const analysis_t *analysis, const slow_call_t *call, table_t *table,
                       notes_t *notes)
{
    table_write_message(table, MESSAGE_FINDING, "The slowest \"%s\"%s took %s%s, from %s.",
                        site_get_name(call->site),
                        analysis_has_range(analysis) ? " found in the selected range" : "",
                        call->error != VALUE_UNKNOWN ? "about " : "", DURATION_TEXT(call->duration),
                        TIMESTAMP_TEXT(call->begin));
    write_causes(call, table, notes);
    if (!(call->context->process->mode & UCSPROF_MODE_LOG)) {
        notes_add(notes, "There is no log to trace it in: record with PROFILE_MODE=log,accum.");
    } else if (write_records_around(analysis, call, table, notes) == 0) {
        table_write_message(table, MESSAGE_PLAIN, "Its records are not in the log any more%s.",
                            call->context->process->is_sampled ? ", or it was not sampled" : "");
    }
}

bool view_trace(analysis_t *analysis, const char *name, table_t *table, GError **error)
{
    g_autoptr(slowest_t) slowest = find_slowest(analysis, name, true, error);
    g_autoptr(slowest_t) whole_run = nullptr;
    g_autoptr(notes_t) notes = notes_new();
    coverage_t log_coverage = coverage_compute(analysis, nullptr);
    const slow_call_t *call;
    uint64_t bound = 0;

    if (slowest == nullptr) {
        return false;
    }
    call = slowest->calls->len > 0 ? &g_array_index(slowest->calls, slow_call_t, 0) : nullptr;
    if (call != nullptr ? !(call->context->process->mode & UCSPROF_MODE_LOG) &&
                              !process_has_stalls(call->context->process)
                        : log_coverage.without_log.count == analysis->process_count &&
                              analysis_has_range(analysis)) {
        g_set_error(error, ANALYSIS_ERROR, 0,
                    "there is no log to trace '%s' in: record with PROFILE_MODE=log,accum", name);
        return false;
    }
    if (analysis_has_range(analysis)) {
        whole_run = find_slowest(analysis, name, false, nullptr);
        bound = whole_run->calls->len > 0 ? get_overwritten_bound(analysis, slowest, whole_run) : 0;
    }
    if (bound > 0) {
        uint64_t history_bound = get_history_bound(analysis, name);

        bound = MIN(bound, history_bound);
    }
    if (call == nullptr && bound == 0) {
        g_set_error(error, ANALYSIS_ERROR, 0,
                    "no finished call or request is named '%s'%s: --view=slowest lists them", name,
                    analysis_has_range(analysis) ? " in the selected range" : "");
        return false;
    }
    if (call != nullptr) {
        write_call(analysis, call, table, notes);
        add_later_incident_note(notes, slowest, call);
    }
    if (call == nullptr || bound > call->duration) {
        add_overwritten_note(notes, slowest, bound);
    }
    notes_add_sampled_logs(notes, analysis, &slowest->coverage);
    notes_add_sampled_logs(notes, analysis, &log_coverage);
    notes_add_run(notes, analysis);
    view_write_notes(table, notes);
    return true;
}
