/* Groups, filters and sorts the statistics of sites. */
#include "analysis/summary.h"

#include "analysis/site_aggregator.h"

#include <stdlib.h>

typedef struct {
    const analysis_t *analysis;
    summary_t *summary;
    site_aggregator_t aggregator;
    uint64_t *call_counts;     /* by site->index, over all groups */
    uint64_t *mismatch_counts; /* likewise */
} summary_builder_t;

/* The entries of one group: a thread, a process or everything. */
typedef struct {
    summary_entry_t *entries;
    size_t count;
} group_t;

static int compare_by_total(const void *left, const void *right)
{
    const summary_entry_t *a = left;
    const summary_entry_t *b = right;

    return ORDER(b->total, a->total)
               ?: ORDER(b->count, a->count) ?: ORDER(a->site_index, b->site_index);
}

static void sort_by_total(group_t group)
{
    if (group.count > 1) {
        qsort(group.entries, group.count, sizeof(*group.entries), compare_by_total);
    }
}

static bool is_shown(const analysis_t *analysis, const summary_entry_t *entry,
                     const call_stats_t *stats)
{
    return analysis->profile->sites[entry->site_index]->kind != UCS_PROFILE_TYPE_SCOPE_BEGIN &&
           (stats->count > 0 || stats->mismatched > 0 || stats->allocations > 0) &&
           (analysis->is_site_selected[entry->site_index] ||
            (entry->owner_index != 0 && analysis->is_site_selected[entry->owner_index - 1]));
}

static void update_distorted(summary_t *summary, const site_t *site, const call_stats_t *stats)
{
    if (call_stats_get_overhead_share(stats) > DISTORTING_SHARE && !stats->lacks_overhead &&
        stats->overhead > summary->distorted_overhead) {
        summary->distorted_site = site;
        summary->distorted_overhead = stats->overhead;
        summary->distorted_total = stats->total;
    }
}

/* Adds all entries of `group` to the sums over sites, sets their sort keys, and removes those that
 * get no row. */
static void filter_entries(summary_builder_t *builder, group_t *group, uint32_t group_index)
{
    size_t shown_count = 0;

    for (size_t i = 0; i < group->count; i++) {
        summary_entry_t entry = group->entries[i];
        g_auto(call_stats_t) buffer = {};
        const call_stats_t *stats = stats_handle_read(entry.stats, &buffer);

        if (stats->mismatched > 0) {
            builder->mismatch_counts[entry.site_index] += stats->mismatched;
        }
        builder->call_counts[entry.site_index] += stats->count;
        builder->summary->scope_time += stats->lacks_self ? 0 : stats->self;
        if (!is_shown(builder->analysis, &entry, stats)) {
            stats_handle_clear(&entry.stats);
            continue;
        }
        update_distorted(builder->summary, builder->analysis->profile->sites[entry.site_index],
                         stats);
        entry.total = stats->total;
        entry.count = stats->count;
        entry.group_index = group_index;
        group->entries[shown_count++] = entry;
    }
    group->count = shown_count;
}

static guint hash_name(const void *site)
{
    return g_direct_hash(((const site_t *)site)->name);
}

static gboolean has_same_name_and_kind(const void *left, const void *right)
{
    const site_t *a = left;
    const site_t *b = right;

    return a->name == b->name && a->kind == b->kind;
}

/* A new hash table whose keys are sites, which are equal if they share a row. */
static GHashTable *create_site_map(grouping_t grouping, GDestroyNotify free_value)
{
    return grouping == GROUP_BY_NAME
               ? g_hash_table_new_full(hash_name, has_same_name_and_kind, nullptr, free_value)
               : g_hash_table_new_full(nullptr, nullptr, nullptr, free_value);
}

static void merge_entry(summary_entry_t *destination, summary_entry_t *source)
{
    call_stats_t merged = stats_handle_steal(&destination->stats);
    g_auto(call_stats_t) stats = stats_handle_steal(&source->stats);

    call_stats_merge(&merged, &stats);
    destination->stats.pointer = g_memdup2(&merged, sizeof(merged));
    destination->total = merged.total;
    destination->count = merged.count;
}

/* `group` is sorted, so of the sites with one name, the largest gives the row its site. */
static void merge_by_name(const profile_t *profile, group_t *group)
{
    g_autoptr(GHashTable) entries_by_name = create_site_map(GROUP_BY_NAME, nullptr);
    size_t merged_count = 0;

    for (size_t i = 0; i < group->count; i++) {
        site_t *site = profile->sites[group->entries[i].site_index];
        summary_entry_t *first = g_hash_table_lookup(entries_by_name, site);

        if (first != nullptr) {
            merge_entry(first, &group->entries[i]);
        } else {
            group->entries[merged_count] = group->entries[i];
            g_hash_table_insert(entries_by_name, site, &group->entries[merged_count++]);
        }
    }
    group->count = merged_count;
    sort_by_total(*group);
}

