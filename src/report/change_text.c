/* Formats changepoints. Values have two significant digits, since levels are no more precise. */
#include "report/change_text.h"

#include "text/number_format.h"
#include "text/wall_time.h"

const char *const change_metric_names[] = {"p50", "p99", "rate"};

static void append_two_digits(GString *text, double value)
{
    /* The factor makes 9.96 count as the 10 that it is rounded to. */
    int decimals = value > 0 ? 1 - (int)floor(log10(value * 1.005)) : 0;
    double last_digit = pow(10, -decimals);

    if (decimals > 0) {
        g_string_append_printf(text, "%.*f", decimals, value);
    } else {
        g_string_append(text, COUNT_TEXT((uint64_t)(round(value / last_digit) * last_digit)));
    }
}

/* Returns the power of 1,000 of the unit for `ns`. */
static int choose_unit(double ns)
{
    return (int)fmin(floor(log10(fmax(ns * 1.005, 1)) / 3), 3);
}

static void append_latency(GString *text, const change_t *change, double ns, bool has_unit)
{
    static const char *const units[] = {" ns", " us", " ms", " s"};

    g_string_append(text, change->is_estimate ? "~" : "");
    append_two_digits(text, ns / pow(1000, choose_unit(ns)));
    g_string_append(text, has_unit ? units[choose_unit(ns)] : "");
}

char *change_format_step(const change_t *change)
{
    double before = change->before.value;
    double after = change->after.value;
    GString *text = g_string_new(change_metric_names[change->metric]);

    g_string_append(text, after > before ? " rose from " : " fell from ");
    if (change->metric == CHANGE_OF_RATE) {
        append_two_digits(text, before);
        append_two_digits(g_string_append(text, " to "), after);
        g_string_append(text, " per second");
    } else {
        append_latency(text, change, before, choose_unit(before) != choose_unit(after));
        append_latency(g_string_append(text, " to "), change, after, true);
    }
    return g_string_free(text, false);
}

static char *format_series_title(const history_series_t *series)
{
    const char *name = site_get_name(series->site);

    if (series->kind == HISTORY_OF_STAGE) {
        return g_strdup_printf("%s stage %s", series->request->name, name);
    }
    return g_strdup_printf(series->kind == HISTORY_OF_REQUESTS ? "%s lifetime" : "%s", name);
}

char *change_format_related(const change_t *change)
{
    g_autofree char *title = nullptr;
    GString *text = g_string_new(nullptr);

    if (change->related != nullptr) {
        title = format_series_title(change->related);
        g_string_printf(text, ", %s %s",
                        change->metric == CHANGE_OF_RATE ? "together with that of"
                                                         : "which explains the change of",
                        change->metric == CHANGE_OF_RATE ? change->related->site->name : title);
    }
    if (change->related_count > 1) {
        g_string_append_printf(text, " and %s more", COUNT_TEXT(change->related_count - 1));
    }
    return g_string_free(text, false);
}

/* " (+/- 5 min)", rounded up; "" for the finest intervals. */
static char *format_resolution(uint64_t seconds)
{
    uint64_t unit = seconds >= 3600 ? 3600 : seconds >= 60 ? 60 : 1;

    if (seconds <= 2) {
        return g_strdup("");
    }
    return g_strdup_printf(" (+/- %s %s)", COUNT_TEXT((seconds + unit - 1) / unit),
                           unit == 3600 ? "h"
                           : unit == 60 ? "min"
                                        : "s");
}

char *change_format_sentence(const change_t *change, const profile_t *profile)
{
    g_autofree char *title = change->metric == CHANGE_OF_RATE ? g_strdup(change->series->site->name)
                                                              : format_series_title(change->series);
    g_autofree char *step = change_format_step(change);
    g_autofree char *time = profile_format_wall_time(profile, change->time);
    g_autofree char *related = change_format_related(change);
    g_autofree char *precision = format_resolution(change->resolution / HISTORY_RESOLUTION);

    return g_strdup_printf("%s %s at %s%s%s.", title, step, time, precision, related);
}
