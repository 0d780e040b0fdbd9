/* Without `accum`, an interval's statistics come from the records that the logs have gained. */
#include "tools/profile_ctl/top/rows.h"

#include "analysis/request_matcher.h"
#include "analysis/summary.h"

/* The time of the first of the last `record_count` records of `context`. */
static uint64_t get_time_of_last_records(const thread_context_t *context, uint64_t record_count)
{
    g_autoptr(replay_t) replay = replay_context(context, &(replay_options_t){.last = record_count});
    const event_t *event;

    do {
        event = replay_next(replay);
    } while (event != nullptr && (event->kind == EVENT_GAP ||
                                  (event->kind == EVENT_BEGIN && event->flags & EVENT_EARLIER)));
    return event != nullptr ? event->time : context->log_end + 1;
}

/* The part of a thread context's log that lies in the interval. */
typedef struct {
    uint64_t from;
    double factor; /* records written / records logged; above 1 if the ring has_wrapped */
} log_range_t;

static void add_logged_sites(GHashTable *rows, const analysis_t *analysis,
                             thread_context_t *context, log_range_t range)
{
    g_autoptr(analysis_t) subset =
        analysis_create_subset(analysis, &(subset_t){&context, 1, .from = range.from});
    g_autoptr(summary_t) summary = summary_compute(subset, GROUP_BY_SITE);

    for (guint i = 0; i < summary->rows->len; i++) {
        summary_row_t *row = summary->rows->pdata[i];

        rows_add(rows, row->site, false, &row->stats, range.factor);
    }
}

/* Requests cross threads, so one ring that wraps truncates other threads' requests too. The
 * complete requests are then scaled up to the number of FREE records. requests_compute() cannot do
 * this: it takes one time range for all threads, and does not count incomplete requests. */
static void add_logged_requests(GHashTable *rows, const profile_t *profile,
                                const log_range_t *ranges)
{
    const process_t *process = profile->processes[0];
    g_autoptr(request_matcher_t) matcher = request_matcher_new(process, nullptr);
    g_autoptr(replay_t) replay = request_matcher_open_replay(process, 0, false);
    call_stats_t *by_site = g_new0(call_stats_t, profile->site_count);
    bool has_wrapped = false;
    double freed_count = 0;
    double complete_count = 0;

    for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
        const request_t *request = request_matcher_handle_event(matcher, event);
        log_range_t range = ranges[event->context->index];

        has_wrapped |= range.factor > 1;
        if (event->kind != EVENT_REQUEST_FREE || event->time < range.from) {
            continue;
        }
        freed_count += MAX(range.factor, 1);
        if (request->is_complete) {
            call_stats_t *stats = &by_site[request->site->index];

            complete_count++;
            stats->count++;
            call_stats_add_interval(stats, event->time - request->begin);
        }
    }
    for (size_t i = 0; i < profile->site_count; i++) {
        if (by_site[i].count > 0) {
            rows_add(rows, profile->sites[i], true, &by_site[i],
                     has_wrapped ? freed_count / complete_count : 1);
        }
    }
    g_free(by_site);
}

/* Timestamps shift slightly between snapshots, so new records are identified by their count. */
void rows_add_from_log(GHashTable *rows, const analysis_t *analysis, const profile_t *earlier)
{
    const profile_t *profile = analysis->profile;
    g_autofree log_range_t *ranges = g_new0(log_range_t, profile->context_count);
    g_autoptr(GHashTable) by_serial = g_hash_table_new(nullptr, nullptr);

    for (size_t i = 0; earlier != nullptr && i < earlier->context_count; i++) {
        g_hash_table_insert(by_serial, GSIZE_TO_POINTER(earlier->contexts[i]->serial),
                            earlier->contexts[i]);
    }
    for (size_t i = 0; i < profile->context_count; i++) {
        thread_context_t *context = profile->contexts[i];
        const thread_context_t *earlier_context =
            g_hash_table_lookup(by_serial, GSIZE_TO_POINTER(context->serial));
        uint64_t new_record_count = subtract_saturating(
            context->records, earlier_context != nullptr ? earlier_context->records : 0);

        ranges[i].from = UINT64_MAX;
        if (new_record_count > 0 && context->logged > 0) {
            ranges[i].from = get_time_of_last_records(context, new_record_count);
            ranges[i].factor = (double)new_record_count / (double)context->logged;
            add_logged_sites(rows, analysis, context, ranges[i]);
        }
    }
    if (profile_has_requests(profile)) {
        add_logged_requests(rows, profile, ranges);
    }
}
