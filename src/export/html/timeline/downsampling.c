/* Decides which items of a long log the page shows individually. */
#include "export/html/timeline/downsampling.h"

#include "export/html/timeline/call_ref.h"
#include "export/html/timeline/duration_cutoff.h"
#include "text/number_format.h"

/* Budgets, in items. */
constexpr int MAX_WITHOUT_DOWNSAMPLING = 150000;
constexpr int LONGEST_BUDGET = 30000;
constexpr int SITES_BUDGET = 30000;
constexpr int WINDOWS_BUDGET = 70000;
constexpr int BLOCKS_BUDGET = 40000;

/* Only the first call references get windows. */
constexpr int MAX_REFS_WITH_WINDOWS = 200;

/* The sizes of the windows at the end of a log, in records. The smaller one stays complete even if
 * many thread contexts share the budget. */
static const unsigned last_record_counts[] = {500, 50000};

typedef struct {
    uint64_t from;
    uint64_t to; /* exclusive */
} time_range_t;

/* A group's windows are windows[first] up to windows[end], in time order. */
typedef struct {
    unsigned first;
    unsigned end;
    unsigned current; /* the first that does not end before the latest item */
    uint64_t block_duration;
} group_state_t;

struct downsampler {
    const page_data_t *data;
    const group_table_t *groups;
    group_state_t *group_states; /* by group->index */
    GArray *windows;             /* time_range_t */
    duration_cutoff_t *window_cutoffs;
    duration_cutoff_t *site_cutoffs;
    duration_cutoff_t overall_cutoff;
    uint64_t item_count;
    uint64_t merged_count;
};

static void add_range(GArray *ranges, uint64_t from, uint64_t to)
{
    g_array_append_vals(ranges, &((time_range_t){from, to}), 1);
}

/* Returns the possibly overlapping ranges of `context` that deserve detail: each call reference
 * with and without margins, and the last records. */
static GArray *list_detail_ranges(const thread_context_t *context, const GArray *call_refs)
{
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(time_range_t));

    for (unsigned i = 0; i < MIN(call_refs->len, MAX_REFS_WITH_WINDOWS); i++) {
        const call_ref_t *ref = &g_array_index(call_refs, call_ref_t, i);
        uint64_t margin = (ref->end - ref->begin) / 4;

        if (ref->context == context && !ref->is_open) {
            add_range(ranges, ref->begin, ref->end + 1);
            add_range(ranges, subtract_saturating(ref->begin, margin), ref->end + 1 + margin);
        }
    }
    for (size_t i = 0; context->logged > 0 && i < G_N_ELEMENTS(last_record_counts); i++) {
        double share = MIN(1.0, last_record_counts[i] / (double)context->logged);
        uint64_t duration = (uint64_t)((double)(context->log_end - context->log_start) * share);

        add_range(ranges, context->log_end - duration, UINT64_MAX);
    }
    return ranges;
}

