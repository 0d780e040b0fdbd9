/* The sentence that describes a changepoint. */
#ifndef UCSPROF_REPORT_CHANGE_TEXT_H
#define UCSPROF_REPORT_CHANGE_TEXT_H

#include "analysis/changepoints.h"

/* "p50", "p99" and "rate", by change_metric_t. */
extern const char *const change_metric_names[];

/* The caller frees the result of each function. */

/* "p50 rose from 1.0 to 3.0 ms". */
char *change_format_step(const change_t *change);

/* ", which explains the change of handle and 2 more", or "". */
char *change_format_related(const change_t *change);

/* "db_query p50 rose from 1.0 to 3.0 ms at 14:05:39.", with the related names. */
char *change_format_sentence(const change_t *change, const profile_t *profile);

#endif
