/* Matches request records by address, and separates requests at gaps in the log. */
#include "analysis/request_matcher.h"

constexpr size_t REQUESTS_PER_SLAB = 1024;

/* Records are missing between these times. */
typedef struct {
    uint64_t begin;
    uint64_t end;
} gap_t;

/* The gaps in one thread's log, in time order. */
typedef struct {
    GArray *gaps;     /* gap_t; nullptr until the thread's first request event */
    guint next_index; /* of the first gap that has not ended by the latest event */
} gap_cursor_t;

struct request_matcher {
    const process_t *process;
    request_matcher_options_t options;
    GHashTable *unfreed;       /* request_t, by address */
    request_t *last_freed;     /* reused for the next request */
    gap_cursor_t *gap_cursors; /* by context_get_number() - 1; nullptr if no log can have gaps */
    /* Plain requests come from slabs, because malloc would add a quarter to the size of each. */
    GPtrArray *slabs;     /* nullptr if requests are extended */
    GPtrArray *free_list; /* request_t *, in the slabs */
    uint64_t complete_from_time;
    uint32_t request_count;
};

static bool has_request_records(const thread_context_t *context)
{
    g_autoptr(replay_t) replay =
        replay_context(context, &(replay_options_t){.kinds = EVENTS_OF_REQUESTS});

    return replay_next(replay) != nullptr;
}

/* A wrapped ring without request records is ignored: a busy thread that takes no part in requests
 * must not hide those of the other threads. */
uint64_t process_get_complete_from_time(const process_t *process)
{
    uint64_t time = 0;

    for (size_t i = 0; i < process->context_count; i++) {
        const thread_context_t *context = process->contexts[i];

        if (context->overwritten > 0 && context->logged == 0 && context->end < process->end) {
            time = MAX(time, context->end);
        } else if (context->overwritten > 0 && context->log_start > time &&
                   has_request_records(context)) {
            time = context->log_start;
        }
    }
    return time;
}

static bool may_have_gaps(const process_t *process, bool pinned)
{
    for (size_t i = 0; i < process->context_count; i++) {
        if (process->contexts[i]->log_complete_from > process->contexts[i]->log_start) {
            return true;
        }
    }
    return process->damaged || process->file_count > 1 || (pinned && process->pinned > 0);
}

request_matcher_t *request_matcher_new(const process_t *process,
                                       const request_matcher_options_t *options)
{
    request_matcher_t *matcher = g_new0(request_matcher_t, 1);

    matcher->process = process;
    matcher->options = options != nullptr ? *options : (request_matcher_options_t){};
    if (matcher->options.request_size != 0) {
        matcher->options.destroy = matcher->options.destroy ?: g_free;
    } else {
        matcher->options.destroy = nullptr;
        matcher->slabs = g_ptr_array_new_with_free_func(g_free);
        matcher->free_list = g_ptr_array_new();
    }
    matcher->unfreed =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, matcher->options.destroy, nullptr);
    matcher->complete_from_time = process_get_complete_from_time(process);
    if (may_have_gaps(process, matcher->options.pinned)) {
        matcher->gap_cursors = g_new0(gap_cursor_t, process->context_count);
    }
    return matcher;
}

static request_t *allocate_request(request_matcher_t *matcher)
{
    if (matcher->slabs == nullptr) {
        return g_malloc0(matcher->options.request_size);
    }
    if (matcher->free_list->len == 0) {
        request_t *slab = g_new(request_t, REQUESTS_PER_SLAB);

        g_ptr_array_add(matcher->slabs, slab);
        for (size_t i = 0; i < REQUESTS_PER_SLAB; i++) {
            g_ptr_array_add(matcher->free_list, &slab[i]);
        }
    }
    return g_ptr_array_steal_index_fast(matcher->free_list, matcher->free_list->len - 1);
}

static void release_last_freed(request_matcher_t *matcher)
{
    request_t *request = g_steal_pointer(&matcher->last_freed);

    if (request != nullptr && matcher->slabs != nullptr) {
        g_ptr_array_add(matcher->free_list, request);
    } else if (request != nullptr) {
        matcher->options.destroy(request);
    }
}

void request_matcher_free(request_matcher_t *matcher)
{
    for (size_t i = 0; matcher->gap_cursors != nullptr && i < matcher->process->context_count;
         i++) {
        g_clear_pointer(&matcher->gap_cursors[i].gaps, g_array_unref);
    }
    g_free(matcher->gap_cursors);
    g_hash_table_unref(matcher->unfreed);
    release_last_freed(matcher);
    g_clear_pointer(&matcher->free_list, g_ptr_array_unref);
    g_clear_pointer(&matcher->slabs, g_ptr_array_unref);
    g_free(matcher);
}

