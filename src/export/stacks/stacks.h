/* The call tree for the folded and pprof exports. */
#ifndef UCSPROF_EXPORT_STACKS_STACKS_H
#define UCSPROF_EXPORT_STACKS_STACKS_H

#include "report/notes.h"

/* Fails if the tree is empty, naming the mode to record in if that is the cause. */
tree_t *stacks_compute(analysis_t *analysis, notes_t *notes, GError **error);

/* True if some of `tree` comes from a sampled log, which lacks the calls that were not timed. */
static inline bool stacks_are_partial(const tree_t *tree)
{
    return tree->coverage.sampled.count > 0;
}

#endif
