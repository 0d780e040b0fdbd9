/* The changes of one name's median, 99th percentile and rate. */
#ifndef UCSPROF_ANALYSIS_SERIES_CHANGES_H
#define UCSPROF_ANALYSIS_SERIES_CHANGES_H

#include "analysis/history.h"

typedef enum {
    CHANGE_OF_P50,
    CHANGE_OF_P99,
    CHANGE_OF_RATE,
    CHANGE_METRIC_COUNT
} change_metric_t;

/* The time between two changes of one metric. */
typedef struct {
    double value;   /* the metric's median over that time, in ns or calls per second */
    double rate;    /* calls per second */
    double average; /* of the durations, in ns; 0 without calls */
} change_level_t;

typedef struct {
    const history_series_t *series;
    change_metric_t metric;
    uint64_t time;       /* on the timeline: the start of the first interval at the new level */
    uint64_t resolution; /* the change may have been this much earlier or later */
    uint64_t end;        /* of the new level */
    change_level_t before;
    change_level_t after;
    bool is_estimate; /* the times come from sampled calls */

    /* Set by change_causes_assign(). */
    bool is_consequence; /* another change explains it */
    /* Other series whose change of the same kind, latency or rate, this one stands for; and the one
     * of them with the largest total. */
    size_t related_count;
    const history_series_t *related;
} change_t;

static inline int compare_changes_by_time(const void *left, const void *right)
{
    return ORDER(((const change_t *)left)->time, ((const change_t *)right)->time);
}

/* Appends a change_t to `changes` for each change in `series`, which is no counter's. `pauses` has
 * pause_interval_t, in which rates are unknown. Returns false if the series has too few calls or
 * intervals to show a change. */
bool series_find_changes(history_t *history, const history_series_t *series, const GArray *pauses,
                         GArray *changes);

#endif
