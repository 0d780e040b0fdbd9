/* Derives each thread's work in a region from its call paths: the self time of all scopes under the
 * region, other than waits. The names are those of adapters/openmp/constructs.c. */
#include "analysis/imbalance.h"

#include "analysis/distribution.h"
#include "analysis/stats_table.h"
#include "analysis/totals_source.h"
#include "common/filter.h"
#include "model/path.h"

typedef struct {
    const thread_context_t *context;
    thread_load_t load;
    double sampling_variance;
    uint64_t call_count; /* of the implicit task */
} member_t;

typedef struct {
    const site_t *site;
    uint64_t call_count;
    uint64_t wall_time;
    GArray *members; /* member_t, in the order of their contexts */
} region_t;

/* The state for one process. */
typedef struct {
    const analysis_t *analysis;
    GHashTable *regions;   /* region_t, by the location in its name */
    stats_table_t sites;   /* the adapter's, in the current context */
    GHashTable *variances; /* double, by site: of one call in the current context */
} collector_t;

/* Returns the location in the name of `site`, or nullptr unless the name starts with `prefix`. */
static const char *get_location(const site_t *site, const char *prefix)
{
    return site_is_openmp(site) && g_str_has_prefix(site->name, prefix)
               ? site->name + strlen(prefix)
               : nullptr;
}

static const char *get_region_location(const site_t *site)
{
    return get_location(site, "omp parallel");
}

/* The name of a wait scope has no location. */
static bool is_wait(const site_t *site)
{
    return site_is_scope(site) && site_is_openmp(site) && g_str_has_suffix(site->name, " wait");
}

static void free_region(void *data)
{
    region_t *region = data;

    g_array_unref(region->members);
    g_free(region);
}

/* Returns nullptr if `location` is. */
static region_t *get_region(const collector_t *collector, const char *location)
{
    region_t *region = location ? g_hash_table_lookup(collector->regions, location) : nullptr;

    if (region == nullptr && location != nullptr) {
        region = g_new(region_t, 1);
        *region = (region_t){.members = g_array_new(false, false, sizeof(member_t))};
        g_hash_table_insert(collector->regions, (void *)location, region);
    }
    return region;
}

static member_t *get_member(region_t *region, const thread_context_t *context)
{
    GArray *members = region->members;

    if (members->len == 0 ||
        g_array_index(members, member_t, members->len - 1).context != context) {
        g_array_append_vals(members, &(member_t){.context = context}, 1);
    }
    return &g_array_index(members, member_t, members->len - 1);
}

static void add_site(const site_totals_t *totals, void *data)
{
    collector_t *collector = data;

    if (site_is_openmp(totals->site)) {
        call_stats_add_totals(stats_table_get(&collector->sites, totals->site), totals, true);
    }
}

/* Takes the counts from the sites, where they are exact under the fast clock too. */
static void flush_sites(collector_t *collector, const thread_context_t *context)
{
    const GArray *indices = collector->sites.used_indices;

    g_hash_table_remove_all(collector->variances);
    for (guint i = 0; i < indices->len; i++) {
        const site_t *site = context->process->profile->sites[g_array_index(indices, uint32_t, i)];
        const call_stats_t *stats = stats_table_get(&collector->sites, site);
        region_t *region = get_region(collector, get_region_location(site));
        region_t *joined = get_region(collector, get_location(site, "omp implicit task"));

        if (region != nullptr) {
            region->site = region->site ?: site;
            region->call_count += stats->count;
            region->wall_time += stats->total;
        } else if (joined != nullptr && stats->count > 0) {
            get_member(joined, context)->call_count += stats->count;
        }
        if (stats->histogram.weight > 0) {
            g_auto(distribution_t) distribution = distribution_create(&stats->histogram);
            double variance = distribution_get_moments(&distribution, INFINITY).variance;

            g_hash_table_insert(collector->variances, (void *)site,
                                g_memdup2(&variance, sizeof(variance)));
        }
    }
    stats_table_reset(&collector->sites);
}

/* Returns the region whose threads run the children of a node of `site`, or nullptr if the node is
 * neither a region nor a worker's inherited path to one. */
static region_t *find_started_region(const collector_t *collector, const site_t *site)
{
    if (site_is_path(site)) {
        const path_link_t *link = profile_find_path(collector->analysis->profile, site);

        site = link ? link->scope : site;
    }
    return get_region(collector, get_region_location(site));
}

static void add_paths(const thread_context_t *context, const GArray *nodes, void *data)
{
    collector_t *collector = data;
    g_autofree region_t **regions = g_new0(region_t *, nodes->len);

    flush_sites(collector, context);
    for (guint i = 1; i < nodes->len; i++) {
        const path_node_t *node = &g_array_index(nodes, path_node_t, i);
        region_t *started = find_started_region(collector, node->site);
        const double *call_variance = g_hash_table_lookup(collector->variances, node->site);
        member_t *member;

        regions[i] = started ?: regions[node->parent];
        if (regions[node->parent] == nullptr) {
            continue;
        }
        member = get_member(regions[node->parent], context);
        /* A nested region is work as a whole. */
        member->load.work += started ? node->total : is_wait(node->site) ? 0 : node->self;
        member->load.variance += call_variance ? *call_variance * (double)node->count : 0;
        member->sampling_variance += node->variance;
    }
}

/* A wait that the filter disables would count as work. */
static bool lacks_waits(const process_t *process)
{
    const profile_t *profile = process->profile;

    for (size_t i = 0; process->filter[0] != '\0' && i < profile->site_count; i++) {
        const site_t *site = profile->sites[i];

        if (is_wait(site)) {
            ucsprof_filter_action_t action =
                ucsprof_filter_get_action(process->filter, site->name, site->domain, false);

            if (action == UCSPROF_FILTER_OFF || action == UCSPROF_FILTER_OFF_TREE) {
                return true;
            }
        }
    }
    return false;
}