static int compare_by_line(const void *left, const void *right, void *profile)
{
    const site_t *a = ((profile_t *)profile)->sites[((const summary_entry_t *)left)->site_index];
    const site_t *b = ((profile_t *)profile)->sites[((const summary_entry_t *)right)->site_index];

    return ORDER(a->line, b->line) ?: ORDER(a->index, b->index);
}

static void free_phases(void *phases)
{
    g_array_unref(phases);
}

/* Moves each phase whose owner has a row to just below that row, in source order. */
static void move_phases_below_owners(const summary_t *summary, group_t group)
{
    site_t *const *sites = summary->profile->sites;
    g_autoptr(GHashTable) phases_by_owner = create_site_map(summary->grouping, free_phases);
    g_autoptr(GHashTable) shown_owners = create_site_map(summary->grouping, nullptr);
    size_t end = group.count;

    for (size_t i = 0; i < group.count; i++) {
        uint32_t owner_index = group.entries[i].owner_index;

        if (owner_index != 0 && !g_hash_table_contains(phases_by_owner, sites[owner_index - 1])) {
            g_hash_table_insert(phases_by_owner, sites[owner_index - 1],
                                g_array_new(false, false, sizeof(summary_entry_t)));
        }
    }
    if (g_hash_table_size(phases_by_owner) == 0) {
        return;
    }
    for (size_t i = 0; i < group.count; i++) {
        if (g_hash_table_contains(phases_by_owner, sites[group.entries[i].site_index])) {
            g_hash_table_add(shown_owners, sites[group.entries[i].site_index]);
        }
    }
    group.count = 0;
    for (size_t i = 0; i < end; i++) {
        summary_entry_t entry = group.entries[i];
        const site_t *owner = entry.owner_index != 0 ? sites[entry.owner_index - 1] : nullptr;

        entry.is_child = owner != nullptr && g_hash_table_contains(shown_owners, owner);
        if (entry.is_child) {
            g_array_append_val(g_hash_table_lookup(phases_by_owner, owner), entry);
        } else {
            group.entries[group.count++] = entry;
        }
    }
    /* Filling from the end overwrites only entries that have already moved. */
    while (group.count > 0) {
        summary_entry_t entry = group.entries[--group.count];
        GArray *phases = g_hash_table_lookup(phases_by_owner, sites[entry.site_index]);

        if (phases != nullptr) {
            g_array_sort_with_data(phases, compare_by_line, (void *)summary->profile);
            end -= phases->len;
            memcpy(group.entries + end, phases->data, phases->len * sizeof(entry));
        }
        group.entries[--end] = entry;
    }
}

/* Turns what the aggregator holds into the next rows of the summary. */
static void finish_group(summary_builder_t *builder, uint32_t group_index)
{
    summary_t *summary = builder->summary;
    guint start = summary->entries->len;
    group_t group;

    site_aggregator_steal_entries(&builder->aggregator, summary->entries);
    if (summary->entries->len == start) {
        return;
    }
    group = (group_t){&g_array_index(summary->entries, summary_entry_t, start),
                      summary->entries->len - start};
    filter_entries(builder, &group, group_index);
    sort_by_total(group);
    if (summary->grouping == GROUP_BY_NAME) {
        merge_by_name(summary->profile, &group);
    }
    move_phases_below_owners(summary, group);
    g_array_set_size(summary->entries, start + (guint)group.count);
}

static void add_processes(summary_builder_t *builder)
{
    const analysis_t *analysis = builder->analysis;
    grouping_t grouping = builder->summary->grouping;

    for (size_t i = 0; i < analysis->process_count; i++) {
        const selected_process_t *selected = &analysis->processes[i];

        analysis_report_progress(analysis, selected);
        for (size_t j = 0; j < selected->context_count; j++) {
            site_aggregator_add_context(&builder->aggregator, selected->contexts[j]);
            if (grouping == GROUP_BY_THREAD) {
                finish_group(builder, selected->contexts[j]->index);
            }
        }
        if (grouping == GROUP_BY_PROCESS) {
            finish_group(builder, selected->process->index);
        }
    }
    finish_group(builder, 0);
}

static void list_site_counts(const summary_builder_t *builder)
{
    summary_t *summary = builder->summary;

    for (size_t i = 0; i < summary->profile->site_count; i++) {
        const site_t *site = summary->profile->sites[i];
        site_count_t mismatch = {site, builder->mismatch_counts[i]};

        if (mismatch.count > 0) {
            g_array_append_val(summary->mismatches, mismatch);
        }
        /* A filter cannot name a FREE or an unnamed BEGIN. */
        if (builder->call_counts[i] > summary->hottest.count &&
            site->kind != UCS_PROFILE_TYPE_REQUEST_FREE &&
            site->kind != UCS_PROFILE_TYPE_SCOPE_BEGIN) {
            summary->hottest = (site_count_t){site, builder->call_counts[i]};
        }
    }
}

