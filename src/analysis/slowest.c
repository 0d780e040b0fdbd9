/* Keeps the slowest calls and requests of each name or site. */
#include "analysis/slowest.h"

#include "analysis/incidents.h"
#include "analysis/log_paths.h"
#include "analysis/totals_source.h"
#include "model/history.h"
#include "model/path.h"

/* The slowest calls so far of one group. */
typedef struct {
    guint indices[SLOWEST_PER_NAME]; /* into the builder's calls, by descending duration */
    guint count;
} top_list_t;

typedef struct {
    const analysis_t *analysis;
    uint32_t *list_indices; /* by site->index: the index of the first site of its group */
    top_list_t *lists;      /* by that index */
    uint64_t *thresholds;   /* by site->index; at most the threshold of the site's list */
    GArray *calls;          /* slow_call_t, of all lists */
    GString *path;          /* of the call being added */

    incidents_t *incidents;                /* by the index of the list */
    const thread_context_t *context;       /* whose period calls are being visited */
    const thread_context_t *nodes_context; /* of `nodes` */
    GArray *nodes;
} slowest_builder_t;

static void clear_call(void *call)
{
    g_ref_string_release(((slow_call_t *)call)->path);
}

static slow_call_t *get_call(const slowest_builder_t *builder, const top_list_t *list, guint rank)
{
    return &g_array_index(builder->calls, slow_call_t, list->indices[rank]);
}

/* The shortest duration that enters `list`. */
static uint64_t get_threshold(const slowest_builder_t *builder, const top_list_t *list)
{
    return list->count < SLOWEST_PER_NAME ? 0
                                          : get_call(builder, list, list->count - 1)->duration + 1;
}

/* In profile->sites, sites of one name are adjacent. Requests are grouped apart from calls. */
static uint32_t *create_list_indices(const profile_t *profile, grouping_t grouping)
{
    uint32_t *indices = g_new(uint32_t, profile->site_count);
    const site_t *first_sites[2] = {nullptr, nullptr}; /* of calls, and of requests */

    for (size_t i = 0; i < profile->site_count; i++) {
        const site_t *site = profile->sites[i];
        const site_t **first = &first_sites[site->kind == UCS_PROFILE_TYPE_REQUEST_NEW];

        if (grouping == GROUP_BY_SITE || *first == nullptr || (*first)->name != site->name) {
            *first = site;
        }
        indices[i] = (*first)->index;
    }
    return indices;
}

/* Appends the names of the scopes around `call`, outermost first, each followed by `;`. */
static void append_enclosing_path(GString *path, const profile_t *profile, const GArray *nodes,
                                  const slowest_call_t *call)
{
    const path_node_t *all = (const path_node_t *)nodes->data;
    const site_t *sites[TREE_DEPTH_MAX]; /* a ring that ends up with the outermost scopes */
    uint32_t index = nodes_find_index(nodes, call->node_id);
    size_t depth = 0;

    for (index = all[index].site == call->site ? all[index].parent : index;
         index != 0 && !site_is_path(all[index].site); index = all[index].parent) {
        sites[depth++ % TREE_DEPTH_MAX] = all[index].site;
    }
    for (const path_link_t *link = index ? profile_find_path(profile, all[index].site) : nullptr;
         link != nullptr; link = link->outer) {
        sites[depth++ % TREE_DEPTH_MAX] = link->scope;
    }
    for (size_t i = 1; i <= MIN(depth, TREE_DEPTH_MAX); i++) {
        g_string_append(path, i < TREE_DEPTH_MAX
                                  ? site_get_name(sites[(depth - i) % TREE_DEPTH_MAX])
                                  : "(other)");
        g_string_append_c(path, ';');
    }
}

/* Returns a reference to the path of `call`. The calls of one list mostly share theirs. */
static char *intern_path(const slowest_builder_t *builder, const top_list_t *list,
                         const slowest_call_t *call, const GArray *nodes)
{
    GString *path = g_string_truncate(builder->path, 0);

    if (nodes != nullptr) {
        append_enclosing_path(path, builder->analysis->profile, nodes, call);
    }
    g_string_append(path, site_get_name(call->site));
    for (guint i = 0; i < list->count; i++) {
        if (strcmp(get_call(builder, list, i)->path, path->str) == 0) {
            return g_ref_string_acquire(get_call(builder, list, i)->path);
        }
    }
    return g_ref_string_new(path->str);
}

