/* The table of views, and the output that ends each one. */
#include "report/views/views.h"

#include "report/notes.h"
#include "report/views/cells.h"

#define BY(grouping) (1U << GROUP_BY_##grouping)

/* What a view accepts if its rows aggregate calls. */
constexpr unsigned AGGREGATE = VIEW_ACCEPTS_SELECTION | VIEW_ACCEPTS_SORTING;
constexpr unsigned REQUEST_GROUPINGS = BY(SITE) | BY(NAME) | BY(SIZE);

const view_t views[] = {
    {"summary", "count, total and percentiles of each call site", view_summary, AGGREGATE,
     BY(SITE) | BY(NAME) | BY(THREAD) | BY(PROCESS)},
    {"log", "the call trace of each thread", view_log,
     VIEW_ACCEPTS_SELECTION | VIEW_ACCEPTS_OUTLIERS | VIEW_ACCEPTS_LAST},
    {"tree", "the call tree, from the top down", view_tree, AGGREGATE},
    {"callers", "each name, and where it was called from", view_callers, AGGREGATE},
    {"requests", "lifetimes of the requests from each site", view_requests, AGGREGATE,
     REQUEST_GROUPINGS | BY(REQUEST)},
    {"stages", "percentiles of each stage of those requests", view_stages, AGGREGATE,
     REQUEST_GROUPINGS | BY(REQUEST)},
    {"tail", "the stage that makes the slowest 1% of requests slow", view_tail, AGGREGATE,
     REQUEST_GROUPINGS},
    {"slowest", "the slowest calls and requests of each name", view_slowest, AGGREGATE},
    {"history", "count, total and percentiles of each name over time", view_history,
     VIEW_ACCEPTS_RANGE | VIEW_ACCEPTS_NAMES | VIEW_ACCEPTS_SORTING | VIEW_ACCEPTS_INTERVAL},
    {"changepoints", "when the latency or rate of a name changed", view_changepoints,
     VIEW_ACCEPTS_RANGE | VIEW_ACCEPTS_NAMES | VIEW_ACCEPTS_SORTING},
    {"stalls", "unusually long calls, with their causes", view_stalls, AGGREGATE},
    {"inflight", "open scopes and unfreed requests, with their age", view_inflight, AGGREGATE},
    {"counters", "range and last value of each counter", view_counters, AGGREGATE},
    {"ranks", "each scope's spread over the processes, and the straggler", view_ranks, AGGREGATE},
    {"messages", "count, bytes and waiting for each pair of ranks", view_messages,
     VIEW_ACCEPTS_RANGE | VIEW_ACCEPTS_SORTING},
    {"imbalance", "each OpenMP region's spread over its threads, and a verdict", view_imbalance,
     AGGREGATE},
    {"info", "the processes: settings, how they ended, what they lost", view_info,
     VIEW_ACCEPTS_SORTING},
    {"threads", "the threads and tracks, with their numbers for -T", view_threads,
     VIEW_ACCEPTS_THREADS | VIEW_ACCEPTS_SORTING},
    {},
};

void view_write_notes(table_t *table, const notes_t *notes)
{
    for (guint i = 0; i < notes->len; i++) {
        table_write_message(table, MESSAGE_NOTE, "%s", (const char *)notes->pdata[i]);
    }
}

/* True if a time range is selected, and no selected process has a log. */
static bool lacks_log_for_range(const analysis_t *analysis)
{
    for (size_t i = 0; i < analysis->process_count; i++) {
        if (analysis->processes[i].process->mode & UCSPROF_MODE_LOG) {
            return false;
        }
    }
    return analysis_has_range(analysis);
}

/* A mistyped filter may have switched everything off. */
static void add_filter_note(notes_t *notes, const analysis_t *analysis)
{
    const char *filter = analysis->processes[0].process->filter;

    if (filter[0] != '\0') {
        notes_add(notes, "Only what the filter \"%s\" lets through was recorded.", filter);
    }
}

void view_conclude(const analysis_t *analysis, table_t *table, notes_t *notes, size_t row_count,
                   const char *empty_message)
{
    if (row_count == 0 && table->writer->human_readable && !lacks_log_for_range(analysis)) {
        table_write_message(table, MESSAGE_PLAIN, "%s%s%s.", empty_message,
                            analysis->selection.names != nullptr ? " under the selected names" : "",
                            analysis_has_range(analysis) ? " in that time" : "");
        add_filter_note(notes, analysis);
    }
    notes_add_run(notes, analysis);
    view_write_notes(table, notes);
}
