/* The notes of a summary: its coverage, the sites that mismatched, and the profiler's own cost. */
#ifndef UCSPROF_REPORT_SUMMARY_NOTES_H
#define UCSPROF_REPORT_SUMMARY_NOTES_H

#include "analysis/summary.h"
#include "report/notes.h"

/* Adds all three. */
void notes_add_summary(notes_t *notes, const analysis_t *analysis, const summary_t *summary);

/* Adds only the sites that mismatched. */
void notes_add_mismatches(notes_t *notes, const summary_t *summary);

/* Names the NEW sites of the selected requests that the runtime gave up on. */
void notes_add_leaked_requests(notes_t *notes, const analysis_t *analysis);

#endif
