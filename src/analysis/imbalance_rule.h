/* Decides whether the threads of a team share a parallel region's work evenly. docs/openmp.md
 * states the rule, and test/unit/test_imbalance.c measures its error rates. Times are in ns. */
#ifndef UCSPROF_ANALYSIS_IMBALANCE_RULE_H
#define UCSPROF_ANALYSIS_IMBALANCE_RULE_H

#include <stdint.h>

/* One thread's part in all calls of a region. */
typedef struct {
    uint64_t work;   /* its time there, less its waits */
    double variance; /* of `work`, from the variation among the calls */
} thread_load_t;

typedef enum {
    IMBALANCE_NONE,
    IMBALANCE_OVERLOADED,  /* `thread` has more work than the median thread */
    IMBALANCE_UNDERLOADED, /* none has, but `thread` has less */
    /* The rest are undecided, and name the cause. */
    IMBALANCE_WITHIN_NOISE,
    IMBALANCE_UNEVEN_CALLS,  /* the totals are equal, but the slow thread may change with each call
                              */
    IMBALANCE_SINGLE_THREAD, /* from here on, never returned by imbalance_decide() */
    IMBALANCE_VARYING_TEAM,  /* not every thread took part in every call */
    IMBALANCE_INCOMPLETE     /* calls or waits are missing from the data */
} imbalance_outcome_t;

typedef struct {
    imbalance_outcome_t outcome;
    uint32_t thread;      /* the index of the one that stands out */
    uint64_t median_work; /* of all threads */
} imbalance_verdict_t;

/* `thread_count` is at least 2. `wall_time` is the sum of the durations of `call_count` calls. */
imbalance_verdict_t imbalance_decide(const thread_load_t *loads, uint32_t thread_count,
                                     uint64_t call_count, uint64_t wall_time);

#endif
