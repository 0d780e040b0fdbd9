/* The calls of one thread that may become stalls: chooses which to observe, and judges them when
 * they end. Times are in ticks. */
#ifndef UCSPROF_RUNTIME_STALLS_CANDIDATES_H
#define UCSPROF_RUNTIME_STALLS_CANDIDATES_H

#include "runtime/stalls/probe.h"
#include "runtime/stalls/site_norms.h"
#include "runtime/stalls/stall_store.h"

#pragma GCC visibility push(hidden)

constexpr unsigned UCSPROF_MAX_RECENT_STALLS = 16;

/* Finished stalls, as their enclosing calls need to know them. */
typedef struct {
    uint64_t begin;
    uint64_t duration;
    uint64_t blocked;
    uint64_t preempted;
} ucsprof_nested_time_t;

/* What the candidates of all threads share. Starts zeroed. */
typedef struct {
    ucsprof_probes_t probes;
    ucsprof_site_norms_t norms;
    ucsprof_stall_store_t store;
    ucsprof_object_pool_t pool; /* of candidates */
} ucsprof_stall_services_t;

/* Starts zeroed, apart from `services` and `probe`. */
typedef struct {
    ucsprof_stall_services_t *services;
    ucsprof_probe_t *probe;
    struct ucsprof_candidate *innermost; /* the one that gets the evidence, or nullptr */
    ucsprof_call_t last_ended;           /* its frame may still be in a view */
    uint32_t recent_count;
    ucsprof_nested_time_t recent[UCSPROF_MAX_RECENT_STALLS]; /* disjoint, in time order */
} ucsprof_candidates_t;

/* Needs no live file. See ucsprof_monitors_init(). */
void ucsprof_stall_services_init(ucsprof_stall_services_t *services);

/* Applies what the thread has done since the last call, and takes a reading if one is due. Sets
 * *view. Returns when to call it again if the thread makes no record. */
uint64_t ucsprof_candidates_update(ucsprof_candidates_t *candidates, ucsprof_call_view_t *view);

/* Removes the provisional stalls that later calls of their sites have made usual. */
void ucsprof_stall_services_review(ucsprof_stall_services_t *services);

#pragma GCC visibility pop

#endif
