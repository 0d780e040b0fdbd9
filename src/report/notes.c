/* The notes on what a profile lacks. Each names one process and counts the others like it, so that
 * ten thousand ranks give no more lines than one. */
#include "report/notes.h"

#include "analysis/stale_scopes.h"
#include "text/display_names.h"
#include "text/number_format.h"
#include "text/wall_time.h"

notes_t *notes_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

void notes_add(notes_t *notes, const char *format, ...)
{
    g_autofree char *note = nullptr;
    va_list arguments;

    va_start(arguments, format);
    note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(notes, note, g_str_equal, nullptr)) {
        g_ptr_array_add(notes, g_steal_pointer(&note));
    }
}

/* Adds "The process", "Rank 3" or "Rank 3 and 7 more", followed by `predicate`. Adds nothing if
 * `group` is empty. */
static void add_group_note(notes_t *notes, const process_group_t *group, const char *predicate)
{
    g_autofree char *title = group->count > 0 ? process_format_title(group->first) : nullptr;

    if (title == nullptr) {
        return;
    }
    title[0] = g_ascii_toupper(title[0]);
    if (group->count == group->first->profile->process_count) {
        notes_add(notes, "%s process %s", group->count == 1 ? "The" : "Every", predicate);
    } else if (group->count == 1) {
        notes_add(notes, "%s %s", title, predicate);
    } else {
        notes_add(notes, "%s and %s more %s", title, COUNT_TEXT(group->count - 1), predicate);
    }
}

/* An adapter reports what it could not record correctly by a sample with one of these names. */
static void add_adapter_notes(notes_t *notes, const profile_t *profile)
{
    static const struct {
        const char *name;
        const char *note;
    } reports[] = {
        {"(ITT metadata discarded)",
         "Some ITT metadata is missing: its id named no open task, or too many items waited."},
        {"(MPI receive reordered)",
         "Under the fast clock, receives with a wildcard were completed out of order: a message "
         "may be matched to a neighboring receive, so arrows and late-sender times may be wrong."},
    };

    for (size_t i = 0; i < profile->site_count; i++) {
        const site_t *site = profile->sites[i];

        for (size_t k = 0; site->kind == UCS_PROFILE_TYPE_SAMPLE && k < G_N_ELEMENTS(reports);
             k++) {
            if (g_str_equal(site->name, reports[k].name)) {
                notes_add(notes, "%s", reports[k].note);
            }
        }
    }
}

