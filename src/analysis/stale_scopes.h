/* With the fast clock, the runtime does not know the stack address of an untimed scope. If
 * longjmp() leaves one, it stays open for a while, and is the parent of the calls that follow. */
#ifndef UCSPROF_ANALYSIS_STALE_SCOPES_H
#define UCSPROF_ANALYSIS_STALE_SCOPES_H

#include "analysis/analysis.h"

/* Returns a site that may have had such a scope on a selected thread, or nullptr. */
const site_t *stale_scopes_find_site(const analysis_t *analysis);

#endif
