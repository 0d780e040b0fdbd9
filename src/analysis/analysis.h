/* The input of every view and export: a profile, and the part of it that the user selected.
 * Results are computed from it by pure functions, and hold data only; src/report formats them. */
#ifndef UCSPROF_ANALYSIS_ANALYSIS_H
#define UCSPROF_ANALYSIS_ANALYSIS_H

#include "analysis/estimate.h"
#include "analysis/sites.h"
#include "model/profile.h"
#include "model/replay.h"

/* All zero selects everything. Each list ends with nullptr, and an item may hold several values
 * separated by commas. Patterns support `*` and `?`, and ignore case. */
typedef struct {
    uint64_t from;  /* a call or request is selected if it ends at or after `from` */
    uint64_t to;    /* and at or before `to`; 0 for no limit */
    char **names;   /* patterns for a site's name or domain */
    char **threads; /* `all`, 1-based numbers within a process, or patterns for a name or group */
    char **tids;    /* numbers, or ranges such as 2-5; so are `pids` and `ranks` */
    char **pids;
    char **ranks;
    char **hosts;  /* patterns */
    bool outliers; /* traces include the pinned blocks around outliers */
} selection_t;

typedef struct {
    process_t *process;
    thread_context_t **contexts; /* the selected ones */
    size_t context_count;
} selected_process_t;

/* The selected time range, widened to whole intervals of the history. See history_range.h. */
typedef struct {
    bool is_used;
    uint64_t from;
    uint64_t to; /* exclusive; UINT64_MAX for no limit */
} history_range_t;

typedef struct {
    profile_t *profile;
    selection_t selection; /* borrows the caller's lists */
    selected_process_t *processes;
    size_t process_count;
    thread_context_t **contexts; /* the selected ones, grouped by process */
    size_t context_count;
    bool *is_context_selected; /* by context->index */
    bool *is_site_selected;    /* by site->index */
    history_range_t history_range;

    profile_progress_t *progress; /* with progress_data, may be set by the caller */
    void *progress_data;
} analysis_t;

#define ANALYSIS_ERROR g_quark_from_static_string("analysis")

/* `selection` may be nullptr. Fails if it is malformed, or matches no process or thread. */
analysis_t *analysis_new(profile_t *profile, const selection_t *selection, GError **error);

/* What a subset keeps of its parent. A field that is 0 or nullptr keeps everything. */
typedef struct {
    thread_context_t *const *contexts; /* in the order of profile->contexts */
    size_t context_count;
    uint64_t from;
    uint64_t to;
    const bool *is_site_selected; /* by site->index */
    bool excludes_history;        /* a time range uses only the log; `from` and `to` imply this */
} subset_t;

/* Returns the intersection of `parent` and `subset`, which has the same processes unless
 * subset->contexts is given, and then perhaps none. It parses no selection, so it is cheap enough
 * to call for each thread. Free it with analysis_free(). */
analysis_t *analysis_create_subset(const analysis_t *parent, const subset_t *subset);

void analysis_free(analysis_t *analysis);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(analysis_t, analysis_free)

static inline bool analysis_has_range(const analysis_t *analysis)
{
    return analysis->selection.from != 0 || analysis->selection.to != 0;
}

/* `context` is nullptr for a thread that has none, which only the absence of a thread option
 * selects. */
static inline bool analysis_selects_thread(const analysis_t *analysis,
                                           const thread_context_t *context)
{
    return context != nullptr
               ? analysis->is_context_selected[context->index]
               : analysis->selection.threads == nullptr && analysis->selection.tids == nullptr;
}

/* The selected time range and outliers, for replays that show a trace. */
replay_options_t analysis_get_replay_options(const analysis_t *analysis);

/* True if the process's per-site statistics come from its whole-run totals, not from its log. */
bool analysis_uses_totals(const analysis_t *analysis, const process_t *process);

/* The same for call paths, requests and slowest calls, which UCX's totals lack. */
bool analysis_uses_details(const analysis_t *analysis, const process_t *process);

/* The same for mismatches, which the runtime counts by site in every mode. */
bool analysis_uses_stored_mismatches(const analysis_t *analysis, const process_t *process);

/* Calls the progress hook with the index of `selected`, an element of analysis->processes. */
void analysis_report_progress(const analysis_t *analysis, const selected_process_t *selected);

/* The 1-based number of `context` within its process, as selection_t.threads takes it. */
static inline size_t context_get_number(const thread_context_t *context)
{
    return context->index - context->process->contexts[0]->index + 1;
}

#endif
