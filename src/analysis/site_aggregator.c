/* Adds up the totals of threads by site, and derives from their call paths what sites alone lack.
 */
#include "analysis/site_aggregator.h"

#include "analysis/record_cost.h"

#include "analysis/log_paths.h"
#include "model/path.h"

void summary_row_free(void *row)
{
    if (row != nullptr) {
        call_stats_clear(&((summary_row_t *)row)->stats);
        g_free(row);
    }
}

void site_aggregator_init(site_aggregator_t *aggregator, const analysis_t *analysis,
                          bool is_detailed)
{
    *aggregator =
        (site_aggregator_t){analysis, is_detailed, .owners = g_hash_table_new(nullptr, nullptr)};
    stats_table_init(&aggregator->sites, analysis->profile->site_count);
}

void site_aggregator_clear(site_aggregator_t *aggregator)
{
    g_clear_pointer(&aggregator->source, totals_source_free);
    stats_table_clear(&aggregator->sites);
    g_hash_table_unref(aggregator->owners);
    g_free(aggregator->canonical_sites);
}

/* In profile->sites, sites of one name are adjacent. */
void site_aggregator_group_by_name(site_aggregator_t *aggregator)
{
    const profile_t *profile = aggregator->analysis->profile;
    g_autofree const site_t **canonical_sites = g_new(const site_t *, profile->site_count);
    const site_t *first_sites[2] = {nullptr, nullptr}; /* of scopes, and of phases */
    bool has_shared_name = false;

    for (size_t i = 0; i < profile->site_count; i++) {
        const site_t *site = canonical_sites[i] = profile->sites[i];
        const site_t **first = &first_sites[site->kind == UCS_PROFILE_TYPE_PHASE];

        if (site_is_scope(site) && aggregator->analysis->is_site_selected[i]) {
            *first = *first != nullptr && (*first)->name == site->name ? *first : site;
            canonical_sites[i] = *first;
            has_shared_name |= *first != site;
        }
    }
    aggregator->canonical_sites = has_shared_name ? g_steal_pointer(&canonical_sites) : nullptr;
}

/* --- Adding a thread --- */

static void add_site(const site_totals_t *totals, void *data)
{
    site_aggregator_t *aggregator = data;
    const site_t *site = totals->site;
    double cost = site_totals_get_cost(totals, aggregator->process);

    call_stats_add_totals(stats_table_get(&aggregator->sites, site), totals,
                          aggregator->is_detailed);
    if (site_is_scope(site)) {
        aggregator->cost.scopes += cost;
    } else {
        aggregator->records_cost += cost;
    }
    aggregator->counted_records += site_totals_get_record_count(totals);
}

/* What `context`, whose sites have been added, spent on records other than scopes. */
static double get_records_cost(const site_aggregator_t *aggregator, const thread_context_t *context)
{
    bool is_whole_run = analysis_uses_totals(aggregator->analysis, context->process) &&
                        !analysis_has_range(aggregator->analysis);

    return aggregator->records_cost +
           (is_whole_run ? context_get_uncounted_cost(context, aggregator->counted_records) : 0);
}

typedef enum {
    NESTING_NONE,
    NESTING_IN_SAME_NAME,
    NESTING_IN_SAME_SITE
} nesting_t;

/* Only ancestors with finished calls count, because the others add nothing to a total. */
static nesting_t get_nesting(const site_aggregator_t *aggregator, const path_node_t *nodes,
                             const path_node_t *node)
{
    const site_t *const *canonical_sites = aggregator->canonical_sites;
    nesting_t nesting = NESTING_NONE;
    uint32_t index = node->parent;

    for (int steps = 0; index != 0 && steps < TREE_DEPTH_MAX;
         index = nodes[index].parent, steps++) {
        const site_t *ancestor = nodes[index].site;

        if (nodes[index].count == 0) {
            continue;
        }
        if (ancestor == node->site) {
            return NESTING_IN_SAME_SITE;
        }
        if (canonical_sites != nullptr &&
            canonical_sites[ancestor->index] == canonical_sites[node->site->index]) {
            nesting = NESTING_IN_SAME_NAME;
        }
    }
    return nesting;
}

