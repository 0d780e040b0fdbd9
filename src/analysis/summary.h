/* Statistics for each call site, merged across the selected threads and processes. */
#ifndef UCSPROF_ANALYSIS_SUMMARY_H
#define UCSPROF_ANALYSIS_SUMMARY_H

#include "analysis/coverage.h"
#include "analysis/grouping.h"
#include "analysis/summary_row.h"

typedef struct {
    const site_t *site;
    uint64_t count;
} site_count_t;

/* Rows are in descending order of total, within each thread or process if so grouped. Phases follow
 * their scope. */
typedef struct {
    const profile_t *profile;
    grouping_t grouping;
    GPtrArray *rows; /* summary_row_t *; nullptr in a compact summary */
    GArray *entries; /* summary_entry_t; nullptr unless the summary is compact */
    coverage_t coverage;

    /* The rest covers all sites, whether their names are selected or not. */
    GArray *mismatches;   /* site_count_t, in site order */
    site_count_t hottest; /* the site with the most scope calls or other records */
    uint64_t scope_time;  /* the sum of all self times */
    profiler_cost_t cost;
    /* Of the rows that are mostly the profiler's overhead, the one with the most; else nullptr. */
    const site_t *distorted_site;
    uint64_t distorted_overhead;
    uint64_t distorted_total;
} summary_t;

/* A row is distorted if its overhead is above this fraction of its total. */
constexpr double DISTORTING_SHARE = 0.2;

/* Takes any grouping up to GROUP_BY_PROCESS. */
summary_t *summary_compute(const analysis_t *analysis, grouping_t grouping);

/* The same in a fifth of the memory, for a caller that needs one row at a time. */
summary_t *summary_compute_compact(const analysis_t *analysis, grouping_t grouping);

/* Returns row `index` of a compact summary. Its statistics may refer to `buffer`, which the caller
 * clears afterwards. */
summary_row_t summary_read_row(const summary_t *summary, size_t index, call_stats_t *buffer);

/* A new array as summary_t.mismatches, for those of `contexts` that `analysis` selects. It reads
 * only the threads that have a mismatch. */
GArray *summary_find_mismatches(const analysis_t *analysis, thread_context_t *const *contexts,
                                size_t context_count);

void summary_free(summary_t *summary);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(summary_t, summary_free)

#endif
