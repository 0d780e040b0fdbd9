/* Finished requests: their lifetimes, their stages, and what makes the slowest slow. */
#ifndef UCSPROF_ANALYSIS_REQUESTS_H
#define UCSPROF_ANALYSIS_REQUESTS_H

#include "analysis/coverage.h"
#include "analysis/request_table.h"

typedef struct {
    GPtrArray *rows; /* request_row_t *, by descending total; by size, by site and size */
    coverage_t coverage;
} requests_t;

/* Takes GROUP_BY_SITE (of the NEW), GROUP_BY_NAME or GROUP_BY_SIZE. A request belongs to the thread
 * that freed it. */
requests_t *requests_compute(const analysis_t *analysis, grouping_t grouping);

void requests_free(requests_t *requests);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(requests_t, requests_free)

#endif
