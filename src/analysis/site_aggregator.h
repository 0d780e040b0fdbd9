/* Adds up the totals of threads by site. src/runtime has a counterpart for ucsprof_measure(). */
#ifndef UCSPROF_ANALYSIS_SITE_AGGREGATOR_H
#define UCSPROF_ANALYSIS_SITE_AGGREGATOR_H

#include "analysis/stats_table.h"
#include "analysis/summary_row.h"
#include "analysis/totals_source.h"

typedef struct {
    const analysis_t *analysis;
    bool is_detailed;        /* also histograms, the owners of phases, and overhead */
    totals_source_t *source; /* created by the first site_aggregator_add_context() */
    stats_table_t sites;     /* whether their names are selected or not */
    GHashTable *owners;      /* the site of a phase's scope, by the phase's site */
    /* For sums by name: by site->index, the first selected site of the same name and kind. nullptr
     * if no two scopes have one name. */
    const site_t **canonical_sites;
    profiler_cost_t cost;     /* of all threads so far */
    const process_t *process; /* of the current thread */
    double records_cost;      /* what that thread spent on records other than scopes */
    uint64_t counted_records; /* the part of its log records that its totals so far count */
} site_aggregator_t;

void site_aggregator_init(site_aggregator_t *aggregator, const analysis_t *analysis,
                          bool is_detailed);

/* Makes the totals fit to be summed by name: the time of a scope inside another of the same name
 * counts once. Call it before adding a thread. */
void site_aggregator_group_by_name(site_aggregator_t *aggregator);

void site_aggregator_add_context(site_aggregator_t *aggregator, const thread_context_t *context);

/* Moves the statistics so far to the end of `entries`, an array of summary_entry_t. */
void site_aggregator_steal_entries(site_aggregator_t *aggregator, GArray *entries);

void site_aggregator_clear(site_aggregator_t *aggregator);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(site_aggregator_t, site_aggregator_clear)

#endif
