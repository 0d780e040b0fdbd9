/* Counts intervals that are not on the scope stack: spans, frames, lasting markers, and scopes that
 * end out of order. Every function needs the context entered. Times are in ticks. */
#ifndef UCSPROF_RUNTIME_STACK_INTERVAL_H
#define UCSPROF_RUNTIME_STACK_INTERVAL_H

#include "runtime/buffers/thread_context.h"

#pragma GCC visibility push(hidden)

/* Returns the ref of the node of the open call path, as far as its scopes have names, or 0. */
uint32_t ucsprof_stack_get_path_ref(const ucsprof_stack_t *stack);

UCSPROF_HOT void ucsprof_interval_count(ucsprof_accumulator_t *accumulator, uint64_t duration)
{
    accumulator->count++;
    accumulator->total += duration;
    accumulator->self += duration;
}

/* Adds an interval to `accumulator` without a function call. Returns false, and changes nothing, if
 * ucsprof_interval_add() is needed. Then it cannot be an outlier or fire a trigger either.
 * `last_bucket` is from ucsprof_accumulator_find_last_bucket(). */
UCSPROF_HOT bool ucsprof_interval_try_add_at(ucsprof_accumulator_t *accumulator,
                                             uint64_t *last_bucket, uint64_t duration)
{
    if (UNLIKELY(last_bucket == nullptr) ||
        !ucsprof_accumulator_try_add_at(accumulator, last_bucket, duration)) {
        return false;
    }
    ucsprof_interval_count(accumulator, duration);
    return true;
}

UCSPROF_HOT bool ucsprof_interval_try_add(ucsprof_accumulator_t *accumulator, uint64_t duration)
{
    return ucsprof_interval_try_add_at(accumulator,
                                       ucsprof_accumulator_find_last_bucket(accumulator), duration);
}

typedef struct {
    uint64_t begin;
    uint64_t end;
    uint32_t weight; /* the intervals that it stands for; 0 if a sample stands for this one */
    bool is_stall;   /* see record/span.c */
} ucsprof_interval_t;

/* Counts `interval` in `accumulator`, which may be nullptr. Offers it as an outlier and to the
 * trigger. */
void ucsprof_interval_record(ucsprof_thread_context_t *context, ucsprof_accumulator_t *accumulator,
                             uint32_t site, const ucsprof_interval_t *interval);

/* The same for one that is no stall. */
static inline void ucsprof_interval_add(ucsprof_thread_context_t *context,
                                        ucsprof_accumulator_t *accumulator, uint32_t site,
                                        uint64_t begin, uint64_t end, uint32_t weight)
{
    ucsprof_interval_record(context, accumulator, site,
                            &(ucsprof_interval_t){begin, end, weight, false});
}

/* Logs an interval as a SPAN record at `now`. */
void ucsprof_interval_log(ucsprof_thread_context_t *context, uint32_t site, uint64_t begin,
                          uint64_t now);

/* Ends the context's lasting marker, if it has one. */
void ucsprof_lasting_marker_end(ucsprof_thread_context_t *context, uint64_t now);

#pragma GCC visibility pop

#endif
