/* Groups the sections of one process by epoch: the interval from the start of profiling, or from a
 * reset, to the next reset.
 *
 * Totals are cumulative within an epoch, so one section of each epoch supplies them, and the totals
 * of different epochs add up. Log chunks come from every section, each sequence number once. */
#ifndef UCSPROF_READER_INDEX_EPOCH_H
#define UCSPROF_READER_INDEX_EPOCH_H

#include "reader/index/section.h"

typedef struct {
    section_t *primary;  /* the section that supplies the totals */
    GPtrArray *sections; /* `primary`, then those that add log chunks */
    GPtrArray *logs;     /* log_ref_t, by thread context and sequence */
} epoch_t;

/* `sections` are finalized and have one run id; the call reorders them. Returns a new array of
 * epoch_t, oldest first. Moves the sections that add nothing from `sections` to `duplicates`. */
GArray *group_sections_by_epoch(GPtrArray *sections, GPtrArray *duplicates);

#endif
