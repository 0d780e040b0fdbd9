/* Each scope's total time in each process, and the verdict on which process holds up the rest. */
#ifndef UCSPROF_ANALYSIS_RANKS_H
#define UCSPROF_ANALYSIS_RANKS_H

#include "analysis/coverage.h"
#include "analysis/message_delay.h"
#include "analysis/straggler.h"

typedef struct {
    uint64_t total;
    uint32_t process; /* an index into profile->processes */
} rank_total_t;

/* A selected process that never ran the scope counts with a total of 0. */
typedef struct {
    const site_t *site; /* the first with this name */
    GArray *totals;     /* rank_total_t of the processes that ran the scope, in their order */
    uint64_t min;
    uint64_t mean;
    uint64_t max;
    uint64_t error; /* the largest standard error of a total; VALUE_UNKNOWN if all are exact */
    const process_t *fastest;
    const process_t *slowest;
    bool is_straggler; /* the verdict STRAGGLER_FOUND rests on this scope */
} ranks_row_t;

typedef struct {
    GPtrArray *rows; /* ranks_row_t * of the selected names, by descending max - mean */
    /* Rests on all scopes, selected or not, so that a selection cannot hide the waiting. */
    straggler_verdict_t verdict;
    const process_t *process; /* verdict.process, or nullptr if the outcome names none */
    const site_t *site;       /* verdict.scope, likewise */
    bool is_estimate;         /* the times in `site` are */
    /* With DELAY_FOUND or DELAY_WITHIN_NOISE, `process` is its process, and `site` is nullptr
     * unless the extra work is in a scope. */
    delay_verdict_t delay;
    coverage_t coverage;
} ranks_t;

ranks_t *ranks_compute(const analysis_t *analysis);
void ranks_free(ranks_t *ranks);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ranks_t, ranks_free)

/* Returns nullptr unless the outcome is STRAGGLER_FOUND. */
static inline const process_t *ranks_get_straggler(const ranks_t *ranks)
{
    return ranks->verdict.outcome == STRAGGLER_FOUND ? ranks->process : nullptr;
}

#endif
