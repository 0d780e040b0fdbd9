/* The totals of finished requests: a row for each kind of request, with its stages. */
#ifndef UCSPROF_ANALYSIS_REQUEST_TABLE_H
#define UCSPROF_ANALYSIS_REQUEST_TABLE_H

#include "analysis/call_stats.h"
#include "analysis/grouping.h"

/* Sums over the accumulators behind an estimate. `excess` is that of w(w - 1) over the sample
 * weights w, and the moments weight each accumulator's mean time with its part of that. */
typedef struct {
    double excess;
    double first_moment;
    double second_moment;
} strata_t;

/* The time from a request's previous record to the record that names the stage. */
typedef struct stage stage_t;
struct stage {
    const site_t *site; /* of the record that ends the stage; the first seen of its name */
    call_stats_t stats; /* of each request's time in the stage */
    strata_t strata;
    histogram_t
        by_lifetime; /* for each bucket of the lifetime, those requests' time in the stage */

    /* Set by request_row_compute_tail(). */
    uint64_t median;     /* the average time of the tenth of requests around the median lifetime */
    uint64_t tail;       /* the same of the slowest 1%, outliers excluded */
    uint64_t tail_error; /* the standard error of `tail`; VALUE_UNKNOWN if all were timed */
    uint64_t outlier;    /* the time of the slowest outlier; VALUE_UNKNOWN if the row has none */
    double share;        /* of the time that the slowest 1% lose against the median, from 0 to 1 */

    /* For request_row_sort_stages(). */
    GPtrArray *successors;        /* stage_t *: those seen directly after it, or nullptr */
    const stage_t *last_previous; /* of the latest transition to it; itself if it was the first */
};

typedef enum {
    TAIL_NOT_SLOWER, /* the slowest 1% are within TAIL_MIN_SLOWDOWN of the median */
    TAIL_UNDECIDED,  /* the leading stage's lead over the runner-up may be chance */
    TAIL_DECIDED
} tail_verdict_t;

typedef struct {
    const site_t *site;  /* of the NEW; by name, the first seen */
    unsigned size_class; /* by size: the number of significant bits in param32 */
    bool shares_name;    /* a row of another site has the same name */
    call_stats_t stats;  /* of the lifetimes */
    strata_t strata;
    GPtrArray *stages;          /* stage_t *, in the order in which requests pass through them */
    GHashTable *stages_by_name; /* those past the first few, or nullptr */
    GPtrArray *first_stages;    /* stage_t *: those seen directly after the NEW, or nullptr */

    /* Set by request_row_compute_tail(). */
    uint64_t median; /* with `tail`, the sum over the stages */
    uint64_t tail;
    uint64_t tail_error; /* as in stage_t */
    uint64_t tail_count; /* the requests that `tail` averages */
    tail_verdict_t verdict;
    const stage_t *leader;        /* with the largest share; nullptr if the verdict is NOT_SLOWER */
    const stage_t *runner_up;     /* with the next largest share above 0, or nullptr */
    const stage_t *culprit;       /* `leader` if the verdict is DECIDED, else nullptr */
    uint32_t outlier_count;       /* requests so slow that each alone would sway the verdict */
    const stage_t *outlier_stage; /* in which the slowest of them lost most time, or nullptr */
} request_row_t;

typedef struct {
    const analysis_t *analysis;
    grouping_t grouping;
    GHashTable *groups; /* by name or site: an array of rows by size class */
    GPtrArray *rows;    /* owns the request_row_t */
} request_table_t;

void request_table_init(request_table_t *table, const analysis_t *analysis, grouping_t grouping);

/* Completes the variances of estimates, frees the index, and returns table->rows. */
GPtrArray *request_table_finish(request_table_t *table);

/* Finds or adds the row for requests that begin at `site`. */
request_row_t *request_table_get_row(request_table_t *table, const site_t *site,
                                     unsigned size_class);

/* An accumulator_visitor_t that adds selected requests to `data`, a request_table_t. */
void request_table_add_accumulator(const accumulator_t *accumulator, void *data);

/* An accumulator_visitor_t that adds only transitions, between stages that `data` already has. */
void request_table_add_stage_order(const accumulator_t *accumulator, void *data);

/* Finds or adds the stage that ends at a record with the name of `site`. */
stage_t *request_row_get_stage(request_row_t *row, const site_t *site);

/* Records that a request reached `stage` directly after `previous`, or after its NEW if that is
 * nullptr. */
void request_row_add_transition(request_row_t *row, stage_t *previous, stage_t *stage);

/* Sorts row->stages so that each follows the stages that were seen before it. */
void request_row_sort_stages(request_row_t *row);

#endif