static bool is_incomplete(const analysis_t *analysis, const coverage_t *coverage,
                          const process_t *process)
{
    return process->damaged || process->dropped > 0 || lacks_waits(process) ||
           (!analysis_uses_details(analysis, process) &&
            (process->is_sampled || coverage->complete_from_time > analysis->selection.from));
}

/* The edge of a time range, or the end of a snapshot, may cut through one call. */
static bool has_varying_team(const analysis_t *analysis, const region_t *region,
                             const process_t *process)
{
    uint64_t tolerance = analysis_has_range(analysis) || process->ended != UCSPROF_ENDED_EXIT;

    for (guint i = 0; i < region->members->len; i++) {
        const member_t *member = &g_array_index(region->members, member_t, i);

        if (member->call_count + tolerance < region->call_count || member->context->threads > 1) {
            return true;
        }
    }
    return false;
}

static void decide_row(imbalance_row_t *row, const region_t *region)
{
    const member_t *members = (const member_t *)region->members->data;
    g_autofree thread_load_t *loads = g_new(thread_load_t, row->thread_count);

    for (uint32_t i = 0; i < row->thread_count; i++) {
        loads[i] = members[i].load;
        loads[i].variance += members[i].sampling_variance;
    }
    row->verdict = imbalance_decide(loads, row->thread_count, row->call_count, row->wall_time);
    row->outlier = members[row->verdict.thread].context;
    row->outlier_work = members[row->verdict.thread].load.work;
}

/* `region` has members. */
static imbalance_row_t create_row(const region_t *region, const process_t *process)
{
    imbalance_row_t row = {region->site,         process,
                           region->call_count,   region->wall_time,
                           region->members->len, .min_work = UINT64_MAX};
    double max_variance = 0;
    double sum = 0;

    for (guint i = 0; i < region->members->len; i++) {
        const member_t *member = &g_array_index(region->members, member_t, i);

        if (member->load.work >= row.max_work) {
            row.max_work = member->load.work;
            row.slowest = member->context;
        }
        row.min_work = MIN(row.min_work, member->load.work);
        max_variance = fmax(max_variance, member->sampling_variance);
        sum += (double)member->load.work;
    }
    row.mean_work = MIN((uint64_t)fmin(sum / row.thread_count, 0x1p63), row.max_work);
    row.error = get_standard_error(max_variance);
    return row;
}

static void add_rows(imbalance_t *imbalance, const collector_t *collector, const process_t *process)
{
    const analysis_t *analysis = collector->analysis;
    bool lacks_data = is_incomplete(analysis, &imbalance->coverage, process);
    GHashTableIter iterator;
    void *value;

    g_hash_table_iter_init(&iterator, collector->regions);
    while (g_hash_table_iter_next(&iterator, nullptr, &value)) {
        const region_t *region = value;
        imbalance_row_t row;

        if (region->call_count == 0 || region->members->len == 0 ||
            !analysis->is_site_selected[region->site->index]) {
            continue;
        }
        row = create_row(region, process);
        if (lacks_data) {
            row.verdict.outcome = IMBALANCE_INCOMPLETE;
        } else if (has_varying_team(analysis, region, process)) {
            row.verdict.outcome = IMBALANCE_VARYING_TEAM;
        } else if (row.thread_count == 1) {
            row.verdict.outcome = IMBALANCE_SINGLE_THREAD;
        } else {
            decide_row(&row, region);
        }
        g_array_append_val(imbalance->rows, row);
    }
}

static int compare_by_imbalance(const void *left, const void *right)
{
    const imbalance_row_t *a = left;
    const imbalance_row_t *b = right;

    return ORDER(b->max_work - b->mean_work, a->max_work - a->mean_work)
               ?: ORDER(a->process->index, b->process->index)
               ?: ORDER(a->site->index, b->site->index);
}

imbalance_t *imbalance_compute(const analysis_t *analysis)
{
    g_autoptr(GHashTable) regions =
        g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, free_region);
    g_autoptr(GHashTable) variances = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    collector_t collector = {analysis, regions, .variances = variances};
    g_autoptr(totals_source_t) source = totals_source_new(
        analysis,
        &(totals_visitor_t){.on_site = add_site, .on_paths = add_paths, .data = &collector});
    imbalance_t *imbalance = g_new(imbalance_t, 1);

    *imbalance = (imbalance_t){g_array_new(false, false, sizeof(imbalance_row_t)),
                               coverage_compute(analysis, analysis_uses_details)};
    if (!profile_has_parallel_regions(analysis->profile)) {
        return imbalance;
    }
    stats_table_init(&collector.sites, analysis->profile->site_count);
    for (size_t i = 0; i < analysis->process_count; i++) {
        const selected_process_t *selected = &analysis->processes[i];

        analysis_report_progress(analysis, selected);
        for (size_t j = 0; j < selected->context_count; j++) {
            totals_source_visit_context(source, selected->contexts[j]);
        }
        add_rows(imbalance, &collector, selected->process);
        g_hash_table_remove_all(regions);
    }
    stats_table_clear(&collector.sites);
    g_array_sort(imbalance->rows, compare_by_imbalance);
    return imbalance;
}

void imbalance_free(imbalance_t *imbalance)
{
    g_array_unref(imbalance->rows);
    g_free(imbalance);
}

bool profile_has_parallel_regions(const profile_t *profile)
{
    for (size_t i = 0; i < profile->site_count; i++) {
        if (get_region_location(profile->sites[i]) != nullptr) {
            return true;
        }
    }
    return false;
}
