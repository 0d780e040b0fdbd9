/* Two runs compared, with their scopes and requests matched by name and kind. */
#ifndef UCSPROF_ANALYSIS_DIFF_H
#define UCSPROF_ANALYSIS_DIFF_H

#include "analysis/diff_rule.h"

typedef struct {
    const site_t *site; /* one with this name; the base's if the name has vanished */
    diff_verdict_t verdict;
    diff_metric_t metric; /* see diff_decision_t */
    uint64_t base_count;
    uint64_t count;
    timing_t base; /* all unknown if the name is new */
    timing_t now;  /* all unknown if it has vanished */
} diff_row_t;

/* Returns a new array of diff_row_t, by verdict and then by descending change of total time. */
GArray *diff_compute(const analysis_t *analysis, const analysis_t *base,
                     const diff_limits_t *limits);

/* How many of the diff_row_t in `rows` have this verdict. */
size_t diff_count_rows(const GArray *rows, diff_verdict_t verdict);

/* How many of them were measured well enough in both runs to be compared. */
size_t diff_count_compared_rows(const GArray *rows);

#endif
