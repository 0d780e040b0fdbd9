/* Formats the verdict on what makes the slowest requests slow. */
#ifndef UCSPROF_REPORT_TAIL_VERDICT_H
#define UCSPROF_REPORT_TAIL_VERDICT_H

#include "analysis/requests.h"

/* Returns up to three sentences, which the caller frees. */
char *format_tail_verdict(const request_row_t *row);

#endif