/* A replay reports a gap only at its end, which is too late for the other threads' events. */
static GArray *read_gaps(const thread_context_t *context, bool pinned)
{
    g_autoptr(replay_t) replay = replay_context(
        context, &(replay_options_t){.kinds = EVENT_BIT(EVENT_GAP), .pinned = pinned});
    GArray *gaps = g_array_new(false, false, sizeof(gap_t));

    for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
        gap_t gap = {event->begin, event->time};

        g_array_append_val(gaps, gap);
    }
    return gaps;
}

/* The part of a log between two gaps. */
typedef struct {
    uint64_t begin;
    uint64_t end;
} log_range_t;

/* Returns the gapless part of its thread's log that holds `event`. */
[[gnu::noinline]] static log_range_t find_gapless_range(request_matcher_t *matcher,
                                                        const event_t *event)
{
    gap_cursor_t *cursor = &matcher->gap_cursors[context_get_number(event->context) - 1];
    const gap_t *gaps;

    cursor->gaps = cursor->gaps ?: read_gaps(event->context, matcher->options.pinned);
    gaps = (const gap_t *)cursor->gaps->data;
    while (cursor->next_index < cursor->gaps->len && gaps[cursor->next_index].begin < event->time) {
        cursor->next_index++;
    }
    return (log_range_t){
        .begin = cursor->next_index > 0 ? gaps[cursor->next_index - 1].end : 0,
        .end = cursor->next_index < cursor->gaps->len ? gaps[cursor->next_index].begin : UINT64_MAX,
    };
}

/* The NEW that reuses an address most likely comes from the thread of the previous NEW, so a
 * request is valid until that thread's next gap, `gapless_until`. A request whose NEW is missing
 * may come from any thread, including one whose ring does not reach back to event->time. */
static void start_request(request_matcher_t *matcher, request_t *request, const event_t *event,
                          uint64_t gapless_until)
{
    bool is_new = event->kind == EVENT_REQUEST_NEW;
    bool is_in_all_rings = event->time >= matcher->complete_from_time;

    *request = (request_t){
        .address = event->param64,
        .site = event->site,
        .begin = event->time,
        .tid = event->tid,
        .param32 = event->param32,
        .valid_until = is_new || is_in_all_rings ? gapless_until : event->time,
        .number = ++matcher->request_count,
        .is_complete = is_new && is_in_all_rings,
        .is_fresh = true,
    };
}

bool request_matcher_is_end_lost(const request_matcher_t *matcher, const request_t *request,
                                 uint64_t time)
{
    return request->stage_time < matcher->complete_from_time || request->valid_until < time;
}

request_t *request_matcher_handle_event(request_matcher_t *matcher, const event_t *event)
{
    request_t *request = g_hash_table_lookup(matcher->unfreed, &event->param64);
    log_range_t gapless = G_LIKELY(matcher->gap_cursors == nullptr)
                              ? (log_range_t){0, UINT64_MAX}
                              : find_gapless_range(matcher, event);

    if (request == nullptr) {
        request = g_steal_pointer(&matcher->last_freed) ?: allocate_request(matcher);
        start_request(matcher, request, event, gapless.end);
        g_hash_table_add(matcher->unfreed, request);
    } else if (event->kind == EVENT_REQUEST_NEW || event->time > request->valid_until) {
        if (matcher->options.on_replaced != nullptr) {
            matcher->options.on_replaced(request, event,
                                         request_matcher_is_end_lost(matcher, request, event->time),
                                         matcher->options.data);
        }
        start_request(matcher, request, event, gapless.end);
    } else {
        request->is_fresh = false;
        request->is_complete &= gapless.begin <= request->begin;
    }
    request->stage = event->site;
    request->stage_time = event->time;
    if (event->kind == EVENT_REQUEST_FREE) {
        g_hash_table_steal(matcher->unfreed, request);
        release_last_freed(matcher);
        matcher->last_freed = request;
    }
    return request;
}

request_t *request_matcher_find(const request_matcher_t *matcher, uint64_t address)
{
    return g_hash_table_lookup(matcher->unfreed, &address);
}

void request_matcher_iterate_unfreed(const request_matcher_t *matcher, GHashTableIter *iterator)
{
    g_hash_table_iter_init(iterator, matcher->unfreed);
}

uint64_t request_matcher_get_complete_from_time(const request_matcher_t *matcher)
{
    return matcher->complete_from_time;
}

replay_t *request_matcher_open_replay(const process_t *process, uint64_t to, bool pinned)
{
    replay_options_t options = {.kinds = EVENTS_OF_REQUESTS, .to = to, .pinned = pinned};

    return replay_merged(process->contexts, process->context_count, &options);
}
