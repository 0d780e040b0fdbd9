/* Finds the steps in a noisy series. docs/changepoints.md states the rule and its error rates. */
#ifndef UCSPROF_ANALYSIS_LEVEL_SHIFTS_H
#define UCSPROF_ANALYSIS_LEVEL_SHIFTS_H

#include <glib.h>

/* The values are logarithms, so that their differences are ratios. */
typedef struct {
    double value;
    /* A step counts only if the `low` of one side is above the `high` of the other. For a
     * percentile they are its neighbors, which lie far apart if it is between two modes. */
    double low;
    double high;
    bool is_conclusive; /* it covers so much time that it is no spike, even if it stands alone */
} level_point_t;

/* The points from `first` up to `end`, between two steps. */
typedef struct {
    size_t first;
    size_t end;
    double level; /* their median */
} level_segment_t;

/* Fewer points never have a step. */
constexpr size_t LEVEL_MIN_POINTS = 4;

/* Returns a new array of level_segment_t that covers all points, or nullptr if they have no step.
 * Adjacent levels differ by at least `min_step`. */
GArray *find_level_segments(const level_point_t *points, size_t count, double min_step);

#endif
