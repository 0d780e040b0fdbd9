/* Decides which of several simultaneous changes explains the others. */
#ifndef UCSPROF_ANALYSIS_CHANGE_CAUSES_H
#define UCSPROF_ANALYSIS_CHANGE_CAUSES_H

#include "analysis/series_changes.h"

/* Sorts `changes`, an array of change_t, by time, and sets their is_consequence, related_count and
 * related. The nesting of scopes is that of the whole run of the selected processes. */
void change_causes_assign(const analysis_t *analysis, GArray *changes);

#endif
