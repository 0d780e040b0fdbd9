/* The callbacks through which an analysis receives totals. It cannot tell whether they were stored
 * by the runtime or aggregated from a range of the log. */
#ifndef UCSPROF_ANALYSIS_TOTALS_VISITOR_H
#define UCSPROF_ANALYSIS_TOTALS_VISITOR_H

#include "analysis/call_stats.h"

/* Part of one thread's statistics for `site`. Exactly one of the other two is set. */
typedef struct {
    const site_t *site;
    const accumulator_t *stored;
    const call_stats_t *aggregated;
} site_totals_t;

static inline uint64_t site_totals_get_count(const site_totals_t *totals)
{
    return totals->stored != nullptr ? totals->stored->count : totals->aggregated->count;
}

/* Adds `totals` to `stats`. Without `with_histogram`, the histogram may be omitted. */
static inline void call_stats_add_totals(call_stats_t *stats, const site_totals_t *totals,
                                         bool with_histogram)
{
    if (totals->stored != nullptr) {
        call_stats_add_accumulator(stats, totals->stored, with_histogram);
    } else {
        call_stats_merge(stats, totals->aggregated);
    }
}

/* One value of a counter. */
typedef struct {
    ucsprof_type_t type; /* UCSPROF_INT64, UCSPROF_UINT64 or UCSPROF_DOUBLE */
    counter_value_t value;
} counter_number_t;

/* Some values of one counter. Each number keeps the type with which it was recorded. */
typedef struct {
    const site_t *site;
    uint64_t count;
    counter_number_t min;
    counter_number_t max;
    counter_number_t last;
    estimate_t last_time;
    bool is_partial; /* from a sampled log: it may lack values, so `count` is a lower bound */
} counter_totals_t;

/* Only the totals whose callback is not nullptr are computed. Arguments are valid only during the
 * call. */
typedef struct {
    void (*on_site)(const site_totals_t *totals, void *data);
    /* Once per thread, after on_site. `nodes` is as from context_read_nodes(). */
    void (*on_paths)(const thread_context_t *context, const GArray *nodes, void *data);
    void (*on_counter)(const counter_totals_t *totals, void *data);
    /* A call that may be among the slowest of its site. `nodes` holds call->node_id; it is nullptr
     * if the path is unknown. With a time range, one call may be passed twice. */
    void (*on_slow_call)(const thread_context_t *context, const slowest_call_t *call,
                         const GArray *nodes, void *data);
    /* By site->index: on_slow_call receives no shorter call. The callback may raise these. */
    const uint64_t *slow_call_thresholds;
    /* In a log, gives each unfinished scope its own node. This makes the replay read ahead. */
    bool separates_unfinished;
    /* The totals of a time range may come from the history. Then a process's first thread gets
     * those of all its threads, paths have no totals, and there are no slow calls. */
    bool accepts_history;
    void *data;
} totals_visitor_t;

#endif
