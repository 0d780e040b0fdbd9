/* Notes on filter patterns that match no site, which are probably mistyped. */
#ifndef UCSPROF_REPORT_FILTER_NOTES_H
#define UCSPROF_REPORT_FILTER_NOTES_H

#include "report/notes.h"

/* Adds a note for each pattern of `filter` that matches no name or domain in `profile`. */
void notes_add_unmatched_patterns(notes_t *notes, const profile_t *profile, const char *filter);

/* The same for the filter of each process. */
void notes_add_unmatched_filters(notes_t *notes, const profile_t *profile);

#endif
