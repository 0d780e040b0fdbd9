/* The totals of a profile, which each call reads from disk. Most need the mode `accum`. */
#ifndef UCSPROF_MODEL_TOTALS_H
#define UCSPROF_MODEL_TOTALS_H

#include "format/entry.h"
#include "model/histogram.h"
#include "model/profile.h"

/* A counter's value. The accumulator's kind selects the member: INTEGER, UNSIGNED or DOUBLE. */
typedef union {
    int64_t integer;
    uint64_t unsigned_integer;
    double floating;
} counter_value_t;

/* One thread context's statistics for one site; format/fields.h describes the kinds. Several
 * accumulators of a context may have the same kind, site, stage and class: add them up. */
typedef struct {
    const thread_context_t *context;
    ucsprof_accumulator_kind_t kind;
    const site_t *site;
    const site_t *stage;          /* of STAGE and TAIL, else nullptr */
    const site_t *previous_stage; /* see UCSPROF_ACCUMULATOR_PREVIOUS_STAGE; or nullptr */
    unsigned size_class;          /* of requests: the significant bits of param32, up to 32 */

    uint64_t count;
    uint64_t total;     /* recursive calls' time once; no suspended time */
    uint64_t self;      /* 0 unless process->has_self_times */
    bool has_histogram; /* it has min, max, last and a histogram */
    uint64_t min;
    uint64_t max;
    uint64_t last;
    uint64_t suspended;
    uint64_t error;   /* the standard error of `total`; 0 if the times are exact */
    uint64_t samples; /* the histogram's effective sample size; 0 if it is exact */
    uint64_t mismatched;
    uint64_t volume;
    uint64_t allocations;
    uint64_t allocated;

    /* For the counter kinds, which have only this and `count`. */
    struct {
        counter_value_t min;
        counter_value_t max;
        counter_value_t last;
        uint64_t last_time;
    } counter;

    const void *encoded_entry; /* private to accumulator_add_histogram(); may be nullptr */
} accumulator_t;

/* `accumulator` is valid only during the call. */
typedef void accumulator_visitor_t(const accumulator_t *accumulator, void *data);

void context_visit_accumulators(const thread_context_t *context, accumulator_visitor_t *visit,
                                void *data);

/* Adds the histogram of `accumulator`, if it has one, to `histogram`. A TAIL accumulator uses the
 * buckets of its LIFETIME accumulator; its weights are ns in the stage, and it has no min or max.
 */
void accumulator_add_histogram(const accumulator_t *accumulator, histogram_t *histogram);

/* A lower value means that the process registered the accumulator's site and stage earlier. */
uint64_t accumulator_get_registration_order(const accumulator_t *accumulator);

/* From this call on, the durations in the totals of `process` are ticks of its clock, not ns. */
void process_report_ticks(process_t *process);

/* A call path. If its site is a SCOPE_BEGIN, the scope is open or abandoned, and so has no name.
 * Several nodes of a context may have the same path: add them up. */
typedef struct {
    const site_t *site; /* nullptr for the root */
    uint32_t parent;    /* an index below its own */
    uint64_t id;        /* increases with the index */
    uint64_t count;
    uint64_t total;
    uint64_t self;
    double variance; /* of the total; if not 0, the times are estimates */
} path_node_t;

/* Returns a new array of path_node_t, whose element 0 is the root. */
GArray *context_read_nodes(const thread_context_t *context);

/* Returns the index of the node with `id`, or 0 if there is none. */
uint32_t nodes_find_index(const GArray *nodes, uint64_t id);

/* One of the slowest calls or requests of a site in a context. A request's site is its NEW. */
typedef struct {
    const site_t *site;
    uint64_t begin; /* with `end`, exactly as a replay gives them, but for any time suspended */
    uint64_t end;
    uint64_t duration; /* at the run's mean tick rate, so it may differ from end - begin */
    uint64_t node_id;  /* a scope's own node; else the node in which it ended, or 0 */
    uint32_t tid;
    uint32_t param32;
    uint64_t param64;
    uint64_t blocked; /* with preempted, known under UCSPROF_EXTRA_CONTEXT_SWITCHES */
    uint64_t preempted;
    bool is_split_estimated; /* only the sum of those two was measured */
} slowest_call_t;

typedef void slowest_call_visitor_t(const slowest_call_t *call, void *data);

/* Visits in no particular order. */
void context_visit_slowest_calls(const thread_context_t *context, slowest_call_visitor_t *visit,
                                 void *data);

/* The same for the slowest call in each of a few periods of the run, which get longer with age.
 * Some of these calls are also among those above. */
void context_visit_period_calls(const thread_context_t *context, slowest_call_visitor_t *visit,
                                void *data);

typedef struct {
    const site_t *site; /* a SCOPE_BEGIN if its end would have named it */
    uint64_t begin;
    /* Of a communication call, as in <ucsprof/message.h>. Unless has_envelope, both are 0. */
    bool has_envelope;
    int32_t peer;
    int32_t tag;
} open_scope_t;

/* Returns a new array of open_scope_t, outermost first. */
GArray *context_read_open_scopes(const thread_context_t *context);

/* An unfreed request or unstopped span. */
typedef struct {
    const site_t *site;
    const site_t *stage; /* the site of its latest record */
    uint64_t begin;
    uint64_t stage_time;
    uint32_t tid; /* where it began */
    uint32_t param32;
    uint64_t param64;
} inflight_entry_t;

typedef void inflight_visitor_t(const inflight_entry_t *inflight_entry, void *data);

/* Visits in no particular order. There may be a million entries. */
void process_visit_inflight(const process_t *process, inflight_visitor_t *visit, void *data);

#endif
