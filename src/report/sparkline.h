/* Draws the history of one name as lines of block characters. */
#ifndef UCSPROF_REPORT_SPARKLINE_H
#define UCSPROF_REPORT_SPARKLINE_H

#include "analysis/history.h"

/* Each line runs over the selected time range, and is the same width for every name. Its height is
 * linear from 0 to its own maximum. A time without calls is blank. */
typedef struct {
    char *rate;
    char *p50;
    char *p99;
} sparklines_t;

/* `series` is no counter. */
sparklines_t sparklines_create(const analysis_t *analysis, history_t *history,
                               const history_series_t *series);

void sparklines_clear(sparklines_t *lines);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sparklines_t, sparklines_clear)

#endif
