/* Finds the changes of all series, drops the consequences, and ranks the rest. */
#include "analysis/changepoints.h"

#include "analysis/change_causes.h"
#include "analysis/level_shifts.h"

/* With fewer sites, selecting among them costs more than it saves. */
constexpr size_t MIN_SITES_TO_SELECT = 2000;
/* More pauses than this are merged into one, which bounds the time to look them up. */
constexpr size_t MAX_PAUSES = 256;

bool analysis_has_useful_history(const analysis_t *analysis)
{
    bool has_history = false;

    for (size_t i = 0; i < analysis->process_count; i++) {
        has_history |= analysis->processes[i].process->has_history;
    }
    return has_history && analysis->profile->end >= 2 * HISTORY_RESOLUTION &&
           analysis->selection.threads == nullptr && analysis->selection.tids == nullptr;
}

/* `data` has the number of entries by site->index, up to LEVEL_MIN_POINTS. */
static void count_entry(const history_entry_t *entry, void *data)
{
    uint8_t *entry_count = (uint8_t *)data + entry->totals.site->index;

    *entry_count += *entry_count < LEVEL_MIN_POINTS;
}

static history_t *compute_testable_history(const analysis_t *analysis)
{
    const profile_t *profile = analysis->profile;
    g_autofree uint8_t *entry_counts = nullptr;
    g_autofree bool *is_selected = nullptr;
    g_autoptr(analysis_t) subset = nullptr;

    if (profile->site_count < MIN_SITES_TO_SELECT) {
        return history_compute(analysis, 0);
    }
    entry_counts = g_new0(uint8_t, profile->site_count);
    is_selected = g_new(bool, profile->site_count);
    for (size_t i = 0; i < analysis->process_count; i++) {
        process_visit_history(analysis->processes[i].process, count_entry, entry_counts);
    }
    /* Sites of one name are adjacent, and are selected together. */
    for (size_t first = 0, end = 0; first < profile->site_count; first = end) {
        size_t entry_count = 0;

        while (end < profile->site_count &&
               profile->sites[end]->name == profile->sites[first]->name) {
            entry_count += entry_counts[end++];
        }
        memset(&is_selected[first], entry_count >= LEVEL_MIN_POINTS, end - first);
    }
    subset = analysis_create_subset(analysis, &(subset_t){.is_site_selected = is_selected});
    return history_compute(subset, 0);
}

history_t *changepoints_compute_history(const analysis_t *analysis)
{
    history_t *history = compute_testable_history(analysis);
    uint64_t from = analysis->selection.from;
    uint64_t to = analysis->selection.to ?: UINT64_MAX;

    for (guint i = 0; i < history->series->len; i++) {
        const history_series_t *series = history->series->pdata[i];

        from = MIN(from, series->intervals[0].begin);
        to = MAX(to, series->intervals[series->interval_count - 1].end);
    }
    history->begin = MIN(MAX(history->begin, from), history->end);
    history->end = MAX(MIN(history->end, to), history->begin);
    return history;
}

static GArray *list_pauses(const analysis_t *analysis)
{
    GArray *pauses = g_array_new(false, false, sizeof(pause_interval_t));

    for (size_t i = 0; i < analysis->process_count; i++) {
        const process_t *process = analysis->processes[i].process;

        for (size_t j = 0; j < process->pause_count; j++) {
            pause_interval_t pause = process->pauses[j];

            /* The omitted pauses were at unknown times before the first. */
            pause.begin = j == 0 && process->omitted_pause_count > 0 ? process->start : pause.begin;
            if (pauses->len == MAX_PAUSES) {
                const pause_interval_t *last =
                    &g_array_index(pauses, pause_interval_t, MAX_PAUSES - 1);

                pause =
                    (pause_interval_t){MIN(pause.begin, last->begin), MAX(pause.end, last->end)};
                g_array_set_size(pauses, MAX_PAUSES - 1);
            }
            g_array_append_val(pauses, pause);
        }
    }
    return pauses;
}

static double get_size(const change_t *change)
{
    double difference = fabs(change->after.value - change->before.value);

    if (change->metric == CHANGE_OF_RATE) {
        return difference;
    }
    /* A percentile says that the calls above it have changed. */
    return difference * fmin(change->before.rate, change->after.rate) *
           (change->metric == CHANGE_OF_P50 ? 0.5 : 0.01);
}

static int compare_by_size(const void *left, const void *right)
{
    const change_t *a = left;
    const change_t *b = right;

    return ORDER(a->metric == CHANGE_OF_RATE, b->metric == CHANGE_OF_RATE)
               ?: ORDER(get_size(b), get_size(a));
}

changepoints_t *changepoints_compute(const analysis_t *analysis, history_t *history)
{
    g_autoptr(GArray) pauses = list_pauses(analysis);
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(change_t));
    changepoints_t *changepoints = g_new0(changepoints_t, 1);

    for (guint i = 0; i < history->series->len; i++) {
        const history_series_t *series = history->series->pdata[i];

        if (series->kind != HISTORY_OF_COUNTER && series->interval_count >= LEVEL_MIN_POINTS) {
            changepoints->tested_count += series_find_changes(history, series, pauses, changes);
        }
    }
    change_causes_assign(analysis, changes);
    changepoints->changes = g_array_new(false, false, sizeof(change_t));
    for (guint i = 0; i < changes->len; i++) {
        if (!g_array_index(changes, change_t, i).is_consequence) {
            g_array_append_val(changepoints->changes, g_array_index(changes, change_t, i));
        }
    }
    g_array_sort(changepoints->changes, compare_by_size);
    return changepoints;
}

void changepoints_keep_largest(changepoints_t *changepoints, size_t max_count)
{
    g_array_set_size(changepoints->changes, (guint)MIN(changepoints->changes->len, max_count));
    g_array_sort(changepoints->changes, compare_changes_by_time);
}

void changepoints_free(changepoints_t *changepoints)
{
    g_array_unref(changepoints->changes);
    g_free(changepoints);
}
