/* Aggregates the requests in one process's logs. */
#include "analysis/log_requests.h"

#include "analysis/request_matcher.h"

/* The further distinct stages of one request are summed as SITE_OTHER. */
constexpr int MAX_STAGES_PER_REQUEST = 256;

/* The matcher's request_t, extended. */
typedef struct {
    request_t request;
    uint64_t stage_begin;
    stage_duration_t *stages; /* in order of first arrival */
    uint32_t stage_count;
    uint32_t stage_capacity;
} timed_request_t;

static void free_timed_request(void *timed)
{
    g_free(((timed_request_t *)timed)->stages);
    g_free(timed);
}

static stage_duration_t *get_stage_duration(timed_request_t *timed, const site_t *site,
                                            const site_t *other_site)
{
    for (uint32_t i = 0; i < timed->stage_count; i++) {
        if (timed->stages[i].site == site) {
            return &timed->stages[i];
        }
    }
    if (timed->stage_count >= MAX_STAGES_PER_REQUEST && site != other_site) {
        return get_stage_duration(timed, other_site, other_site);
    }
    if (timed->stage_count == timed->stage_capacity) {
        timed->stage_capacity = 2 * timed->stage_capacity + 1;
        timed->stages = g_renew(stage_duration_t, timed->stages, timed->stage_capacity);
    }
    timed->stages[timed->stage_count] = (stage_duration_t){site, 0};
    return &timed->stages[timed->stage_count++];
}

static inline void add_duration(call_stats_t *stats, uint64_t duration, bool is_partial)
{
    stats->count++;
    stats->is_partial |= is_partial;
    call_stats_add_interval(stats, duration);
}

static void add_request(const logged_request_t *request, void *table)
{
    bool is_partial = request->process->is_sampled;
    unsigned size_class = request->param32 != 0 ? g_bit_storage(request->param32) : 0;
    request_row_t *row = request_table_get_row(table, request->site, size_class);
    uint64_t lifetime = request->duration;
    stage_t *previous = nullptr;

    add_duration(&row->stats, lifetime, is_partial);
    for (uint32_t i = 0; i < request->stage_count; i++) {
        stage_t *stage = request_row_get_stage(row, request->stages[i].site);
        uint64_t duration = request->stages[i].duration;

        add_duration(&stage->stats, duration, is_partial);
        if (duration > 0) {
            histogram_add(&stage->by_lifetime, lifetime, duration);
        }
        request_row_add_transition(row, previous, stage);
        previous = stage;
    }
}

static bool covers_selection(const request_matcher_t *matcher, const analysis_t *analysis)
{
    return request_matcher_get_complete_from_time(matcher) <= analysis->selection.from;
}

bool log_visit_requests(const analysis_t *analysis, const process_t *process,
                        logged_request_visitor_t *visit, void *data)
{
    const site_t *other_site = process->profile->sites[SITE_OTHER];
    request_matcher_options_t options = {.request_size = sizeof(timed_request_t),
                                         .destroy = free_timed_request};
    g_autoptr(request_matcher_t) matcher = request_matcher_new(process, &options);
    g_autoptr(replay_t) replay =
        request_matcher_open_replay(process, analysis->selection.to, false);

    for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
        timed_request_t *timed = (timed_request_t *)request_matcher_handle_event(matcher, event);

        if (timed->request.is_fresh) {
            timed->stage_count = 0;
        } else {
            get_stage_duration(timed, event->site, other_site)->duration +=
                event->time - timed->stage_begin;
        }
        timed->stage_begin = event->time;
        if (request_is_selected(analysis, &timed->request, event)) {
            const request_t *request = &timed->request;

            visit(&(logged_request_t){.process = process,
                                      .site = request->site,
                                      .address = request->address,
                                      .begin = request->begin,
                                      .duration = request->stage_time - request->begin,
                                      .number = request->number,
                                      .tid = request->tid,
                                      .param32 = request->param32,
                                      .stage_count = timed->stage_count,
                                      .stages = timed->stages},
                  data);
        }
    }
    return covers_selection(matcher, analysis);
}

bool log_read_requests(const analysis_t *analysis, const process_t *process, request_table_t *table)
{
    return log_visit_requests(analysis, process, add_request, table);
}

bool log_visit_slow_requests(const analysis_t *analysis, const process_t *process,
                             const totals_visitor_t *visitor)
{
    g_autoptr(request_matcher_t) matcher = request_matcher_new(process, nullptr);
    g_autoptr(replay_t) replay =
        request_matcher_open_replay(process, analysis->selection.to, false);

    for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
        const request_t *request = request_matcher_handle_event(matcher, event);
        uint64_t lifetime = event->time - request->begin;

        if (request_is_selected(analysis, request, event) &&
            lifetime >= visitor->slow_call_thresholds[request->site->index]) {
            slowest_call_t call = {.site = request->site,
                                   .begin = request->begin,
                                   .end = event->time,
                                   .duration = lifetime,
                                   .tid = request->tid,
                                   .param32 = request->param32,
                                   .param64 = request->address};

            visitor->on_slow_call(event->context, &call, nullptr, visitor->data);
        }
    }
    return covers_selection(matcher, analysis);
}

void log_visit_unfreed_requests(const process_t *process, uint64_t to, inflight_visitor_t *visit,
                                void *data)
{
    g_autoptr(request_matcher_t) matcher = request_matcher_new(process, nullptr);
    g_autoptr(replay_t) replay = request_matcher_open_replay(process, to, false);
    GHashTableIter iterator;

    for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
        request_matcher_handle_event(matcher, event);
    }
    request_matcher_iterate_unfreed(matcher, &iterator);
    for (void *key; g_hash_table_iter_next(&iterator, &key, nullptr);) {
        const request_t *request = key;

        if (request->is_complete &&
            !request_matcher_is_end_lost(matcher, request, to ?: process->end)) {
            visit(&(inflight_entry_t){.site = request->site,
                                      .stage = request->stage,
                                      .begin = request->begin,
                                      .stage_time = request->stage_time,
                                      .tid = request->tid,
                                      .param32 = request->param32,
                                      .param64 = request->address},
                  data);
        }
    }
}
