/* Formats the verdict on which process holds up a job. */
#ifndef UCSPROF_REPORT_STRAGGLER_VERDICT_H
#define UCSPROF_REPORT_STRAGGLER_VERDICT_H

#include "analysis/ranks.h"

/* Returns one or two sentences, which the caller frees. */
char *format_straggler_verdict(const ranks_t *ranks);

#endif
