/* Open scopes, unfreed requests and unstopped spans, at the end of a process or of the range. */
#ifndef UCSPROF_ANALYSIS_INFLIGHT_H
#define UCSPROF_ANALYSIS_INFLIGHT_H

#include "analysis/coverage.h"
#include "model/message.h"
#include "model/totals.h"

typedef struct {
    const site_t *site;
    const site_t *stage; /* a request's latest record, a scope's current phase, or nullptr */
    const process_t *process;
    const thread_context_t *context; /* of a scope, else nullptr */
    uint64_t begin;
    uint64_t stage_time;
    uint64_t param64;
    uint32_t param32;
    uint32_t tid;
    uint32_t depth; /* of a scope */
    int32_t peer;   /* with `tag`, as in <ucsprof/message.h>: UCSPROF_NONE unless it communicates */
    int32_t tag;
} inflight_row_t;

typedef struct {
    /* inflight_row_t: all scopes, thread by thread and outermost first, then the oldest requests
     * and spans, oldest first. */
    GArray *rows;
    size_t count; /* of rows, including those past the limit */
    coverage_t coverage;
} inflight_t;

/* Returns at most `limit` requests and spans, or all if `limit` is 0. */
inflight_t *inflight_compute(const analysis_t *analysis, size_t limit);

void inflight_free(inflight_t *inflight);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(inflight_t, inflight_free)

/* process_visit_inflight() for the entries with a selected name that began on a selected thread. */
void selected_visit_inflight(const analysis_t *analysis, const selected_process_t *selected,
                             inflight_visitor_t *visit, void *data);

/* Returns the time from `begin` to the last record of `process`, or VALUE_UNKNOWN unless its end
 * comes from a file's mtime. */
uint64_t process_get_recorded_age(const process_t *process, uint64_t begin);

/* Returns the time up to which the age of `row` is measured. Sets *is_minimum if the process died
 * at that time or at an unknown later one, or if `row` began while the snapshot was read. */
uint64_t inflight_get_reference_time(const analysis_t *analysis, const inflight_row_t *row,
                                     bool *is_minimum);

#endif
