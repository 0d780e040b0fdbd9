/* Totals by name over all thread contexts, for ucsprof_measure() and ucsprof_report().
 * analysis/site_aggregator.h applies the same rules to a profile, but needs GLib. */
#ifndef UCSPROF_RUNTIME_OUTPUT_SUMS_H
#define UCSPROF_RUNTIME_OUTPUT_SUMS_H

#include "runtime/output/percentiles.h"

#pragma GCC visibility push(hidden)

/* The totals of one site or name. Times are in ticks. */
typedef struct {
    const char *name;
    uint32_t site;
    ucsprof_merged_histogram_t *histogram; /* if not nullptr, the durations are added to it */
    bool is_request;
    bool is_timed;     /* false if there are no durations, as for a sample */
    bool has_own_last; /* `last` comes from the calling thread */
    uint64_t count, total, self, min, max, last, volume;
} ucsprof_sum_t;

typedef struct {
    ucsprof_sum_t *sums;
    size_t count;
    size_t capacity;
    ucsprof_merged_histogram_t *histogram; /* for every sum, or nullptr */
    int error;
    bool is_pinned; /* the registry is, because the names point into it */
} ucsprof_sums_t;

/* Fills `sums` with one sum for each name that was counted, or only for `name` unless that is
 * nullptr. Returns 0 or a negative errno. In both cases the caller calls ucsprof_sums_free(). */
int ucsprof_sums_gather(const char *name, ucsprof_merged_histogram_t *histogram,
                        ucsprof_sums_t *sums);
void ucsprof_sums_free(ucsprof_sums_t *sums);

#pragma GCC visibility pop

#endif