summary_t *summary_compute_compact(const analysis_t *analysis, grouping_t grouping)
{
    /* The history cannot be split by thread. */
    g_autoptr(analysis_t) from_log =
        grouping == GROUP_BY_THREAD && analysis->history_range.is_used
            ? analysis_create_subset(analysis, &(subset_t){.excludes_history = true})
            : nullptr;
    const analysis_t *source = from_log ?: analysis;
    g_autofree uint64_t *call_counts = g_new0(uint64_t, analysis->profile->site_count);
    g_autofree uint64_t *mismatch_counts = g_new0(uint64_t, analysis->profile->site_count);
    summary_t *summary = g_new(summary_t, 1);
    summary_builder_t builder = {source, summary, .call_counts = call_counts,
                                 .mismatch_counts = mismatch_counts};

    *summary = (summary_t){analysis->profile, grouping,
                           .entries = g_array_new(false, false, sizeof(summary_entry_t)),
                           .coverage = coverage_compute_with_history(source, analysis_uses_totals),
                           .mismatches = g_array_new(false, false, sizeof(site_count_t))};
    site_aggregator_init(&builder.aggregator, source, true);
    if (grouping == GROUP_BY_NAME) {
        site_aggregator_group_by_name(&builder.aggregator);
    }
    add_processes(&builder);
    list_site_counts(&builder);
    summary->cost = builder.aggregator.cost;
    site_aggregator_clear(&builder.aggregator);
    return summary;
}

/* Returns the row of `entry`, without its statistics. */
static summary_row_t create_row(const summary_t *summary, const summary_entry_t *entry)
{
    const profile_t *profile = summary->profile;
    summary_row_t row = {
        .site = profile->sites[entry->site_index],
        .owner = entry->owner_index != 0 ? profile->sites[entry->owner_index - 1] : nullptr,
        .is_child = entry->is_child,
    };

    if (summary->grouping == GROUP_BY_THREAD) {
        row.context = profile->contexts[entry->group_index];
        row.process = row.context->process;
    } else if (summary->grouping == GROUP_BY_PROCESS) {
        row.process = profile->processes[entry->group_index];
    }
    return row;
}

summary_t *summary_compute(const analysis_t *analysis, grouping_t grouping)
{
    summary_t *summary = summary_compute_compact(analysis, grouping);
    g_autoptr(GArray) entries = g_steal_pointer(&summary->entries);

    summary->rows = g_ptr_array_new_full(entries->len, summary_row_free);
    for (guint i = 0; i < entries->len; i++) {
        summary_entry_t *entry = &g_array_index(entries, summary_entry_t, i);
        summary_row_t row = create_row(summary, entry);

        row.stats = stats_handle_steal(&entry->stats);
        g_ptr_array_add(summary->rows, g_memdup2(&row, sizeof(row)));
    }
    return summary;
}

summary_row_t summary_read_row(const summary_t *summary, size_t index, call_stats_t *buffer)
{
    const summary_entry_t *entry = &g_array_index(summary->entries, summary_entry_t, index);
    summary_row_t row = create_row(summary, entry);

    row.stats = *stats_handle_read(entry->stats, buffer);
    return row;
}

GArray *summary_find_mismatches(const analysis_t *analysis, thread_context_t *const *contexts,
                                size_t context_count)
{
    g_autofree thread_context_t **mismatched = g_new(thread_context_t *, context_count + 1);
    subset_t subset = {.contexts = mismatched, .excludes_history = true};
    g_autoptr(analysis_t) restricted = nullptr;
    g_autoptr(summary_t) summary = nullptr;

    for (size_t i = 0; i < context_count; i++) {
        if (contexts[i]->mismatched > 0) {
            mismatched[subset.context_count++] = contexts[i];
        }
    }
    restricted = analysis_create_subset(analysis, &subset);
    summary = summary_compute_compact(restricted, GROUP_BY_SITE);
    return g_array_ref(summary->mismatches);
}

void summary_free(summary_t *summary)
{
    for (guint i = 0; summary->entries != nullptr && i < summary->entries->len; i++) {
        stats_handle_clear(&g_array_index(summary->entries, summary_entry_t, i).stats);
    }
    g_clear_pointer(&summary->entries, g_array_unref);
    g_clear_pointer(&summary->rows, g_ptr_array_unref);
    g_array_unref(summary->mismatches);
    g_free(summary);
}
