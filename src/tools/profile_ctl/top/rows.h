/* The rows of an interval while they are collected, from the totals or from the log. */
#ifndef UCSPROF_TOOLS_PROFILE_CTL_TOP_ROWS_H
#define UCSPROF_TOOLS_PROFILE_CTL_TOP_ROWS_H

#include "analysis/call_stats.h"

/* The calls of a site, or the requests of a name, that ended in the interval. */
typedef struct {
    const site_t *site;
    bool is_request;
    bool is_scaled; /* extrapolated from the part of the interval that a ring still held */
    call_stats_t stats;
} interval_row_t;

/* Returns an empty table for the rows of one snapshot. */
GHashTable *rows_new(void);

/* Moves `stats` into the row of `site`, after scaling it if `factor` is above 1. */
void rows_add(GHashTable *rows, const site_t *site, bool is_request, call_stats_t *stats,
              double factor);

/* Frees `rows`. Returns a new array of the interval_row_t * to show, in the order of their sites.
 */
GPtrArray *rows_finish(GHashTable *rows);

/* from_totals.c: adds the difference from `earlier_totals`, which may be nullptr. Returns the
 * current totals, for the next call. */
GHashTable *rows_add_from_totals(GHashTable *rows, const analysis_t *analysis,
                                 GHashTable *earlier_totals);

/* from_log.c: adds the records that are not in the `earlier` profile, which may be nullptr. */
void rows_add_from_log(GHashTable *rows, const analysis_t *analysis, const profile_t *earlier);

#endif
