/* Scores log blocks by the outliers that they show. A block scores as much as its best outlier, and
 * an outlier as much as its duration per block. So a stall of 50 ms within one block ranks above a
 * phase of 10 s that fills thousands. Times are in ticks. */
#ifndef UCSPROF_RUNTIME_BUFFERS_BLOCK_SCORE_H
#define UCSPROF_RUNTIME_BUFFERS_BLOCK_SCORE_H

#include "format/record.h"

#include <sys/param.h>

/* The slowest call or request of a site. */
typedef struct {
    uint64_t begin;
    uint64_t duration;
    uint64_t score;
    uint64_t threshold; /* a longer call takes the slow path */
} ucsprof_outlier_t;

/* The score of a call that ends at `end`, of which the ring holds `block_count` blocks that start
 * at `ring_begin`. */
static inline uint64_t ucsprof_get_outlier_score(uint64_t begin, uint64_t end, uint64_t ring_begin,
                                                 uint64_t block_count)
{
    return (end - MAX(begin, ring_begin)) / block_count + 1;
}

static inline bool ucsprof_log_overlaps(const ucsprof_log_t *log, uint64_t begin, uint64_t duration)
{
    return log->end - begin <= duration + (log->end - log->time);
}

static inline uint64_t ucsprof_score_block_for_call(const ucsprof_log_t *log,
                                                    const ucsprof_outlier_t *call)
{
    return ucsprof_log_overlaps(log, call->begin, call->duration) ? call->score : 0;
}

/* The blocks with a request's NEW and FREE matter most. One between them scores the time that it
 * covers. */
static inline uint64_t ucsprof_score_block_for_request(const ucsprof_log_t *log, uint64_t begin,
                                                       uint64_t duration)
{
    if (!ucsprof_log_overlaps(log, begin, duration)) {
        return 0;
    }
    return log->time <= begin || log->end >= begin + duration ? duration / 2 + 1
                                                              : log->end - log->time;
}

#endif
