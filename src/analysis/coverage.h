/* Which part of a run a result covers, when it is computed from logs and not from totals. */
#ifndef UCSPROF_ANALYSIS_COVERAGE_H
#define UCSPROF_ANALYSIS_COVERAGE_H

#include "analysis/analysis.h"

/* The processes that share a property. All zero is none. */
typedef struct {
    const process_t *first;
    size_t count;
} process_group_t;

static inline void process_group_add(process_group_t *group, const process_t *process)
{
    group->first = group->count++ == 0 ? process : group->first;
}

/* What a result lacks if a process timed only a sample of its calls and requests. */
typedef enum {
    SAMPLING_OMITS_CALLS,         /* it comes from the log, so counts and sums are lower bounds */
    SAMPLING_OMITS_SLOW_CALLS,    /* a list of the slowest may lack slower ones */
    SAMPLING_OMITS_SLOW_REQUESTS, /* the totals of requests may lack a rare stall */
    SAMPLING_OMITS_INFLIGHT       /* a list of unfreed requests lacks the unsampled ones */
} sampling_effect_t;

/* All zero means that the result comes from whole-run totals alone. */
typedef struct {
    bool has_records;            /* a log was used; the next four are valid */
    uint64_t log_start;          /* of the earliest log, regardless of the selected range */
    uint64_t log_end;            /* of the latest log */
    uint64_t complete_from_time; /* no log lacks records after this; 0 if none lacks any */
    bool has_gaps;               /* a log lacks records after its start */
    process_group_t without_log; /* a log was needed, and these have none */
    process_group_t sampled;     /* the result holds only the calls that these timed */
    sampling_effect_t sampling_effect;
    bool uses_history;   /* some totals are those of analysis->history_range */
    bool omits_history;  /* a selection or grouping by thread kept it from using a history */
    bool lacks_paths;    /* the call paths of a log reached a limit */
    bool lacks_requests; /* requests that may have lost a record were excluded */
} coverage_t;

/* True if a result takes the data of `process` from its totals, as analysis_uses_totals(). */
typedef bool totals_predicate_t(const analysis_t *analysis, const process_t *process);

/* The coverage of the logs of the selected processes for which `uses_totals` is false. If
 * `uses_totals` is nullptr, that of all selected logs. */
coverage_t coverage_compute(const analysis_t *analysis, totals_predicate_t *uses_totals);

/* The same for a result that takes the totals of a time range from the history where it can. */
coverage_t coverage_compute_with_history(const analysis_t *analysis,
                                         totals_predicate_t *uses_totals);

/* For a result that sampling affects even if it comes from totals: sets coverage->sampled to all
 * selected processes that sampled. */
void coverage_set_sampled(coverage_t *coverage, const analysis_t *analysis,
                          sampling_effect_t effect);

#endif
