/* Matches the request records of one process to requests, across threads and reused addresses. */
#ifndef UCSPROF_ANALYSIS_REQUEST_MATCHER_H
#define UCSPROF_ANALYSIS_REQUEST_MATCHER_H

#include "analysis/analysis.h"

/* A million may be in flight, so fields that only some callers need go into an extension. */
typedef struct {
    uint64_t address;   /* first, because it is the hash key */
    const site_t *site; /* with the next three, of the first record, which need not be the NEW */
    uint64_t begin;
    uint32_t tid;
    uint32_t param32;
    const site_t *stage; /* with stage_time, of the latest record */
    uint64_t stage_time;
    /* The gap rule: after this time the log may lack a FREE and a NEW at `address`, so a later
     * record starts another request. UINT64_MAX if the log has no such gap. */
    uint64_t valid_until;
    uint32_t number;  /* from 1, in order of first records; wraps after 2^32 */
    bool is_complete; /* the log has the NEW, and cannot have lost any later record */
    bool is_fresh;    /* the latest record is the first */
} request_t;

/* Called just before an unfreed `request` is replaced, because `event` starts another request at
 * its address. If `is_end_lost`, its FREE may be missing from the log, and it is known to have
 * lasted only until request->stage_time. Otherwise the program reused the address without a FREE.
 */
typedef void request_replaced_t(request_t *request, const event_t *event, bool is_end_lost,
                                void *data);

/* All zero gives plain request_t values for a replay without pinned blocks. */
typedef struct {
    bool pinned; /* as in the replay's options */
    /* If not 0, each request_t is the first member of a struct of this size, which `destroy` frees.
     * The rest is zero, or as an earlier request left it: reset it when is_fresh is set. */
    size_t request_size;
    GDestroyNotify destroy;          /* nullptr for g_free() */
    request_replaced_t *on_replaced; /* or nullptr */
    void *data;                      /* for on_replaced */
} request_matcher_options_t;

typedef struct request_matcher request_matcher_t;

/* `options` may be nullptr. */
request_matcher_t *request_matcher_new(const process_t *process,
                                       const request_matcher_options_t *options);

void request_matcher_free(request_matcher_t *matcher);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(request_matcher_t, request_matcher_free)

/* Replays the request events of `process` up to the time `to`, or all if `to` is 0. */
replay_t *request_matcher_open_replay(const process_t *process, uint64_t to, bool pinned);

/* Takes the request events of all threads of the process, in time order. Returns the request of
 * `event`, updated. After a FREE, the result is valid only until the next call. */
request_t *request_matcher_handle_event(request_matcher_t *matcher, const event_t *event);

/* The unfreed request at `address`, or nullptr. */
request_t *request_matcher_find(const request_matcher_t *matcher, uint64_t address);

/* Sets `iterator` to return the unfreed requests as keys, in no order. */
void request_matcher_iterate_unfreed(const request_matcher_t *matcher, GHashTableIter *iterator);

/* True if the log may lack a FREE of the unfreed `request` before `time`. */
bool request_matcher_is_end_lost(const request_matcher_t *matcher, const request_t *request,
                                 uint64_t time);

/* Requests that began before the returned time may have lost records to a wrapped ring. */
uint64_t request_matcher_get_complete_from_time(const request_matcher_t *matcher);

/* The same without a matcher. It reads the start of each wrapped log. */
uint64_t process_get_complete_from_time(const process_t *process);

/* True if `event` is the FREE of a complete request that `analysis` selects. */
static inline bool request_is_selected(const analysis_t *analysis, const request_t *request,
                                       const event_t *event)
{
    return event->kind == EVENT_REQUEST_FREE && request->is_complete &&
           event->time >= analysis->selection.from &&
           analysis->is_site_selected[request->site->index] &&
           analysis->is_context_selected[event->context->index];
}

#endif
