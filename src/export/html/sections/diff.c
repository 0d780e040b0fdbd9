/* The "diff" section: the comparison with the base profile. */
#include "export/html/sections/fields.h"
#include "export/html/sections/sections.h"
#include "report/diff_verdict.h"
#include "text/display_names.h"

#include <math.h>

constexpr int MAX_ROWS = 20000;
constexpr int MAX_BASE_PROCESSES = 20000;

/* `verdict` is nullptr unless the row's verdict rests on this value. */
static void put_change(page_data_t *data, const char *key, uint64_t base, uint64_t current,
                       const char *verdict)
{
    data_begin_object(data, key);
    data_put_number(data, "base", base);
    data_put_number(data, "current", current);
    data_put_double(data, "change", round(diff_get_change(base, current) * 1000) / 1000);
    data_put_string(data, "verdict", verdict);
    data_end_object(data);
}

static void put_row(page_data_t *data, const diff_row_t *row)
{
    const char *verdict = get_verdict_name(row->verdict);

    data_begin_object(data, nullptr);
    data_put_site(data, "site", row->site);
    data_put_string(data, "verdict", verdict);
    data_put_flag(data, "isEstimate",
                  (row->verdict != DIFF_NEW && row->base.total.error != VALUE_UNKNOWN) ||
                      (row->verdict != DIFF_VANISHED && row->now.total.error != VALUE_UNKNOWN));
    put_change(data, "count", row->base_count, row->count, nullptr);
    for (diff_metric_t metric = 0; metric < METRIC_COUNT; metric++) {
        uint64_t base = timing_get_metric(&row->base, metric);
        uint64_t current = timing_get_metric(&row->now, metric);
        bool is_decisive = row->verdict <= DIFF_FASTER && metric == row->metric;

        if (base != VALUE_UNKNOWN || current != VALUE_UNKNOWN) {
            put_change(data, diff_metric_names[metric], base, current,
                       is_decisive ? verdict : nullptr);
        }
    }
    data_end_object(data);
}

static void put_base(page_data_t *data, const export_job_t *job)
{
    const analysis_t *base = job->base;
    coverage_t coverage = coverage_compute_with_history(base, analysis_uses_totals);
    size_t row_count = data_begin_section(data, "base", base->process_count, MAX_BASE_PROCESSES);

    for (size_t i = 0; i < row_count; i++) {
        data_begin_object(data, nullptr);
        data_put_owned_string(data, "title", process_format_title(base->processes[i].process));
        put_metadata(data, job, base->processes[i].process);
        data_end_object(data);
    }
    data_end_array(data);
    put_problems(data, job, base->profile);
    notes_add_coverage(data->notes, base, &coverage);
    notes_add_run(data->notes, base);
    data_end_section(data);
}

void put_diff_section(page_data_t *data, const export_job_t *job)
{
    g_autoptr(GArray) rows = diff_compute(data->analysis, job->base, &job->limits);
    coverage_t coverage = coverage_compute_with_history(data->analysis, analysis_uses_totals);
    size_t row_count = data_begin_section(data, "diff", rows->len, MAX_ROWS);

    for (size_t i = 0; i < row_count; i++) {
        put_row(data, &g_array_index(rows, diff_row_t, i));
    }
    data_end_array(data);
    data_begin_object(data, "verdictCounts");
    for (diff_verdict_t verdict = 0; verdict <= DIFF_TOO_FEW; verdict++) {
        data_put_nonzero(data, get_verdict_name(verdict), diff_count_rows(rows, verdict));
    }
    data_end_object(data);
    data_put_owned_string(data, "conclusion", format_diff_verdict(rows, &job->limits));
    put_base(data, job);
    notes_add_coverage(data->notes, data->analysis, &coverage);
    data_end_section(data);
}