void notes_add_run(notes_t *notes, const analysis_t *analysis)
{
    process_group_t died = {};
    process_group_t stale = {};
    process_group_t running = {};
    process_group_t coarse = {};
    process_group_t sampled = {};
    process_group_t died_incomplete = {};
    process_group_t truncated = {};
    process_group_t restarted = {};
    uint64_t dropped = 0;
    uint64_t lost = 0;
    uint64_t tick_delay = 0;

    for (size_t i = 0; i < analysis->process_count; i++) {
        const process_t *process = analysis->processes[i].process;

        if (process->may_be_stale) {
            process_group_add(&stale, process);
        } else if (process->ended == UCSPROF_ENDED_DIED) {
            process_group_add(process->damaged || process->dropped > 0 || process->has_restarted
                                  ? &died_incomplete
                                  : &died,
                              process);
        } else if (process->ended == UCSPROF_ENDED_RUNNING) {
            process_group_add(&running, process);
        }
        if (process->has_restarted) {
            process_group_add(&restarted, process);
        }
        if (process->is_truncated) {
            process_group_add(&truncated, process);
        }
        if (process->clock == UCSPROF_CLOCK_FAST || process->is_sampled) {
            process_group_add(process->is_sampled ? &sampled : &coarse, process);
        }
        dropped += process->dropped;
        lost += process->lost;
        tick_delay = MAX(tick_delay, process->tick_delay);
    }
    add_group_note(notes, &died, "died without a normal exit; every finished record is here.");
    add_group_note(notes, &died_incomplete, "died without a normal exit.");
    add_group_note(notes, &stale,
                   "left no sign of an end, as when a live file is copied during the run or its "
                   "host goes down: the latest records may be missing, and totals may disagree.");
    add_group_note(notes, &truncated,
                   "left a truncated file: results lack whatever was in the missing part.");
    add_group_note(notes, &restarted,
                   "lost a live file, which was truncated or could not be written, and started "
                   "recording again: results lack the records that were in it.");
    add_group_note(notes, &running, "had not ended when this was read.");
    add_group_note(notes, &coarse,
                   "used the fast clock: counts are exact, times marked ~ are estimates, "
                   "and scopes in the log are timed in steps of about 1 ms.");
    add_group_note(notes, &sampled,
                   "used the fast clock, which times a sample of the calls: values marked ~ are "
                   "estimates, and +/- is one standard error.");
    if (tick_delay > 0) {
        notes_add(notes,
                  "The fast clock's ticker was late: a scope or span of up to %s may be missing "
                  "from the slowest calls, and from its total.",
                  DURATION_TEXT(tick_delay));
    }
    add_adapter_notes(notes, analysis->profile);
    if (dropped > 0) {
        notes_add(notes, "%s record%s could not be stored and %s missing from the results.",
                  COUNT_TEXT(dropped), get_plural_suffix(dropped), dropped == 1 ? "is" : "are");
    }
    if (lost > 0) {
        notes_add(notes, "%s log record%s lost to damage in the file.", COUNT_TEXT(lost),
                  lost == 1 ? " is" : "s are");
    }
    if (analysis->profile->clock_correction > 0) {
        notes_add(notes,
                  "The clocks of the hosts were corrected by up to %s, so that no message arrives "
                  "before it was sent.",
                  DURATION_TEXT(analysis->profile->clock_correction));
    } else if (analysis->profile->by_real_time) {
        notes_add(notes, "The processes ran on different hosts or boots, so their times are "
                         "aligned by real time, and are only as close as those clocks.");
    }
}

void notes_add_time_of_death(notes_t *notes, const analysis_t *analysis)
{
    uint64_t unrecorded_time = 0;
    size_t count = 0;

    for (size_t i = 0; i < analysis->process_count; i++) {
        const process_t *process = analysis->processes[i].process;

        count += process->unrecorded_time > 0;
        unrecorded_time = MAX(unrecorded_time, process->unrecorded_time);
    }
    if (count > 0) {
        notes_add(notes,
                  "The time of death is the live file's modification time, which the kernel sets "
                  "and a later `touch -m` would move. It is %s%s after the last record.",
                  count > 1 ? "up to " : "", DURATION_TEXT(unrecorded_time));
    }
}

void notes_add_overwritten(notes_t *notes, const analysis_t *analysis)
{
    uint64_t overwritten = 0;
    uint64_t records = 0;

    for (size_t i = 0; i < analysis->context_count; i++) {
        overwritten += analysis->contexts[i]->overwritten;
        records += analysis->contexts[i]->records;
    }
    if (overwritten > 0) {
        notes_add(notes,
                  "The ring has wrapped: the oldest %s of %s records were overwritten. A "
                  "larger PROFILE_LOG_SIZE, or PROFILE_MODE=stream, keeps more.",
                  COUNT_TEXT(overwritten), COUNT_TEXT(records));
    }
}

static void add_log_range(notes_t *notes, const analysis_t *analysis, const coverage_t *coverage)
{
    const selection_t *selection = &analysis->selection;
    uint64_t start = MAX(coverage->log_start, selection->from);
    uint64_t end = MIN(coverage->log_end, selection->to ?: UINT64_MAX);

    if (start > end) {
        notes_add(notes, "The time range lies outside the log, which covers %s to %s.",
                  TIMESTAMP_TEXT(coverage->log_start), TIMESTAMP_TEXT(coverage->log_end));
        return;
    }
    notes_add(notes, "Computed from the log, and covers the %s from %s to %s of a run of %s.",
              DURATION_TEXT(end - start), TIMESTAMP_TEXT(start), TIMESTAMP_TEXT(end),
              DURATION_TEXT(analysis->profile->end));
    if (coverage->complete_from_time > start) {
        notes_add(notes,
                  coverage->has_gaps ? "The log has gaps, and is complete only from %s."
                                     : "Some threads' logs start later, the last at %s.",
                  TIMESTAMP_TEXT(coverage->complete_from_time));
    }
    if (coverage->complete_from_time > selection->from) {
        notes_add_overwritten(notes, analysis);
    }
}

