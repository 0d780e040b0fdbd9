/* A change is a consequence if it repeats another change of its name, if changes inside it account
 * for most of it, or if it is a rate that follows a latency or another rate. */
#include "analysis/change_causes.h"

#include "analysis/tree.h"

/* Inner changes explain an outer one if they add up to this share of it. */
constexpr double MIN_EXPLAINED_SHARE = 0.5;
/* A p99 is reported beside a p50 only if its ratio is this many times that of the p50. */
constexpr double MIN_TAIL_EXCESS = 3;
/* Rates change together if their ratios agree within this factor. */
constexpr double MAX_RATE_MISMATCH = 1.3;
/* A scope explains what it does not visibly lie in, if their changes agree within this factor. */
constexpr double MAX_SIZE_MISMATCH = 1.3;
/* Only so many changes on each side of a change are compared with it, which bounds the time. */
constexpr ptrdiff_t MAX_NEIGHBORS = 2000;

typedef struct {
    const analysis_t *analysis;
    change_t *changes;
    size_t count;
    uint64_t max_resolution;
    tree_t *tree;              /* computed when first needed */
    GHashTable *nodes_by_name; /* a GPtrArray of the tree's nodes for each name */
} cause_finder_t;

/* The changes that may be simultaneous with one. */
typedef struct {
    change_t *first;
    change_t *end;
} neighbors_t;

static bool is_latency(const change_t *change)
{
    return change->metric != CHANGE_OF_RATE;
}

static double get_difference(const change_t *change)
{
    return change->after.value - change->before.value;
}

/* Infinite for a rate that starts or stops. */
static double get_log_ratio(const change_t *change)
{
    return log(change->after.value) - log(change->before.value);
}

static bool is_simultaneous(const change_t *first, const change_t *second)
{
    return first != second && MAX(first->time, second->time) - MIN(first->time, second->time) <=
                                  first->resolution + second->resolution;
}

/* True if both are changes of latency at one time and in one direction. */
static bool is_parallel_latency(const change_t *first, const change_t *second)
{
    return is_latency(first) && is_latency(second) && is_simultaneous(first, second) &&
           get_difference(first) * get_difference(second) > 0;
}

static neighbors_t find_neighbors(const cause_finder_t *finder, change_t *change)
{
    uint64_t distance = change->resolution + finder->max_resolution;
    neighbors_t neighbors = {change, change + 1};

    while (neighbors.first > finder->changes && change - neighbors.first < MAX_NEIGHBORS &&
           change->time - neighbors.first[-1].time <= distance) {
        neighbors.first--;
    }
    while (neighbors.end < finder->changes + finder->count &&
           neighbors.end - change < MAX_NEIGHBORS &&
           neighbors.end->time - change->time <= distance) {
        neighbors.end++;
    }
    return neighbors;
}

static void add_related(change_t *cause, const history_series_t *series)
{
    cause->related_count++;
    if (cause->related == nullptr || series->total > cause->related->total) {
        cause->related = series;
    }
}

/* --- Latency --- */

static void free_nodes(void *nodes)
{
    g_ptr_array_unref(nodes);
}

static void compute_tree(cause_finder_t *finder)
{
    g_autoptr(analysis_t) whole_run = analysis_create_subset(finder->analysis, &(subset_t){});

    whole_run->selection.from = whole_run->selection.to = 0;
    finder->tree = tree_compute(whole_run);
    finder->nodes_by_name = g_hash_table_new_full(nullptr, nullptr, nullptr, free_nodes);
    for (tree_node_t *node = finder->tree->root; (node = tree_next(node)) != nullptr;) {
        GPtrArray *nodes = g_hash_table_lookup(finder->nodes_by_name, node->site->name);

        if (nodes == nullptr) {
            nodes = g_ptr_array_new();
            g_hash_table_insert(finder->nodes_by_name, (void *)node->site->name, nodes);
        }
        g_ptr_array_add(nodes, node);
    }
}

static bool has_ancestor(const tree_node_t *node, const char *name)
{
    for (node = node->parent; node->site != nullptr; node = node->parent) {
        if (node->site->name == name) {
            return true;
        }
    }
    return false;
}

static bool is_scope(const history_series_t *series)
{
    return series->kind == HISTORY_OF_CALLS && site_is_scope(series->site);
}

