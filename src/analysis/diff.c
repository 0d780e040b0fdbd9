/* Matches the names of two runs, and applies the rule of diff_rule.h to each. */
#include "analysis/diff.h"

#include "analysis/requests.h"
#include "analysis/summary.h"

typedef struct {
    const site_t *site;
    const call_stats_t *stats;
} named_stats_t;

/* Everything that one run has timed. */
typedef struct {
    summary_t *summary;
    requests_t *requests;
    GArray *entries; /* named_stats_t, sorted by name; they point into the two results */
} run_stats_t;

static int compare_by_name(const void *left, const void *right)
{
    const site_t *a = ((const named_stats_t *)left)->site;
    const site_t *b = ((const named_stats_t *)right)->site;

    return strcmp(a->name, b->name) ?: ORDER(a->kind, b->kind);
}

static void add_entry(run_stats_t *run, named_stats_t entry)
{
    if (entry.stats->timed > 0) {
        g_array_append_val(run->entries, entry);
    }
}

static run_stats_t run_stats_compute(const analysis_t *analysis)
{
    run_stats_t run = {summary_compute(analysis, GROUP_BY_NAME),
                       requests_compute(analysis, GROUP_BY_NAME),
                       g_array_new(false, false, sizeof(named_stats_t))};

    for (guint i = 0; i < run.summary->rows->len; i++) {
        const summary_row_t *row = run.summary->rows->pdata[i];

        add_entry(&run, (named_stats_t){row->site, &row->stats});
    }
    for (guint i = 0; i < run.requests->rows->len; i++) {
        const request_row_t *row = run.requests->rows->pdata[i];

        add_entry(&run, (named_stats_t){row->site, &row->stats});
    }
    g_array_sort(run.entries, compare_by_name);
    return run;
}

static void run_stats_clear(run_stats_t *run)
{
    summary_free(run->summary);
    requests_free(run->requests);
    g_array_unref(run->entries);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(run_stats_t, run_stats_clear)

static void add_row(GArray *rows, const site_t *site, const call_stats_t *base,
                    const call_stats_t *current, const diff_limits_t *limits)
{
    diff_decision_t decision = diff_decide(base, current, limits);
    diff_row_t row = {.site = site,
                      .verdict = decision.verdict,
                      .metric = decision.metric,
                      .base_count = base->count,
                      .count = current->count,
                      .base = call_stats_get_timing(base),
                      .now = call_stats_get_timing(current)};

    g_array_append_val(rows, row);
}

static double get_total_difference(const diff_row_t *row)
{
    return fabs((row->count > 0 ? (double)row->now.total.value : 0) -
                (row->base_count > 0 ? (double)row->base.total.value : 0));
}

static int compare_by_verdict(const void *left, const void *right)
{
    const diff_row_t *a = left;
    const diff_row_t *b = right;

    return ORDER(a->verdict, b->verdict) ?: ORDER(get_total_difference(b), get_total_difference(a));
}

GArray *diff_compute(const analysis_t *analysis, const analysis_t *base,
                     const diff_limits_t *limits)
{
    static const call_stats_t no_calls = {};
    g_auto(run_stats_t) new_run = run_stats_compute(analysis);
    g_auto(run_stats_t) base_run = run_stats_compute(base);
    const named_stats_t *new_entries = (const named_stats_t *)new_run.entries->data;
    const named_stats_t *base_entries = (const named_stats_t *)base_run.entries->data;
    GArray *rows = g_array_new(false, false, sizeof(diff_row_t));

    for (guint i = 0, j = 0; i < new_run.entries->len || j < base_run.entries->len;) {
        int order = i == new_run.entries->len ? 1
                    : j == base_run.entries->len
                        ? -1
                        : compare_by_name(&new_entries[i], &base_entries[j]);

        add_row(rows, order <= 0 ? new_entries[i].site : base_entries[j].site,
                order >= 0 ? base_entries[j].stats : &no_calls,
                order <= 0 ? new_entries[i].stats : &no_calls, limits);
        i += order <= 0;
        j += order >= 0;
    }
    g_array_sort(rows, compare_by_verdict);
    return rows;
}

size_t diff_count_rows(const GArray *rows, diff_verdict_t verdict)
{
    size_t count = 0;

    for (guint i = 0; i < rows->len; i++) {
        count += g_array_index(rows, diff_row_t, i).verdict == verdict;
    }
    return count;
}

size_t diff_count_compared_rows(const GArray *rows)
{
    return rows->len - diff_count_rows(rows, DIFF_NEW) - diff_count_rows(rows, DIFF_VANISHED) -
           diff_count_rows(rows, DIFF_TOO_FEW);
}
