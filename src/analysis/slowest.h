/* The slowest calls and requests of each name or site. */
#ifndef UCSPROF_ANALYSIS_SLOWEST_H
#define UCSPROF_ANALYSIS_SLOWEST_H

#include "analysis/call_stats.h"
#include "analysis/coverage.h"
#include "analysis/grouping.h"

constexpr int SLOWEST_PER_NAME = 5;

typedef struct {
    const site_t *site;              /* of a request, its NEW */
    const thread_context_t *context; /* on which it ended */
    uint32_t tid;                    /* of a request, the thread on which it began */
    uint32_t param32;
    uint64_t begin; /* with `end`, as in slowest_call_t */
    uint64_t end;
    uint64_t duration;
    uint64_t error; /* the most that `duration` may be off; VALUE_UNKNOWN if it is exact */
    char *path;     /* the names of the scopes in which it ended, then its own, joined by `;` */
    uint64_t param64;
    uint64_t blocked; /* with `preempted`, VALUE_UNKNOWN without PROFILE_EXTRA=switches */
    uint64_t preempted;
    bool is_split_estimated; /* only the sum of those two was measured */
    bool is_latest_incident; /* the latest that stands out, unless a slower call is near it */
} slow_call_t;

typedef struct {
    GArray *calls; /* slow_call_t, by descending duration */
    coverage_t coverage;
} slowest_t;

/* Takes GROUP_BY_NAME or GROUP_BY_SITE, and keeps the SLOWEST_PER_NAME slowest calls of each group,
 * and the slowest call of up to as many other incidents. With a time range, it searches the log and
 * the stored calls of the whole run. */
slowest_t *slowest_compute(const analysis_t *analysis, grouping_t grouping);

/* The same by site, but with the slowest call of every period, whether it stands out or not. */
slowest_t *slowest_compute_all(const analysis_t *analysis);

void slowest_free(slowest_t *slowest);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(slowest_t, slowest_free)

/* Identifies a call among the records of its thread, or a request among those of its process. */
typedef struct {
    const site_t *site;
    uint64_t begin;
    uint64_t end;
    uint64_t address; /* of a request */
} call_key_t;

/* True if the logged call of `site` from `begin` to `end` is `call`. The logged one ends later if
 * it was suspended. */
static inline bool call_key_matches(call_key_t call, const site_t *site, uint64_t begin,
                                    uint64_t end)
{
    return site == call.site && begin == call.begin && end >= call.end;
}

/* True if `event` is a record of `request`. The FREE of the previous request at its address, and
 * the NEW of the next, may have the same times as its own first and last records. */
static inline bool request_key_matches(call_key_t request, const event_t *event)
{
    return (EVENT_BIT(event->kind) & EVENTS_OF_REQUESTS) && event->param64 == request.address &&
           event->time >= (event->kind == EVENT_REQUEST_FREE ? request.end : request.begin) &&
           event->time <= (event->kind == EVENT_REQUEST_NEW ? request.begin : request.end);
}

#endif
