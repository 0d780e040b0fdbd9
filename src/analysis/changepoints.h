/* The times at which a name's latency or rate changed. docs/changepoints.md states the rule. */
#ifndef UCSPROF_ANALYSIS_CHANGEPOINTS_H
#define UCSPROF_ANALYSIS_CHANGEPOINTS_H

#include "analysis/series_changes.h"

typedef struct {
    /* change_t without the consequences, largest first: latencies by the time that they add or save
     * per second, then rates by the calls. They point into the history. */
    GArray *changes;
    size_t tested_count; /* the series that have enough calls and intervals to show a change */
} changepoints_t;

/* False if a summary of the run can omit the history: there is none, the run is shorter than two
 * intervals, or threads are selected, by which it cannot be split. */
bool analysis_has_useful_history(const analysis_t *analysis);

/* `history` is from changepoints_compute_history(). */
changepoints_t *changepoints_compute(const analysis_t *analysis, history_t *history);

/* Returns a history with at least the series that changepoints_compute() can test. Unlike that of
 * history_compute(), it stays small if a profile has very many names that were seen briefly, and
 * its `begin` and `end` are those of the selected intervals. */
history_t *changepoints_compute_history(const analysis_t *analysis);

/* Keeps the `max_count` largest changes, and puts them in time order. */
void changepoints_keep_largest(changepoints_t *changepoints, size_t max_count);

void changepoints_free(changepoints_t *changepoints);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(changepoints_t, changepoints_free)

#endif
