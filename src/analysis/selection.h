/* The step of analysis_new() that decides what is selected. */
#ifndef UCSPROF_ANALYSIS_SELECTION_H
#define UCSPROF_ANALYSIS_SELECTION_H

#include "analysis/analysis.h"

/* Fills the arrays of `analysis`, which have capacity for the whole profile, from its selection. */
bool selection_apply(analysis_t *analysis, GError **error);

#endif
