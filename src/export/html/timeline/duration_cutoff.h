/* Selects the longest durations that fit a budget, in two passes: add all of them, compute the
 * cutoff, and then test each one again. */
#ifndef UCSPROF_EXPORT_HTML_TIMELINE_DURATION_CUTOFF_H
#define UCSPROF_EXPORT_HTML_TIMELINE_DURATION_CUTOFF_H

#include "model/histogram.h"

/* Starts as all zero. duration_cutoffs_compute() frees its memory. */
typedef struct {
    histogram_t durations;
    uint32_t bucket;          /* durations in higher histogram buckets are accepted */
    uint64_t remaining_count; /* of those in `bucket` that will be accepted */
} duration_cutoff_t;

static inline void duration_cutoff_add(duration_cutoff_t *cutoff, uint64_t duration)
{
    histogram_add_bucket(&cutoff->durations, histogram_get_bucket(duration), 1);
}

/* Divides `budget` evenly among `count` cutoffs. What one does not need goes to the others. */
void duration_cutoffs_compute(duration_cutoff_t *cutoffs, size_t count, uint64_t budget);

static inline bool duration_cutoff_accept(duration_cutoff_t *cutoff, uint64_t duration)
{
    uint32_t bucket = histogram_get_bucket(duration);

    if (bucket == cutoff->bucket && cutoff->remaining_count > 0) {
        cutoff->remaining_count--;
        return true;
    }
    return bucket > cutoff->bucket;
}

#endif