/* A call may come from the stored slowest calls, from the period calls, and from the log. */
static bool is_duplicate(const slowest_builder_t *builder, const top_list_t *list,
                         const thread_context_t *context, const slowest_call_t *call)
{
    for (guint i = 0; i < list->count; i++) {
        const slow_call_t *listed = get_call(builder, list, i);

        if (listed->context == context && listed->param64 == call->param64 &&
            call_key_matches((call_key_t){listed->site, listed->begin, .end = listed->end},
                             call->site, call->begin, call->end)) {
            return true;
        }
    }
    return false;
}

/* Inserts `call`, whose duration is at least get_threshold(). */
static void insert_call(slowest_builder_t *builder, top_list_t *list, const slow_call_t *call)
{
    guint rank = MIN(list->count, SLOWEST_PER_NAME - 1);
    guint index;

    if (list->count < SLOWEST_PER_NAME) {
        list->indices[list->count++] = builder->calls->len;
        g_array_append_vals(builder->calls, call, 1);
    } else {
        clear_call(get_call(builder, list, rank));
        *get_call(builder, list, rank) = *call;
    }
    index = list->indices[rank];
    for (; rank > 0 && get_call(builder, list, rank - 1)->duration < call->duration; rank--) {
        list->indices[rank] = list->indices[rank - 1];
    }
    list->indices[rank] = index;
}

/* `list` is that of the call's site. */
static slow_call_t create_call(const slowest_builder_t *builder, const top_list_t *list,
                               const thread_context_t *context, const slowest_call_t *call,
                               const GArray *nodes)
{
    bool has_off_cpu_times =
        (context->process->extra & UCSPROF_EXTRA_CONTEXT_SWITCHES) && site_is_scope(call->site);

    return (slow_call_t){
        .site = call->site,
        .context = context,
        .tid = call->tid,
        .begin = call->begin,
        .end = call->end,
        .duration = call->duration,
        .error = site_is_coarse(call->site, context->process) ? MIN(call->duration, FAST_TICK)
                                                              : VALUE_UNKNOWN,
        .path = intern_path(builder, list, call, nodes),
        .param32 = call->param32,
        .param64 = call->param64,
        .blocked = has_off_cpu_times ? call->blocked : VALUE_UNKNOWN,
        .preempted = has_off_cpu_times ? call->preempted : VALUE_UNKNOWN,
        .is_split_estimated = call->is_split_estimated,
    };
}

static void add_call(const thread_context_t *context, const slowest_call_t *call,
                     const GArray *nodes, void *data)
{
    slowest_builder_t *builder = data;
    top_list_t *list;

    if (!builder->analysis->is_site_selected[call->site->index]) {
        builder->thresholds[call->site->index] = UINT64_MAX;
        return;
    }
    list = &builder->lists[builder->list_indices[call->site->index]];
    if (call->duration >= get_threshold(builder, list) &&
        !(analysis_has_range(builder->analysis) && is_duplicate(builder, list, context, call))) {
        slow_call_t created = create_call(builder, list, context, call, nodes);

        insert_call(builder, list, &created);
    }
    builder->thresholds[call->site->index] = get_threshold(builder, list);
}

/* --- The slowest calls of periods --- */

static const GArray *get_nodes(slowest_builder_t *builder, const thread_context_t *context)
{
    if (builder->nodes_context != context) {
        g_clear_pointer(&builder->nodes, g_array_unref);
        builder->nodes = context_read_nodes(context);
        builder->nodes_context = context;
    }
    return builder->nodes;
}

static void add_period_call(const slowest_call_t *call, void *data)
{
    slowest_builder_t *builder = data;
    const analysis_t *analysis = builder->analysis;
    uint32_t list_index = builder->list_indices[call->site->index];

    if (!analysis->is_site_selected[call->site->index] || call->end < analysis->selection.from ||
        (analysis->selection.to != 0 && call->end > analysis->selection.to)) {
        return;
    }
    incidents_add(builder->incidents, list_index, builder->context, call);
    /* Without a range, it is in the list already, or too short. */
    if (analysis_has_range(analysis) &&
        call->duration >= get_threshold(builder, &builder->lists[list_index])) {
        add_call(builder->context, call, get_nodes(builder, builder->context), builder);
    }
}

/* Appends to `selected` the period calls that `list` lacks: all, or only those of incidents. */
static void select_period_calls(slowest_builder_t *builder, uint32_t list_index, bool selects_all,
                                GArray *selected)
{
    const top_list_t *list = &builder->lists[list_index];
    uint64_t listed_ends[SLOWEST_PER_NAME];
    const period_call_t *latest;
    g_autoptr(GPtrArray) calls = nullptr;

    for (guint i = 0; i < list->count; i++) {
        listed_ends[i] = get_call(builder, list, i)->end;
    }
    calls = incidents_select(builder->incidents, list_index, listed_ends, list->count, selects_all,
                             &latest);
    for (guint i = 0; i < calls->len; i++) {
        period_call_t call = *(const period_call_t *)calls->pdata[i];

        call.is_latest_incident = calls->pdata[i] == latest;
        if (!is_duplicate(builder, list, call.context, &call.call)) {
            g_array_append_val(selected, call);
        }
    }
    for (guint i = 0; latest != nullptr && i < list->count; i++) {
        slow_call_t *listed = get_call(builder, list, i);

        listed->is_latest_incident = listed->context == latest->context &&
                                     listed->site == latest->call.site &&
                                     listed->begin == latest->call.begin;
    }
}

