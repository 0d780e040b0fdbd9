/* The range and the latest value of each counter. Sites of one name are one counter. */
#ifndef UCSPROF_ANALYSIS_COUNTERS_H
#define UCSPROF_ANALYSIS_COUNTERS_H

#include "analysis/coverage.h"
#include "analysis/totals_visitor.h"

/* All values of one name. `site` is the first seen. */
typedef counter_totals_t counter_row_t;

typedef struct {
    GPtrArray *rows; /* counter_row_t *, sorted by name */
    coverage_t coverage;
} counters_t;

/* `accumulator` is of a counter kind. */
counter_totals_t counter_totals_from_accumulator(const accumulator_t *accumulator);

void counter_totals_merge(counter_row_t *row, const counter_totals_t *totals);

counters_t *counters_compute(const analysis_t *analysis);

void counters_free(counters_t *counters);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(counters_t, counters_free)

#endif
