/* Formats the notes of a summary. */
#include "report/summary_notes.h"

#include "text/display_names.h"
#include "text/number_format.h"

constexpr int MAX_NAMED_MISMATCHES = 10;

/* Overhead gets advice only if it is above this fraction of the time in scopes, or of the run. */
constexpr double NOTABLE_SHARE = 0.05;

static const char *get_mismatch_cause(const site_t *site)
{
    switch (site->kind) {
    case UCS_PROFILE_TYPE_SCOPE_BEGIN:
        return "begun and never ended";
    case UCS_PROFILE_TYPE_REQUEST_NEW:
        return "a leak: not freed before its address was used again, or before it was evicted";
    case UCS_PROFILE_TYPE_REQUEST_EVENT:
    case UCS_PROFILE_TYPE_REQUEST_FREE:
        return "no request had that address";
    default:
        return "left without its end, or ended without a begin";
    }
}

void notes_add_mismatches(notes_t *notes, const summary_t *summary)
{
    for (guint i = 0; i < MIN(summary->mismatches->len, MAX_NAMED_MISMATCHES); i++) {
        const site_count_t *mismatch = &g_array_index(summary->mismatches, site_count_t, i);
        g_autofree char *description = site_format_description(mismatch->site);

        notes_add(notes, "Mismatched %s time%s: %s (%s).", COUNT_TEXT(mismatch->count),
                  get_plural_suffix(mismatch->count), description,
                  get_mismatch_cause(mismatch->site));
    }
    if (summary->mismatches->len > MAX_NAMED_MISMATCHES) {
        notes_add(notes, "%s more mismatched: --view=info --format=csv names them all.",
                  COUNT_TEXT(summary->mismatches->len - MAX_NAMED_MISMATCHES));
    }
}

void notes_add_leaked_requests(notes_t *notes, const analysis_t *analysis)
{
    g_autoptr(GArray) mismatches =
        summary_find_mismatches(analysis, analysis->contexts, analysis->context_count);
    int named_count = 0;

    for (guint i = 0; i < mismatches->len && named_count < MAX_NAMED_MISMATCHES; i++) {
        const site_count_t *leak = &g_array_index(mismatches, site_count_t, i);

        if (leak->site->kind == UCS_PROFILE_TYPE_REQUEST_NEW &&
            analysis->is_site_selected[leak->site->index]) {
            g_autofree char *description = site_format_description(leak->site);

            notes_add(notes,
                      "Not included: %s leaked request%s of %s, replaced at the same address or "
                      "evicted without a FREE.",
                      COUNT_TEXT(leak->count), get_plural_suffix(leak->count), description);
            named_count++;
        }
    }
}

static bool all_use_fast_clock(const analysis_t *analysis)
{
    for (size_t i = 0; i < analysis->process_count; i++) {
        const process_t *process = analysis->processes[i].process;

        if (process->clock != UCSPROF_CLOCK_FAST && !process->is_sampled) {
            return false;
        }
    }
    return true;
}

static void add_advice(notes_t *notes, const analysis_t *analysis, site_count_t hottest)
{
    bool is_scope = site_is_scope(hottest.site);

    notes_add(notes, "%s off the hottest %s with PROFILE_FILTER, first \"%s\" (%s %s%s).",
              all_use_fast_clock(analysis) ? "Switch" : "Use PROFILE_CLOCK=fast, or switch",
              is_scope ? "scopes" : "sites", site_get_name(hottest.site), COUNT_TEXT(hottest.count),
              is_scope ? "call" : "record", get_plural_suffix(hottest.count));
}

/* Adds the cost and its share of the time in scopes. If records other than scopes cost more than
 * that time, they lie outside scopes, and the base is the threads' time. Returns the share. */
static double add_cost_note(notes_t *notes, const summary_t *summary, double cost)
{
    bool uses_thread_time = summary->cost.records > (double)summary->scope_time;
    double base = uses_thread_time ? summary->cost.thread_time : (double)summary->scope_time;
    double share = cost / fmax(base, 1);
    /* Part of an outermost scope's cost lies outside it, so the share may be above 1. */
    g_autofree char *share_text =
        share > 1 ? g_strdup(uses_thread_time ? "nearly all of" : "more than")
                  : g_strconcat(share < 0.001 ? "under 0.1%" : PERCENT_TEXT(share), " of", nullptr);

    notes_add(notes, "The profiler's own cost is about %s, or %s %s.",
              DURATION_TEXT((uint64_t)fmin(cost, 0x1p63)), share_text,
              uses_thread_time ? "the threads' run time" : "the time in scopes");
    return share;
}

static void add_overhead_notes(notes_t *notes, const analysis_t *analysis, const summary_t *summary)
{
    double cost = summary->cost.scopes + summary->cost.records;
    bool is_distorted =
        summary->distorted_site != nullptr &&
        (double)summary->distorted_overhead > NOTABLE_SHARE * (double)summary->scope_time;
    double share;

    /* The counts of a sampled log say nothing about the cost. */
    if (cost < 1 || summary->coverage.sampled.count > 0) {
        return;
    }
    share = add_cost_note(notes, summary, cost);
    if (is_distorted) {
        notes_add(
            notes, "It distorts \"%s\", of which %s is the timing of inner %s.",
            summary->distorted_site->name,
            PERCENT_TEXT(fmin(
                (double)summary->distorted_overhead / (double)MAX(summary->distorted_total, 1), 1)),
            summary->cost.records > summary->cost.scopes ? "records" : "scopes");
    }
    /* With no scope around them, a few short calls are no reason to change anything. */
    if (summary->hottest.site != nullptr &&
        (is_distorted ||
         (share > DISTORTING_SHARE && cost > NOTABLE_SHARE * (double)analysis->profile->end))) {
        add_advice(notes, analysis, summary->hottest);
    }
}

void notes_add_summary(notes_t *notes, const analysis_t *analysis, const summary_t *summary)
{
    notes_add_coverage(notes, analysis, &summary->coverage);
    if (summary->coverage.uses_history &&
        (profile_has_requests(analysis->profile) ||
         profile_has_kind(analysis->profile, UCS_PROFILE_TYPE_SAMPLE) ||
         profile_has_kind(analysis->profile, UCS_PROFILE_TYPE_MARKER))) {
        notes_add(notes, "The history does not count samples, markers or single request records.");
    }
    notes_add_mismatches(notes, summary);
    add_overhead_notes(notes, analysis, summary);
}
