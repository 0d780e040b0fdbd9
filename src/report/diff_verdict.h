/* Formats the verdicts of a comparison of two runs. */
#ifndef UCSPROF_REPORT_DIFF_VERDICT_H
#define UCSPROF_REPORT_DIFF_VERDICT_H

#include "analysis/diff.h"

/* By diff_metric_t, as in column names and --fail-above. Ends with nullptr. */
extern const char *const diff_metric_names[];

/* The value of the `verdict` column, such as "slower" or "too_few". */
const char *get_verdict_name(diff_verdict_t verdict);

/* Summarizes the result of diff_compute() in a few sentences, which the caller frees. */
char *format_diff_verdict(const GArray *rows, const diff_limits_t *limits);

/* For rows of which none could be compared: a clause that says why. */
const char *explain_empty_comparison(const GArray *rows);

#endif
