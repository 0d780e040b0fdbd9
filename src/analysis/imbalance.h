/* Each thread's work in each OpenMP parallel region, and the verdict on their balance. */
#ifndef UCSPROF_ANALYSIS_IMBALANCE_H
#define UCSPROF_ANALYSIS_IMBALANCE_H

#include "analysis/coverage.h"
#include "analysis/imbalance_rule.h"

/* The calls of one region in one process. Times are in nanoseconds. */
typedef struct {
    const site_t *site; /* the first with this name */
    const process_t *process;
    uint64_t call_count;
    uint64_t wall_time; /* from fork to join */
    uint32_t thread_count;
    uint64_t min_work;
    uint64_t mean_work;
    uint64_t max_work;
    uint64_t error; /* the largest standard error of a thread's work; VALUE_UNKNOWN if exact */
    const thread_context_t *slowest;

    imbalance_verdict_t verdict;
    const thread_context_t *outlier; /* verdict.thread; valid only if the outcome names one */
    uint64_t outlier_work;
} imbalance_row_t;

typedef struct {
    GArray *rows; /* imbalance_row_t of the selected names, by descending max_work - mean_work */
    coverage_t coverage;
} imbalance_t;

imbalance_t *imbalance_compute(const analysis_t *analysis);
void imbalance_free(imbalance_t *imbalance);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(imbalance_t, imbalance_free)

/* True for a site of the OpenMP adapter. Its waits are for threads of the same process. */
static inline bool site_is_openmp(const site_t *site)
{
    return strcmp(site->domain, "openmp") == 0;
}

bool profile_has_parallel_regions(const profile_t *profile);

#endif
