/* Decides which stage makes the slowest 1% of requests slow. docs/views.md states the rule, and
 * test/unit/test_tail.c measures its error rates. */
#ifndef UCSPROF_ANALYSIS_TAIL_H
#define UCSPROF_ANALYSIS_TAIL_H

#include "analysis/request_table.h"

/* A tail that exceeds the median by at most this fraction needs no explanation. */
constexpr double TAIL_MIN_SLOWDOWN = 0.1;

/* Sets the tail fields of `row` and of its stages, from their histograms. */
void request_row_compute_tail(request_row_t *row);

#endif