static int compare_by_context(const void *left, const void *right)
{
    return ORDER(((const period_call_t *)left)->context->index,
                 ((const period_call_t *)right)->context->index);
}

/* A thread that lives for a second may have no periods, but it is one in a longer run. */
static bool is_short_lived(const thread_context_t *context)
{
    const process_t *process = context->process;

    return process->has_history && context->finished &&
           context->end - context->start < 2 * HISTORY_RESOLUTION &&
           process->end - process->start >= 2 * HISTORY_RESOLUTION;
}

static void add_period_calls(slowest_builder_t *builder, bool selects_all)
{
    const analysis_t *analysis = builder->analysis;
    g_autoptr(GArray) selected = g_array_new(false, false, sizeof(period_call_t));
    g_autoptr(incidents_t) incidents = builder->incidents =
        incidents_new(MIN(analysis->profile->end, analysis->selection.to ?: UINT64_MAX));

    for (size_t i = 0; i < analysis->context_count; i++) {
        const thread_context_t *context = builder->context = analysis->contexts[i];

        context_visit_period_calls(context, add_period_call, builder);
        if (is_short_lived(context)) {
            context_visit_slowest_calls(context, add_period_call, builder);
        }
    }
    for (uint32_t i = 0; i < analysis->profile->site_count; i++) {
        if (incidents_has_group(incidents, i)) {
            select_period_calls(builder, i, selects_all, selected);
        }
    }
    /* So that each context's call paths are read once. */
    g_array_sort(selected, compare_by_context);
    for (guint i = 0; i < selected->len; i++) {
        const period_call_t *source = &g_array_index(selected, period_call_t, i);
        slow_call_t call =
            create_call(builder, &builder->lists[builder->list_indices[source->call.site->index]],
                        source->context, &source->call, get_nodes(builder, source->context));

        call.is_latest_incident = source->is_latest_incident;
        g_array_append_val(builder->calls, call);
    }
    g_clear_pointer(&builder->nodes, g_array_unref);
}

/* --- The result --- */

static int compare_by_duration(const void *left, const void *right)
{
    const slow_call_t *a = left;
    const slow_call_t *b = right;

    return ORDER(b->duration, a->duration)
               ?: ORDER(a->begin, b->begin)
                      ?: ORDER(a->context->index, b->context->index)
                             ?: ORDER(a->site->index, b->site->index);
}

static slowest_t *compute_slowest(const analysis_t *analysis, grouping_t grouping,
                                  bool has_all_periods)
{
    g_autofree uint32_t *list_indices = create_list_indices(analysis->profile, grouping);
    g_autofree top_list_t *lists = g_new0(top_list_t, analysis->profile->site_count);
    g_autofree uint64_t *thresholds = g_new0(uint64_t, analysis->profile->site_count);
    g_autoptr(GString) path = g_string_new(nullptr);
    GArray *calls = g_array_new(false, false, sizeof(slow_call_t));
    slowest_builder_t builder = {.analysis = analysis,
                                 .list_indices = list_indices,
                                 .lists = lists,
                                 .thresholds = thresholds,
                                 .calls = calls,
                                 .path = path};
    totals_visitor_t visitor = {
        .on_slow_call = add_call, .slow_call_thresholds = thresholds, .data = &builder};
    slowest_t *slowest = g_new(slowest_t, 1);

    *slowest = (slowest_t){calls, totals_visit_all(analysis, &visitor)};
    add_period_calls(&builder, has_all_periods);
    coverage_set_sampled(&slowest->coverage, analysis, SAMPLING_OMITS_SLOW_CALLS);
    g_array_set_clear_func(calls, clear_call);
    g_array_sort(calls, compare_by_duration);
    return slowest;
}

slowest_t *slowest_compute(const analysis_t *analysis, grouping_t grouping)
{
    return compute_slowest(analysis, grouping, false);
}

slowest_t *slowest_compute_all(const analysis_t *analysis)
{
    return compute_slowest(analysis, GROUP_BY_SITE, true);
}

void slowest_free(slowest_t *slowest)
{
    g_array_unref(slowest->calls);
    g_free(slowest);
}
