/* The views: each is one function that fills a table from an analysis. */
#ifndef UCSPROF_REPORT_VIEWS_VIEWS_H
#define UCSPROF_REPORT_VIEWS_VIEWS_H

#include "analysis/diff_rule.h"
#include "analysis/summary.h"
#include "report/explanation.h"
#include "report/notes.h"
#include "report/table.h"

typedef struct {
    grouping_t grouping;
    uint64_t last;     /* for the log: the number of latest records of each thread, or 0 for all */
    uint64_t interval; /* for the history: the width of a row in ns, or 0 */
} view_options_t;

typedef void view_writer_t(analysis_t *analysis, const view_options_t *options, table_t *table);

/* The options that have an effect on a view. Process selection applies to every view. */
enum {
    VIEW_ACCEPTS_RANGE = 1,       /* selection_t.from and .to */
    VIEW_ACCEPTS_NAMES = 2,       /* selection_t.names */
    VIEW_ACCEPTS_THREADS = 4,     /* selection_t.threads and .tids */
    VIEW_ACCEPTS_OUTLIERS = 8,    /* selection_t.outliers */
    VIEW_ACCEPTS_LAST = 16,       /* view_options_t.last */
    VIEW_ACCEPTS_SORTING = 32,    /* table_t.sort, .reverse and .top */
    VIEW_ACCEPTS_INTERVAL = 1024, /* view_options_t.interval */
    VIEW_ACCEPTS_SELECTION = VIEW_ACCEPTS_RANGE | VIEW_ACCEPTS_NAMES | VIEW_ACCEPTS_THREADS,
    OVERVIEW_ACCEPTS =
        VIEW_ACCEPTS_SELECTION | VIEW_ACCEPTS_OUTLIERS | VIEW_ACCEPTS_LAST | VIEW_ACCEPTS_SORTING,
    TRACE_ACCEPTS = VIEW_ACCEPTS_SELECTION
};

typedef struct {
    const char *name;
    const char *description;
    view_writer_t *fill;
    unsigned accepts;   /* VIEW_ACCEPTS_ flags */
    unsigned groupings; /* bit 1 << g for each grouping_t g that it accepts; 0 if it has no --by */
} view_t;

/* Ends with an entry whose name is nullptr. */
extern const view_t views[];

view_writer_t view_summary, view_log, view_info, view_threads, view_tree, view_callers,
    view_requests, view_stages, view_tail, view_slowest, view_stalls, view_inflight, view_counters,
    view_ranks;

view_writer_t view_history;

/* view_requests() with GROUP_BY_REQUEST, or view_stages() if `lists_stages`. */
void view_request_list(const analysis_t *analysis, bool lists_stages, table_t *table);

view_writer_t view_imbalance, view_messages;
view_writer_t view_changepoints;

/* The overview's few lines of view_changepoints(). Writes nothing if nothing changed. */
void view_largest_changes(const analysis_t *analysis, table_t *table);

/* The header, the summary and each thread's last records. Only in the text format. */
view_writer_t view_overview;

/* The log around the slowest call or request that matches `name`. Fails if there is none. */
bool view_trace(analysis_t *analysis, const char *name, table_t *table, GError **error);

/* Compares the run with `base`. Returns the result of diff_compute(), which the caller frees. */
GArray *view_diff(const analysis_t *analysis, const analysis_t *base, const diff_limits_t *limits,
                  table_t *table);

/* A sentence on the longest stall of each of a few names. */
void view_write_stall_digest(const analysis_t *analysis, table_t *table);

/* The sentences of `explanation`, and in the text format its native stack. */
void view_write_explanation(table_t *table, const explanation_t *explanation);

void view_write_notes(table_t *table, const notes_t *notes);

#endif