/* The average number of calls of `inner` within one of `outer`. */
static double count_inner_calls(cause_finder_t *finder, const history_series_t *outer,
                                const history_series_t *inner)
{
    const GPtrArray *inner_nodes;
    const GPtrArray *outer_nodes;
    double inner_count = 0;
    double outer_count = 0;

    if (outer->kind == HISTORY_OF_REQUESTS && inner->kind == HISTORY_OF_STAGE) {
        return inner->request->name == outer->site->name
                   ? (double)inner->count / (double)MAX(outer->count, 1)
                   : 0;
    }
    if (!is_scope(outer) || !is_scope(inner)) {
        return 0;
    }
    if (finder->tree == nullptr) {
        compute_tree(finder);
    }
    inner_nodes = g_hash_table_lookup(finder->nodes_by_name, inner->site->name);
    outer_nodes = g_hash_table_lookup(finder->nodes_by_name, outer->site->name);
    for (guint i = 0; inner_nodes != nullptr && i < inner_nodes->len; i++) {
        const tree_node_t *node = inner_nodes->pdata[i];

        inner_count += has_ancestor(node, outer->site->name) ? (double)node->count : 0;
    }
    for (guint i = 0; inner_count > 0 && outer_nodes != nullptr && i < outer_nodes->len; i++) {
        outer_count += (double)((const tree_node_t *)outer_nodes->pdata[i])->count;
    }
    return inner_count / fmax(outer_count, 1);
}

static void drop_if_repeated(const cause_finder_t *finder, change_t *tail)
{
    neighbors_t neighbors = find_neighbors(finder, tail);

    for (const change_t *median = neighbors.first; median < neighbors.end; median++) {
        tail->is_consequence |=
            median->series == tail->series && median->metric == CHANGE_OF_P50 &&
            is_parallel_latency(median, tail) &&
            fabs(get_log_ratio(tail)) < fabs(get_log_ratio(median)) + log(MIN_TAIL_EXCESS);
    }
}

/* The ns by which `call_count` calls of `inner` change the metric of `outer`. One slow inner call
 * makes an outer call slow, so it counts in full for a p99. If the inner median changes, the
 * outer p99 changes by more, in proportion to its distance from the average. */
static double scale_difference(const change_t *outer, const change_t *inner, double call_count)
{
    if (outer->metric == CHANGE_OF_P99 && call_count > 0) {
        double spread = inner->metric == CHANGE_OF_P50
                            ? outer->before.value / fmax(outer->before.average, 1)
                            : 1;

        return fabs(get_difference(inner)) * fmax(call_count, 1) *
               CLAMP(spread, 1, MIN_TAIL_EXCESS);
    }
    return call_count * fabs(inner->metric == CHANGE_OF_P50
                                 ? get_difference(inner)
                                 : inner->after.average - inner->before.average);
}

/* The profile does not say which scopes run during a request or a span. There, the evidence is that
 * the same metric changed at the same time, and by the same amount. */
static double get_contribution(cause_finder_t *finder, const change_t *outer, const change_t *inner)
{
    double difference;

    if (inner->series == outer->series || !is_parallel_latency(outer, inner)) {
        return 0;
    }
    if (is_scope(outer->series) || !is_scope(inner->series)) {
        return scale_difference(outer, inner,
                                count_inner_calls(finder, outer->series, inner->series));
    }
    difference = scale_difference(outer, inner, inner->after.rate / outer->after.rate);
    return inner->metric == outer->metric &&
                   fabs(log(difference / fabs(get_difference(outer)))) < log(MAX_SIZE_MISMATCH)
               ? difference
               : 0;
}

/* Only changes that are no consequences yet count as causes, so of scopes that call each other, one
 * always remains. Sets causes[index of `outer`] to the largest contributor. */
static void find_inner_cause(cause_finder_t *finder, change_t *outer, change_t **causes)
{
    neighbors_t neighbors = find_neighbors(finder, outer);
    change_t *largest = nullptr;
    double largest_contribution = 0;
    double sum = 0;

    for (change_t *inner = neighbors.first; inner < neighbors.end; inner++) {
        double contribution = inner->is_consequence ? 0 : get_contribution(finder, outer, inner);

        sum += contribution;
        if (contribution > largest_contribution) {
            largest_contribution = contribution;
            largest = inner;
        }
    }
    if (sum >= MIN_EXPLAINED_SHARE * fabs(get_difference(outer))) {
        outer->is_consequence = true;
        causes[outer - finder->changes] = largest;
    }
}

