/* The threads that one request passed through, from the log. */
#ifndef UCSPROF_ANALYSIS_REQUEST_PATH_H
#define UCSPROF_ANALYSIS_REQUEST_PATH_H

#include "analysis/slowest.h"

/* A part of a request's lifetime, and the thread that recorded its end. */
typedef struct {
    const thread_context_t *context;
    uint32_t tid;
    bool is_queued; /* another thread recorded its begin */
    uint64_t begin;
    uint64_t end;
} request_segment_t;

/* Returns a new array of request_segment_t, in time order. Without the request's records, only its
 * first and last thread are known: it is then one segment if they are equal, and else none. */
GArray *request_path_read(const slow_call_t *request);

/* What the log shows of a thread during a segment. */
typedef struct {
    const site_t *scope; /* the innermost that covers half of the segment, or nullptr */
    uint64_t scope_time;
    uint64_t call_count;    /* of `scope` */
    uint64_t request_count; /* the other requests of which it recorded a stage or the end */
} thread_activity_t;

thread_activity_t request_segment_read_activity(const request_segment_t *segment);

#endif
