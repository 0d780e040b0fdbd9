/* Estimates the time that the profiler itself has taken, in ns. Each result is 0 if the process has
 * not measured its cost. */
#ifndef UCSPROF_ANALYSIS_RECORD_COST_H
#define UCSPROF_ANALYSIS_RECORD_COST_H

#include "analysis/totals_visitor.h"

/* The cost of the calls or records in `totals`, with their allocations. */
double site_totals_get_cost(const site_totals_t *totals, const process_t *process);

/* The number of log records that those calls have written under an exact clock. */
uint64_t site_totals_get_record_count(const site_totals_t *totals);

/* The cost of the records of `context` that have no totals, such as data and the switches of a
 * track. `counted_records` is the sum of site_totals_get_record_count() over its whole run. */
double context_get_uncounted_cost(const thread_context_t *context, uint64_t counted_records);

#endif