static change_t *get_root_cause(const cause_finder_t *finder, change_t **causes, change_t *change)
{
    while (causes[change - finder->changes] != nullptr) {
        change = causes[change - finder->changes];
    }
    return change;
}

/* A series counts once for a cause, although both of its percentiles may have changed. */
static void add_to_root_cause(const cause_finder_t *finder, change_t **causes, change_t *outer)
{
    change_t *root = get_root_cause(finder, causes, outer);

    for (change_t *other = find_neighbors(finder, outer).first; other < outer; other++) {
        if (other->series == outer->series && get_root_cause(finder, causes, other) == root) {
            return;
        }
    }
    if (root->series != outer->series) {
        add_related(root, outer->series);
    }
}

static void assign_latency_causes(cause_finder_t *finder)
{
    g_autofree change_t **causes = g_new0(change_t *, finder->count);
    change_t *end = finder->changes + finder->count;

    for (change_t *change = finder->changes; change < end; change++) {
        if (change->metric == CHANGE_OF_P99) {
            drop_if_repeated(finder, change);
        }
    }
    /* Scopes come first, so that only the innermost remain to explain a request. */
    for (int pass = 0; pass < 2; pass++) {
        for (change_t *change = finder->changes; change < end; change++) {
            if (is_latency(change) && !change->is_consequence &&
                is_scope(change->series) == (pass == 0)) {
                find_inner_cause(finder, change, causes);
            }
        }
    }
    for (change_t *change = finder->changes; change < end; change++) {
        add_to_root_cause(finder, causes, change);
    }
}

/* --- Rates --- */

static bool is_parallel_rate(const change_t *first, const change_t *second)
{
    double first_ratio = get_log_ratio(first);
    double second_ratio = get_log_ratio(second);

    return !is_latency(second) && is_simultaneous(first, second) &&
           first->series != second->series &&
           (first_ratio == second_ratio ||
            fabs(first_ratio - second_ratio) < log(MAX_RATE_MISMATCH));
}

/* In a closed loop, the time between calls changes by as much as their duration does. */
static bool follows_latency(neighbors_t neighbors, const change_t *rate)
{
    double period_difference = 1e9 / rate->after.value - 1e9 / rate->before.value;

    for (const change_t *latency = neighbors.first; latency < neighbors.end; latency++) {
        if (latency->series == rate->series && is_latency(latency) &&
            is_simultaneous(latency, rate)) {
            return (rate->after.average - rate->before.average) / period_difference >=
                   MIN_EXPLAINED_SHARE;
        }
    }
    return false;
}

/* Of the rates that change together with `rate`, only that of the largest total remains. None
 * remains if one of them follows its latency. */
static void group_rates(const cause_finder_t *finder, change_t *rate)
{
    g_autoptr(GPtrArray) group = g_ptr_array_new();
    neighbors_t neighbors = find_neighbors(finder, rate);
    change_t *leader = rate;
    bool is_closed_loop = false;

    for (change_t *other = neighbors.first; other < neighbors.end; other++) {
        if (other == rate || (!other->is_consequence && other->related_count == 0 &&
                              is_parallel_rate(rate, other))) {
            g_ptr_array_add(group, other);
            leader = other->series->total > leader->series->total ? other : leader;
            is_closed_loop = is_closed_loop || follows_latency(neighbors, other);
        }
    }
    for (guint i = 0; i < group->len; i++) {
        change_t *member = group->pdata[i];

        member->is_consequence = is_closed_loop || member != leader;
        if (member != leader) {
            add_related(leader, member->series);
        }
    }
}

void change_causes_assign(const analysis_t *analysis, GArray *changes)
{
    cause_finder_t finder = {analysis, (change_t *)changes->data, .count = changes->len};

    if (changes->len == 0) {
        return;
    }
    g_array_sort(changes, compare_changes_by_time);
    for (size_t i = 0; i < finder.count; i++) {
        finder.max_resolution = MAX(finder.max_resolution, finder.changes[i].resolution);
    }
    assign_latency_causes(&finder);
    for (change_t *change = finder.changes; change < finder.changes + finder.count; change++) {
        if (!is_latency(change) && !change->is_consequence && change->related_count == 0) {
            group_rates(&finder, change);
        }
    }
    g_clear_pointer(&finder.tree, tree_free);
    g_clear_pointer(&finder.nodes_by_name, g_hash_table_unref);
}
