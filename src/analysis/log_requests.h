/* Aggregates the requests in the selected range of one process's logs into what the runtime would
 * have stored for them. Requests that may have lost a record are excluded. */
#ifndef UCSPROF_ANALYSIS_LOG_REQUESTS_H
#define UCSPROF_ANALYSIS_LOG_REQUESTS_H

#include "analysis/request_table.h"
#include "analysis/totals_visitor.h"

typedef struct {
    const site_t *site; /* of the record that ends the stage */
    uint64_t duration;  /* summed, if the request reached the stage several times */
} stage_duration_t;

/* A finished request. */
typedef struct {
    const process_t *process;
    const site_t *site; /* of the NEW */
    uint64_t address;
    uint64_t begin;
    uint64_t duration;
    uint32_t number; /* as in request_t */
    uint32_t tid;    /* of the NEW */
    uint32_t param32;
    uint32_t stage_count;
    const stage_duration_t *stages; /* in order of first arrival; valid only during the visit */
} logged_request_t;

typedef void logged_request_visitor_t(const logged_request_t *request, void *data);

/* Visits the selected finished requests in the order of their ends. Returns false if a ring has
 * overwritten part of the selected range. */
bool log_visit_requests(const analysis_t *analysis, const process_t *process,
                        logged_request_visitor_t *visit, void *data);

/* Adds the same requests to `table`, and returns the same. */
bool log_read_requests(const analysis_t *analysis, const process_t *process,
                       request_table_t *table);

/* Passes the same requests to visitor->on_slow_call, and returns the same. */
bool log_visit_slow_requests(const analysis_t *analysis, const process_t *process,
                             const totals_visitor_t *visitor);

/* Visits the requests that are unfreed at the time `to`, or at the end if `to` is 0. */
void log_visit_unfreed_requests(const process_t *process, uint64_t to, inflight_visitor_t *visit,
                                void *data);

#endif
