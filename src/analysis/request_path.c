/* Reads one request's records, and what a thread did while the request waited for it. */
#include "analysis/request_path.h"

/* A record of the request. */
typedef struct {
    const thread_context_t *context;
    uint32_t tid;
    event_kind_t kind;
    uint64_t time;
} request_record_t;

typedef struct {
    uint64_t time;
    uint64_t call_count;
    uint32_t depth;
} scope_sum_t;

static int compare_records(const void *left, const void *right)
{
    const request_record_t *a = left;
    const request_record_t *b = right;

    return ORDER(a->time, b->time) ?: ORDER(a->kind, b->kind);
}

static GArray *read_records(const slow_call_t *request)
{
    const process_t *process = request->context->process;
    call_key_t key = {request->site, request->begin, request->end, request->param64};
    replay_options_t options = {EVENTS_OF_REQUESTS, .pinned = true, .from = key.begin,
                                .to = MAX(key.end, 1)};
    GArray *records = g_array_new(FALSE, FALSE, sizeof(request_record_t));

    for (size_t i = 0; i < process->context_count; i++) {
        const thread_context_t *context = process->contexts[i];
        g_autoptr(replay_t) replay = nullptr;

        if (context->start > key.end || context->end < key.begin) {
            continue;
        }
        replay = replay_context(context, &options);
        for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
            if (request_key_matches(key, event)) {
                request_record_t record = {context, event->tid, event->kind, event->time};

                g_array_append_val(records, record);
            }
        }
    }
    g_array_sort(records, compare_records);
    return records;
}

GArray *request_path_read(const slow_call_t *request)
{
    g_autoptr(GArray) records = read_records(request);
    GArray *segments = g_array_new(FALSE, FALSE, sizeof(request_segment_t));
    request_segment_t current = {.tid = request->tid, .end = request->begin};

    if (records->len == 0 && request->tid == request->context->tid) {
        current = (request_segment_t){request->context, request->tid, false, request->begin,
                                      request->end};
        g_array_append_val(segments, current);
    }
    for (guint i = 0; i < records->len; i++) {
        const request_record_t *record = &g_array_index(records, request_record_t, i);
        bool is_queued = record->tid != current.tid;

        /* Consecutive stages on one thread are one segment, so that they do not cut its stalls. */
        if (segments->len > 0 && !is_queued && !current.is_queued) {
            g_array_index(segments, request_segment_t, segments->len - 1).end = record->time;
            current.end = record->time;
        } else {
            current = (request_segment_t){record->context, record->tid, is_queued, current.end,
                                          record->time};
            g_array_append_val(segments, current);
        }
    }
    return segments;
}

static void add_scope_end(GHashTable *sums, const event_t *end, const request_segment_t *segment)
{
    scope_sum_t *sum = g_hash_table_lookup(sums, end->site);
    uint64_t time = subtract_saturating(end->time, MAX(end->begin, segment->begin));

    if (sum == nullptr) {
        sum = g_new(scope_sum_t, 1);
        *sum = (scope_sum_t){.depth = UINT32_MAX};
        g_hash_table_insert(sums, (void *)end->site, sum);
    }
    /* Of recursive calls, only the outermost count. */
    if (end->depth < sum->depth) {
        *sum = (scope_sum_t){.depth = end->depth};
    }
    if (end->depth == sum->depth && time > 0) {
        sum->time += time;
        sum->call_count++;
    }
}

thread_activity_t request_segment_read_activity(const request_segment_t *segment)
{
    replay_options_t options = {EVENTS_OF_SCOPES | EVENTS_OF_REQUESTS, .pinned = true,
                                .from = segment->begin, .to = segment->end - 1};
    g_autoptr(replay_t) replay = replay_context(segment->context, &options);
    g_autoptr(GHashTable) sums = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    g_autoptr(GHashTable) requests = g_hash_table_new(nullptr, nullptr);
    thread_activity_t activity = {};
    uint32_t depth = 0;
    GHashTableIter iterator;

    for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
        if (event->kind == EVENT_END) {
            add_scope_end(sums, event, segment);
        } else if (event->kind == EVENT_REQUEST_EVENT || event->kind == EVENT_REQUEST_FREE) {
            activity.request_count += g_hash_table_add(requests, GSIZE_TO_POINTER(event->param64));
            if (event->kind == EVENT_REQUEST_FREE) {
                g_hash_table_remove(requests, GSIZE_TO_POINTER(event->param64));
            }
        }
    }
    g_hash_table_iter_init(&iterator, sums);
    for (void *site, *value; g_hash_table_iter_next(&iterator, &site, &value);) {
        const scope_sum_t *sum = value;

        if (sum->time > (segment->end - segment->begin) / 2 && sum->depth >= depth) {
            activity =
                (thread_activity_t){site, sum->time, sum->call_count, activity.request_count};
            depth = sum->depth;
        }
    }
    return activity;
}