static void add_history_range(notes_t *notes, const analysis_t *analysis)
{
    const profile_t *profile = analysis->profile;
    const selection_t *selection = &analysis->selection;
    uint64_t start = MIN(analysis->history_range.from, profile->end);
    uint64_t end = MIN(analysis->history_range.to, profile->end);
    bool is_widened = analysis->history_range.from < selection->from ||
                      (selection->to != 0 && analysis->history_range.to > selection->to);
    g_autofree char *range = profile_format_wall_range(profile, start, end);

    notes_add(notes, "Computed from the history, and covers the %s from %s%s.",
              DURATION_TEXT(end - start), range,
              is_widened ? ": the range was widened to whole intervals" : "");
}

void notes_add_sampled_logs(notes_t *notes, const analysis_t *, const coverage_t *coverage)
{
    static const char *const predicates[] = {
        [SAMPLING_OMITS_CALLS] =
            "logged only the sampled calls and requests of hot sites. The others "
            "are missing here, so any count or total is a lower bound.",
        [SAMPLING_OMITS_SLOW_CALLS] =
            "timed only the sampled calls and requests of hot sites. A slower request, frame or "
            "poll, "
            "or a slower scope or span of under 5 ms, may be missing here.",
        [SAMPLING_OMITS_SLOW_REQUESTS] =
            "timed only the sampled requests of hot sites. A rare stall of another one is missing "
            "here, and from the errors.",
        [SAMPLING_OMITS_INFLIGHT] =
            "followed only the sampled requests and spans of hot sites. All "
            "open scopes are listed, but unsampled requests and spans are missing.",
    };

    add_group_note(notes, &coverage->sampled, predicates[coverage->sampling_effect]);
}

void notes_add_coverage(notes_t *notes, const analysis_t *analysis, const coverage_t *coverage)
{
    if (coverage->uses_history) {
        add_history_range(notes, analysis);
    }
    if (coverage->has_records) {
        add_log_range(notes, analysis, coverage);
    }
    if (coverage->omits_history && (coverage->without_log.count > 0 ||
                                    coverage->complete_from_time > analysis->selection.from)) {
        notes_add(notes, "The history covers that time, but only for all threads together: omit "
                         "-T, --tid and --by=thread to use it.");
    }
    add_group_note(notes, &coverage->without_log,
                   "recorded only totals, and this needs a log: add `log` to the mode.");
    notes_add_sampled_logs(notes, analysis, coverage);
    if (coverage->lacks_requests) {
        notes_add(notes, "Requests that may have lost a record to a wrapped ring are left out.%s",
                  analysis_has_range(analysis) ? "" : " PROFILE_MODE=accum has them all.");
    }
}

void notes_add_tree(notes_t *notes, const analysis_t *analysis, const tree_t *tree)
{
    const site_t *stale_site = stale_scopes_find_site(analysis);

    notes_add_coverage(notes, analysis, &tree->coverage);
    if (stale_site != nullptr) {
        g_autofree char *description = site_format_description(stale_site);

        notes_add(notes,
                  "A call of %s has not ended. If longjmp left it while the fast clock was not "
                  "timing it, later calls may be shown inside it.",
                  description);
    }
    if (tree->is_truncated) {
        notes_add(notes, "Calls deeper than %d, or past %s paths, are gathered as (other).",
                  TREE_DEPTH_MAX - 1, COUNT_TEXT(TREE_NODES_MAX));
    }
}
