/* Takes the totals of a time range from the history, where the logs do not cover that range. */
#ifndef UCSPROF_ANALYSIS_HISTORY_RANGE_H
#define UCSPROF_ANALYSIS_HISTORY_RANGE_H

#include "analysis/analysis.h"
#include "model/history.h"

/* The last step of analysis_new(): sets analysis->history_range. */
void history_range_choose(analysis_t *analysis);

/* True if the per-site, request and counter totals of `process` come from its history. That cannot
 * be split by thread, so all threads of the process must be selected. */
bool analysis_uses_history(const analysis_t *analysis, const process_t *process);

/* Visits the totals of each interval of `process` in analysis->history_range. */
void history_range_visit(const analysis_t *analysis, const process_t *process,
                         accumulator_visitor_t *visit, void *data);

#endif
