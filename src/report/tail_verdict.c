/* Formats the verdict on what makes the slowest requests slow. */
#include "report/tail_verdict.h"

#include "analysis/tail.h"
#include "text/display_names.h"
#include "text/number_format.h"

static void append_subject(GString *text, const request_row_t *row)
{
    g_autofree char *location = site_format_location(row->site);

    g_string_append_printf(text, "The slowest 1%% of \"%s\" requests", row->site->name);
    if (row->shares_name && location[0] != '\0') {
        g_string_append_printf(text, " from %s", location);
    }
}

static void append_comparison(GString *text, const request_row_t *row)
{
    const char *about = row->stats.variance > 0 ? "about " : "";

    g_string_append_printf(text,
                           " (%s%s of %s%s) take %s%s against %s at the median, and %s of the "
                           "difference is in the stage that ends at \"%s\".",
                           about, COUNT_TEXT(row->tail_count), COUNT_TEXT(row->stats.count),
                           row->stats.is_partial ? " logged" : "", about, DURATION_TEXT(row->tail),
                           DURATION_TEXT(row->median), PERCENT_TEXT(row->leader->share),
                           row->leader->site->name);
}

static void append_undecided(GString *text, const request_row_t *row)
{
    g_string_append(text, " The cause is undecided: too few slow requests were timed to rule out ");
    if (row->runner_up != nullptr && row->runner_up->share >= 0.01) {
        g_string_append_printf(text, "\"%s\", which has %s.", row->runner_up->site->name,
                               PERCENT_TEXT(row->runner_up->share));
    } else {
        g_string_append(text, "chance.");
    }
}

static void append_outliers(GString *text, const request_row_t *row)
{
    if (row->outlier_count == 1) {
        g_string_append(text, " One outlier is left out: it");
    } else {
        g_string_append_printf(text, " %s outliers are left out: the slowest",
                               COUNT_TEXT(row->outlier_count));
    }
    g_string_append_printf(text, " took %s", DURATION_TEXT(row->stats.histogram.max));
    if (row->outlier_stage != nullptr) {
        g_string_append_printf(text, ", of which %s in \"%s\"",
                               DURATION_TEXT(row->outlier_stage->outlier),
                               row->outlier_stage->site->name);
    }
    g_string_append_c(text, '.');
}

char *format_tail_verdict(const request_row_t *row)
{
    GString *text = g_string_new(nullptr);

    append_subject(text, row);
    if (row->verdict == TAIL_NOT_SLOWER) {
        g_string_append_printf(text, " are no slower than the median, to within %.0f%%.",
                               100 * TAIL_MIN_SLOWDOWN);
    } else {
        append_comparison(text, row);
    }
    if (row->verdict == TAIL_UNDECIDED) {
        append_undecided(text, row);
    }
    if (row->outlier_count > 0) {
        append_outliers(text, row);
    }
    return g_string_free(text, false);
}
