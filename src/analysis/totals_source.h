/* The only module that chooses between a process's stored totals, its history and its log. A time
 * range needs one of the latter two. A run without `accum` needs the log, as does what UCX's totals
 * lack. */
#ifndef UCSPROF_ANALYSIS_TOTALS_SOURCE_H
#define UCSPROF_ANALYSIS_TOTALS_SOURCE_H

#include "analysis/coverage.h"
#include "analysis/request_table.h"
#include "analysis/totals_visitor.h"

typedef struct totals_source totals_source_t;

/* Copies `visitor`. The source borrows `analysis`. */
totals_source_t *totals_source_new(const analysis_t *analysis, const totals_visitor_t *visitor);
void totals_source_free(totals_source_t *source);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(totals_source_t, totals_source_free)

/* Passes the totals of `context` to the visitor. */
void totals_source_visit_context(totals_source_t *source, const thread_context_t *context);

/* Does that for every selected thread, and adds the slow requests, which span threads. Returns the
 * coverage of what it passed. */
coverage_t totals_visit_all(const analysis_t *analysis, const totals_visitor_t *visitor);

/* Adds the selected finished requests to `table`. Returns their coverage. */
coverage_t totals_read_requests(const analysis_t *analysis, request_table_t *table);

#endif
