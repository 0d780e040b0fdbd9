/* Decides whether the calls of one name are slower than in the base run. docs/comparing-runs.md
 * states the rule, and test/unit/test_diff_rule.c measures its error rates. */
#ifndef UCSPROF_ANALYSIS_DIFF_RULE_H
#define UCSPROF_ANALYSIS_DIFF_RULE_H

#include "analysis/call_stats.h"

constexpr double DIFF_DEFAULT_LIMIT = 0.1;
constexpr int DIFF_MIN_SAMPLES = 20;

typedef enum {
    METRIC_AVG,
    METRIC_P50,
    METRIC_P90,
    METRIC_P99,
    METRIC_P999,
    METRIC_COUNT
} diff_metric_t;

/* The largest accepted rise of each metric: 0.1 is 10%, and INFINITY ignores the metric. */
typedef struct {
    double by_metric[METRIC_COUNT];
} diff_limits_t;

/* In the order of a comparison's rows. */
typedef enum {
    DIFF_SLOWER,       /* a metric is proven to exceed its limit */
    DIFF_INCONCLUSIVE, /* one exceeds its limit, but that may be noise */
    DIFF_FASTER,       /* the base would be DIFF_SLOWER against the new run */
    DIFF_NEW,
    DIFF_VANISHED,
    DIFF_SAME,
    /* Under DIFF_MIN_SAMPLES timed calls, only a sampled log, or no known metric with a limit. */
    DIFF_TOO_FEW
} diff_verdict_t;

typedef struct {
    diff_verdict_t verdict;
    /* For the first three verdicts: of the metrics that support it, the one that changed most. */
    diff_metric_t metric;
} diff_decision_t;

/* The same limit for every metric. */
diff_limits_t diff_limits_create(double limit);

/* VALUE_UNKNOWN if `timing` lacks the metric. */
uint64_t timing_get_metric(const timing_t *timing, diff_metric_t metric);

/* 0.5 for a rise by half; NAN if either value is VALUE_UNKNOWN, or `base` is 0. */
double diff_get_change(uint64_t base, uint64_t value);

diff_decision_t diff_decide(const call_stats_t *base, const call_stats_t *current,
                            const diff_limits_t *limits);

#endif