static int compare_times(const void *left, const void *right)
{
    return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static bool is_covered(time_range_t window, const GArray *ranges)
{
    for (unsigned i = 0; i < ranges->len; i++) {
        const time_range_t *range = &g_array_index(ranges, time_range_t, i);

        if (range->from <= window.from && window.to <= range->to) {
            return true;
        }
    }
    return false;
}

/* Appends disjoint windows, by cutting `ranges` at each other's bounds. */
static void add_windows(GArray *windows, const GArray *ranges)
{
    g_autoptr(GArray) bounds = g_array_new(FALSE, FALSE, sizeof(uint64_t));

    for (unsigned i = 0; i < ranges->len; i++) {
        g_array_append_val(bounds, g_array_index(ranges, time_range_t, i).from);
        g_array_append_val(bounds, g_array_index(ranges, time_range_t, i).to);
    }
    g_array_sort(bounds, compare_times);
    for (unsigned i = 1; i < bounds->len; i++) {
        time_range_t window = {g_array_index(bounds, uint64_t, i - 1),
                               g_array_index(bounds, uint64_t, i)};

        if (window.from < window.to && is_covered(window, ranges)) {
            g_array_append_val(windows, window);
        }
    }
}

downsampler_t *downsampler_new(const page_data_t *data, group_table_t *groups,
                               const GArray *call_refs)
{
    downsampler_t *downsampler = g_new(downsampler_t, 1);
    GArray *windows = g_array_new(FALSE, FALSE, sizeof(time_range_t));

    *downsampler = (downsampler_t){
        .data = data,
        .groups = groups,
        .group_states = g_new0(group_state_t, groups->groups->len),
        .windows = windows,
        .site_cutoffs = g_new0(duration_cutoff_t, data->analysis->profile->site_count)};
    for (unsigned i = 0; i < groups->groups->len; i++) {
        const group_t *group = groups->groups->pdata[i];
        group_state_t *state = &downsampler->group_states[i];

        state->first = state->current = windows->len;
        if (group->context != nullptr) {
            g_autoptr(GArray) ranges = list_detail_ranges(group->context, call_refs);

            add_windows(windows, ranges);
        }
        state->end = windows->len;
    }
    downsampler->window_cutoffs = g_new0(duration_cutoff_t, windows->len);
    return downsampler;
}

void downsampler_free(downsampler_t *downsampler)
{
    g_free(downsampler->group_states);
    g_array_unref(downsampler->windows);
    g_free(downsampler->window_cutoffs);
    g_free(downsampler->site_cutoffs);
    g_free(downsampler);
}

/* The cutoff of the window that contains `time`, or nullptr. */
static inline duration_cutoff_t *find_window_cutoff(downsampler_t *downsampler,
                                                    group_state_t *state, uint64_t time)
{
    for (; state->current < state->end; state->current++) {
        const time_range_t *window =
            &g_array_index(downsampler->windows, time_range_t, state->current);

        if (time < window->to) {
            return time >= window->from ? &downsampler->window_cutoffs[state->current] : nullptr;
        }
    }
    return nullptr;
}

void downsampler_count(downsampler_t *downsampler, const group_t *group, const item_t *item)
{
    duration_cutoff_t *window_cutoff =
        find_window_cutoff(downsampler, &downsampler->group_states[group->index], item->end);
    uint64_t duration = item->end - item->begin;

    duration_cutoff_add(&downsampler->overall_cutoff, duration);
    duration_cutoff_add(&downsampler->site_cutoffs[item->site->index], duration);
    if (window_cutoff != nullptr) {
        duration_cutoff_add(window_cutoff, duration);
    }
    downsampler->item_count++;
}

void downsampler_compute_cutoffs(downsampler_t *downsampler)
{
    const page_data_t *data = downsampler->data;
    const group_table_t *groups = downsampler->groups;
    bool fits = downsampler->item_count <= data_get_limit(data, MAX_WITHOUT_DOWNSAMPLING);
    uint64_t blocks_per_list =
        MAX(data_get_limit(data, BLOCKS_BUDGET) / MAX(groups->list_count, 1), 1);

    duration_cutoffs_compute(&downsampler->overall_cutoff, 1,
                             fits ? downsampler->item_count : data_get_limit(data, LONGEST_BUDGET));
    duration_cutoffs_compute(downsampler->site_cutoffs, data->analysis->profile->site_count,
                             data_get_limit(data, SITES_BUDGET));
    duration_cutoffs_compute(downsampler->window_cutoffs, downsampler->windows->len,
                             data_get_limit(data, WINDOWS_BUDGET));
    for (unsigned i = 0; i < groups->groups->len; i++) {
        const group_t *group = groups->groups->pdata[i];
        group_state_t *state = &downsampler->group_states[i];

        state->block_duration = group->log_duration / blocks_per_list;
        state->current = state->first;
    }
}

bool downsampler_select(downsampler_t *downsampler, const group_t *group, item_list_t *list,
                        const item_t *item)
{
    group_state_t *state = &downsampler->group_states[group->index];
    duration_cutoff_t *window_cutoff = find_window_cutoff(downsampler, state, item->end);
    uint64_t duration = item->end - item->begin;
    /* Every cutoff has counted the item, so every cutoff must be asked. */
    bool is_selected = duration_cutoff_accept(&downsampler->overall_cutoff, duration);

    is_selected |= duration_cutoff_accept(&downsampler->site_cutoffs[item->site->index], duration);
    is_selected |= window_cutoff != nullptr && duration_cutoff_accept(window_cutoff, duration);
    if (!is_selected) {
        item_list_merge(list, item, state->block_duration);
        downsampler->merged_count++;
    }
    return is_selected;
}

void downsampler_add_note(const downsampler_t *downsampler, notes_t *notes)
{
    if (downsampler->merged_count > 0) {
        notes_add(notes,
                  "Downsampled: %s of %s calls and events are merged into striped blocks. The "
                  "longest of all and of each name remain, with the detail around the slowest "
                  "calls and at the end of each log. To see a time range in full, export again "
                  "with --from and --to.",
                  COUNT_TEXT(downsampler->merged_count), COUNT_TEXT(downsampler->item_count));
    }
}
