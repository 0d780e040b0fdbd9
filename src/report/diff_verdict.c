/* Formats the verdicts of a comparison of two runs. */
#include "report/diff_verdict.h"

#include "text/display_names.h"
#include "text/number_format.h"

const char *const diff_metric_names[] = {"avg", "p50", "p90", "p99", "p999", nullptr};

const char *get_verdict_name(diff_verdict_t verdict)
{
    static const char *const names[] = {"slower",   "inconclusive", "faster", "new",
                                        "vanished", "same",         "too_few"};

    return names[verdict];
}

const char *explain_empty_comparison(const GArray *rows)
{
    static_assert(DIFF_MIN_SAMPLES == 20);
    if (diff_count_rows(rows, DIFF_TOO_FEW) > 0) {
        return "no name has 20 timed calls, and a metric with a limit, in both runs (the log of "
               "the fast clock does not count)";
    }
    if (rows->len == 0) {
        return "neither run has a selected scope or request";
    }
    if (diff_count_rows(rows, DIFF_VANISHED) == rows->len) {
        return "the new run has no selected scope or request";
    }
    return diff_count_rows(rows, DIFF_NEW) == rows->len
               ? "the base has no selected scope or request"
               : "the runs have no name in common";
}

/* Returns "10%" if all limits are equal, else "the limits". The caller frees it. */
static char *format_limits(const diff_limits_t *limits)
{
    for (diff_metric_t metric = 1; metric < METRIC_COUNT; metric++) {
        if (limits->by_metric[metric] != limits->by_metric[0]) {
            return g_strdup("the limits");
        }
    }
    return g_strdup_printf("%g%%", limits->by_metric[0] * 100);
}

/* Appends the name of `first` and its rise. `count` rows have its verdict. */
static void append_rise(GString *text, const diff_row_t *first, size_t count)
{
    const char *name = site_get_name(first->site);

    g_string_append_printf(text, "\"%s\"", name);
    if (count > 1) {
        g_string_append_printf(text, " and %s more. In \"%s\",", COUNT_TEXT(count - 1), name);
    } else {
        g_string_append(text, ". Its");
    }
    g_string_append_printf(text, " %s rose from %s to %s",
                           first->metric == METRIC_P999 ? "p99.9"
                                                        : diff_metric_names[first->metric],
                           DURATION_TEXT(timing_get_metric(&first->base, first->metric)),
                           DURATION_TEXT(timing_get_metric(&first->now, first->metric)));
}

char *format_diff_verdict(const GArray *rows, const diff_limits_t *limits)
{
    size_t slower_count = diff_count_rows(rows, DIFF_SLOWER);
    size_t inconclusive_count = diff_count_rows(rows, DIFF_INCONCLUSIVE);
    size_t too_few_count = diff_count_rows(rows, DIFF_TOO_FEW);
    g_autofree char *limit = format_limits(limits);
    GString *text = g_string_new(nullptr);

    if (diff_count_compared_rows(rows) == 0) {
        g_string_printf(text, "Nothing was compared: %s.", explain_empty_comparison(rows));
        return g_string_free(text, false);
    }
    if (slower_count > 0) {
        g_string_printf(text, "Slower by more than %s: ", limit);
        append_rise(text, &g_array_index(rows, diff_row_t, 0), slower_count);
        g_string_append(text, inconclusive_count > 0 ? ". " : ".");
    }
    if (inconclusive_count > 0) {
        g_string_append(text, "A rise is inconclusive for ");
        append_rise(text, &g_array_index(rows, diff_row_t, slower_count), inconclusive_count);
        g_string_append(text, ", which noise between runs could explain.");
    } else if (slower_count == 0) {
        g_string_printf(text, "Nothing%s is slower by more than %s.",
                        too_few_count > 0 ? " that was compared" : "", limit);
    }
    if (too_few_count > 0) {
        g_string_append_printf(text, " %s name%s too few timed calls to compare.",
                               COUNT_TEXT(too_few_count), too_few_count == 1 ? " has" : "s have");
    }
    return g_string_free(text, false);
}
