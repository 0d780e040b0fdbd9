/* Decides which process holds up a job, from each process's work and waiting time in each scope.
 * How waiting is measured is the caller's concern. docs/many-processes.md states the rule, and
 * test/unit/test_straggler.c measures its error rates. Times are nanoseconds. */
#ifndef UCSPROF_ANALYSIS_STRAGGLER_H
#define UCSPROF_ANALYSIS_STRAGGLER_H

#include <glib.h>
#include <stdint.h>

/* One process's self time in one scope, in two parts. */
typedef struct {
    uint32_t process; /* an index into straggler_evidence_t.lifetimes */
    uint64_t wait;    /* known to be waiting for another process */
    uint64_t work;    /* the rest, which may include waiting that was not recognized */
} scope_time_t;

typedef struct {
    uint64_t start;
    uint64_t end;
} lifetime_t;

/* How a process's work in a scope varies from call to call. */
typedef struct {
    double call_count;
    double variance; /* of the sum of the calls; 0 if unknown */
} work_variation_t;

typedef work_variation_t work_variation_getter_t(size_t scope, uint32_t process, void *data);

typedef struct {
    const lifetime_t *lifetimes; /* of each process */
    uint32_t process_count;      /* at least 2 */
    /* For each scope, a GArray of scope_time_t with at most one element per process. A process
     * without one spent 0 in the scope. */
    GArray *const *scopes;
    size_t scope_count;
    /* Called at most three times, so it may be expensive. */
    work_variation_getter_t *get_work_variation;
    void *data;
} straggler_evidence_t;

typedef enum {
    STRAGGLER_NONE, /* no process stands out */
    STRAGGLER_FOUND,
    /* The rest are undecided, and name the cause. */
    STRAGGLER_MAY_BE_WAITING, /* no known waiting confirms that the excess is work */
    STRAGGLER_WITHIN_NOISE,   /* the variation among the calls explains the excess */
    STRAGGLER_OUTSIDE_SCOPES, /* `process` waits least, but has no excess in any scope */
    STRAGGLER_SINGLE_PROCESS, /* from here on, never returned by straggler_decide() */
    STRAGGLER_SEVERAL_JOBS,   /* the processes do not wait for each other */
    STRAGGLER_DAMAGED_INPUT,  /* a process has lost data */
    STRAGGLER_INCOMPLETE_LOGS /* the processes' data covers different periods */
} straggler_outcome_t;

typedef struct {
    straggler_outcome_t outcome;
    uint32_t process;     /* the straggler; if undecided, the process that stands out */
    size_t scope;         /* in which `process` has its largest excess */
    uint64_t work;        /* of `process` in `scope` */
    uint64_t median_work; /* of all processes in `scope` */
    uint32_t peer_count;  /* other processes that are as slow in the same scope */
} straggler_verdict_t;

straggler_verdict_t straggler_decide(const straggler_evidence_t *evidence);

#endif