/* The part of the thread's lifetime that its totals cover. */
static double get_covered_time(const analysis_t *analysis, const thread_context_t *context)
{
    uint64_t start = MAX(context->start, analysis->selection.from);
    uint64_t end = MIN(context->end, analysis->selection.to ?: UINT64_MAX);

    if (analysis->history_range.is_used && context->process->has_history) {
        start = MAX(context->start, analysis->history_range.from);
        end = MIN(context->end, analysis->history_range.to);
    } else if (!analysis_uses_totals(analysis, context->process) && context->overwritten > 0) {
        start = MAX(start, context->log_start);
    }
    return (double)subtract_saturating(end, start) * (double)MAX(context->threads, 1);
}

/* Totals do not say in which scope a record other than a scope lies. But the part of their cost
 * that does not fit into the thread's time outside `node` must lie inside it. */
static double get_min_records_cost(double records_cost, const path_node_t *node, double thread_time)
{
    return fmax(records_cost - fmax(thread_time - (double)node->total, 0), 0);
}

static void add_paths(const thread_context_t *context, const GArray *node_array, void *data)
{
    site_aggregator_t *aggregator = data;
    const path_node_t *nodes = (const path_node_t *)node_array->data;
    g_autofree uint64_t *inner_counts = g_new0(uint64_t, node_array->len);
    double records_cost = get_records_cost(aggregator, context);
    double thread_time = get_covered_time(aggregator->analysis, context);

    for (guint i = node_array->len - 1; i > 0; i--) {
        const path_node_t *node = &nodes[i];
        const path_node_t *parent = &nodes[node->parent];
        nesting_t nesting = get_nesting(aggregator, nodes, node);
        uint64_t overhead = (uint64_t)((double)inner_counts[i] * context->process->scope_cost +
                                       get_min_records_cost(records_cost, node, thread_time));

        inner_counts[node->parent] += inner_counts[i] + node->count;
        if (site_is_path(node->site)) {
            continue;
        }
        if (node->site->kind == UCS_PROFILE_TYPE_PHASE && parent->site != nullptr &&
            parent->site->kind == UCS_PROFILE_TYPE_SCOPE &&
            !g_hash_table_contains(aggregator->owners, node->site)) {
            g_hash_table_insert(aggregator->owners, (void *)node->site, (void *)parent->site);
        }
        if (node->variance > 0 && parent->site != nullptr && parent->count > 0 &&
            !site_is_path(parent->site)) {
            stats_table_get(&aggregator->sites, parent->site)->inner_variance += node->variance;
        }
        if (nesting == NESTING_IN_SAME_NAME) {
            call_stats_t *stats = stats_table_get(&aggregator->sites, node->site);

            stats->total = subtract_saturating(stats->total, node->total);
        } else if (nesting == NESTING_NONE && node->count > 0 && overhead > 0) {
            stats_table_get(&aggregator->sites, node->site)->overhead += overhead;
        }
    }
}

void site_aggregator_add_context(site_aggregator_t *aggregator, const thread_context_t *context)
{
    if (aggregator->source == nullptr) {
        bool by_name = aggregator->canonical_sites != nullptr;
        totals_visitor_t visitor = {
            .on_site = add_site,
            .on_paths = aggregator->is_detailed || by_name ? add_paths : nullptr,
            .separates_unfinished = by_name,
            .accepts_history = true,
            .data = aggregator,
        };

        aggregator->source = totals_source_new(aggregator->analysis, &visitor);
    }
    aggregator->process = context->process;
    aggregator->records_cost = 0;
    aggregator->counted_records = 0;
    totals_source_visit_context(aggregator->source, context);
    aggregator->cost.records += get_records_cost(aggregator, context);
    /* A track runs on threads, whose time already includes it. */
    if (context->threads > 0) {
        aggregator->cost.thread_time += get_covered_time(aggregator->analysis, context);
    }
}

/* --- Results --- */

void site_aggregator_steal_entries(site_aggregator_t *aggregator, GArray *entries)
{
    stats_table_t *table = &aggregator->sites;

    for (guint i = 0; i < table->used_indices->len; i++) {
        uint32_t index = g_array_index(table->used_indices, uint32_t, i);
        const site_t *owner =
            g_hash_table_lookup(aggregator->owners, aggregator->analysis->profile->sites[index]);
        summary_entry_t entry = {.stats = table->handles[index],
                                 .site_index = index,
                                 .owner_index = owner != nullptr ? owner->index + 1 : 0};

        table->handles[index] = (stats_handle_t){};
        g_array_append_val(entries, entry);
    }
    stats_table_reset(table);
    g_hash_table_remove_all(aggregator->owners);
}
