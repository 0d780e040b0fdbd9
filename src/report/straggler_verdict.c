/* Formats the verdict on which process holds up a job. */
#include "report/straggler_verdict.h"

#include "text/display_names.h"
#include "text/number_format.h"

#define UNDECIDED "Undecided, so no straggler is named: "

/* Returns `"compute" is 308 ms, against a median of 1.24 ms`, which the caller frees. */
static char *format_excess(const ranks_t *ranks)
{
    return g_strdup_printf("\"%s\" is %s%s, against a median of %s", site_get_name(ranks->site),
                           ranks->is_estimate ? "about " : "", DURATION_TEXT(ranks->verdict.work),
                           DURATION_TEXT(ranks->verdict.median_work));
}

/* Returns what the messages show, which the caller frees. */
static char *format_delay(const delay_verdict_t *delay)
{
    return g_strdup_printf(
        "other ranks waited up to %s of %s for it, most in \"%s\", and it waited %s",
        DURATION_TEXT(delay->caused_wait), DURATION_TEXT(delay->period), site_get_name(delay->site),
        DURATION_TEXT(delay->own_wait));
}

static char *format_straggler(const ranks_t *ranks, const char *title, const char *excess,
                              const char *delay)
{
    uint32_t peer_count = ranks->verdict.peer_count;
    GString *text = g_string_new(nullptr);

    g_string_printf(text, "The straggler is %s on %s: ", title, ranks->process->host);
    if (excess != nullptr) {
        g_string_append_printf(text, "its self time in %s%s", excess, delay != nullptr ? "; " : "");
    }
    g_string_append_printf(text, "%s.", delay ?: "");
    if (peer_count > 0) {
        g_string_append_printf(text, " %s other process%s nearly as slow there.",
                               COUNT_TEXT(peer_count), peer_count == 1 ? " is" : "es are");
    }
    return g_string_free(text, false);
}

char *format_straggler_verdict(const ranks_t *ranks)
{
    g_autofree char *title = ranks->process ? process_format_title(ranks->process) : nullptr;
    g_autofree char *excess = ranks->site != nullptr ? format_excess(ranks) : nullptr;
    g_autofree char *delay = ranks->delay.site != nullptr ? format_delay(&ranks->delay) : nullptr;

    switch (ranks->verdict.outcome) {
    case STRAGGLER_FOUND:
        g_assert(ranks->process != nullptr);
        return format_straggler(ranks, title, excess, delay);
    case STRAGGLER_NONE:
        return g_strdup("There is no straggler: no process does much more work than the median.");
    case STRAGGLER_MAY_BE_WAITING:
        return g_strdup_printf(UNDECIDED "the self time of %s in %s, but that may be waiting as "
                                         "well as work. Put each blocking call in a scope with "
                                         "\"wait\" in its name.",
                               title, excess);
    case STRAGGLER_WITHIN_NOISE:
        if (delay != nullptr) {
            return g_strdup_printf(UNDECIDED
                                   "%s was late, but in too few calls to rule out chance: %s.",
                                   title, delay);
        }
        return g_strdup_printf(UNDECIDED "the self time of %s in %s, but the variation among its "
                                         "calls can explain that.",
                               title, excess);
    case STRAGGLER_OUTSIDE_SCOPES:
        return g_strdup_printf(UNDECIDED "%s waits least, but has no extra work in any scope. It "
                                         "may have started late, or be slow outside the scopes.",
                               title);
    case STRAGGLER_SINGLE_PROCESS:
        return g_strdup("There is only one process: give the files of all ranks, or their "
                        "directory.");
    case STRAGGLER_SEVERAL_JOBS:
        return g_strdup(UNDECIDED "the processes belong to several jobs.");
    case STRAGGLER_DAMAGED_INPUT:
        return g_strdup(UNDECIDED "the profile of a process is incomplete.");
    case STRAGGLER_INCOMPLETE_LOGS:
        return g_strdup(UNDECIDED "the logs lack part of the time range. Record with "
                                  "PROFILE_MODE=accum, or select a range that every log covers.");
    }
    g_assert_not_reached();
}
