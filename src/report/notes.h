/* Notes: the sentences that qualify a result. Each function here formats them from data. */
#ifndef UCSPROF_REPORT_NOTES_H
#define UCSPROF_REPORT_NOTES_H

#include "analysis/coverage.h"
#include "analysis/tree.h"

/* An array of distinct strings. They may hold users' names, unescaped. */
typedef GPtrArray notes_t;

notes_t *notes_new(void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(notes_t, g_ptr_array_unref)

/* Appends a sentence, unless `notes` already has it. */
[[gnu::format(printf, 2, 3)]] void notes_add(notes_t *notes, const char *format, ...);

/* Processes that died or still run, missing data, estimated times, alignment by real time. */
void notes_add_run(notes_t *notes, const analysis_t *analysis);

/* Says if a time of death, on which ages and durations rest, comes from a file's mtime. */
void notes_add_time_of_death(notes_t *notes, const analysis_t *analysis);

/* How many records the selected rings have overwritten. */
void notes_add_overwritten(notes_t *notes, const analysis_t *analysis);

/* The time range of the logs that a result comes from, and what they lack. */
void notes_add_coverage(notes_t *notes, const analysis_t *analysis, const coverage_t *coverage);

/* Only the part of notes_add_coverage() which says what sampling omits. */
void notes_add_sampled_logs(notes_t *notes, const analysis_t *analysis, const coverage_t *coverage);

/* The coverage of `tree`, and the limits that it reached. */
void notes_add_tree(notes_t *notes, const analysis_t *analysis, const tree_t *tree);

#endif
