/* Parses --fail-above, and turns a comparison into an exit status. */
#include "tools/profile_dump/gate.h"

#include "common/text.h"
#include "report/diff_verdict.h"
#include "text/display_names.h"

/* Parses `10`, `2.5%` or `+10 %` into a fraction. */
static bool parse_percentage(ucsprof_text_t text, double *fraction)
{
    g_autofree char *string = g_strndup(text.data, text.size);
    char *end;

    *fraction = g_ascii_strtod(string, &end) / 100;
    return end != string && isfinite(*fraction) && *fraction >= 0 &&
           (*end == '\0' || g_str_equal(g_strchug(end), "%"));
}

/* Parses `LIMIT`, `METRIC:LIMIT` or `METRIC=LIMIT` into `options`. */
static bool parse_limit(ucsprof_text_t item, gate_options_t *options)
{
    static const char *const aliases[] = {"mean", "median", "p90", "p99", "p99.9", nullptr};
    ucsprof_text_t name;
    ucsprof_text_t limit;
    int metric;

    if (!ucsprof_text_split(item, ':', &name, &limit) &&
        !ucsprof_text_split(item, '=', &name, &limit)) {
        return isnan(options->default_limit) && parse_percentage(item, &options->default_limit);
    }
    metric = MAX(ucsprof_text_find(name, diff_metric_names), ucsprof_text_find(name, aliases));
    return metric >= 0 && parse_percentage(limit, &options->metric_limits.by_metric[metric]);
}

bool gate_parse_limits(const option_t *option, const char *text, GError **error)
{
    gate_options_t *options = option->value;
    double earlier_default = options->default_limit;
    ucsprof_text_t list = ucsprof_text_from_string(text);
    ucsprof_text_t item;
    bool is_valid = false;

    if (g_regex_match_simple("[0-9],[0-9]", text, 0, 0)) {
        return option_reject(option, text, error,
                             "a decimal point, as in 2.5%%, or %% before the comma");
    }
    options->default_limit = NAN;
    while (ucsprof_text_next(&list, UCSPROF_SEPARATORS, &item) &&
           (is_valid = parse_limit(item, options))) {
    }
    if (isnan(options->default_limit)) {
        options->default_limit = earlier_default;
    }
    return is_valid || option_reject(option, text, error,
                                     "a percentage, such as 10%%, or limits for avg, p50, p90, p99 "
                                     "and p99.9, such as p99:20%%,avg:5%%");
}

diff_limits_t gate_get_limits(const gate_options_t *options)
{
    diff_limits_t limits =
        diff_limits_create(isnan(options->default_limit) ? INFINITY : options->default_limit);

    for (diff_metric_t metric = 0; metric < METRIC_COUNT; metric++) {
        if (!isnan(options->metric_limits.by_metric[metric])) {
            limits.by_metric[metric] = options->metric_limits.by_metric[metric];
        }
    }
    return limits;
}

exit_status_t gate_evaluate(const analysis_t *analysis, const GArray *rows, GError **error)
{
    for (size_t i = 0; i < analysis->process_count; i++) {
        const process_t *process = analysis->processes[i].process;

        if (process->ended == UCSPROF_ENDED_DIED || process->has_restarted) {
            g_autofree char *title = process_format_title(process);

            g_set_error(error, CLI_ERROR, STATUS_USAGE,
                        "--fail-above needs a complete new run, but %s %s (%s)", title,
                        process->has_restarted ? "lost a live file" : "died", process->path);
            return STATUS_USAGE;
        }
    }
    if (diff_count_compared_rows(rows) == 0) {
        g_set_error(error, CLI_ERROR, STATUS_USAGE, "--fail-above has nothing to compare: %s",
                    explain_empty_comparison(rows));
        return STATUS_USAGE;
    }
    return diff_count_rows(rows, DIFF_SLOWER) > 0 ? STATUS_SLOWER : STATUS_OK;
}
