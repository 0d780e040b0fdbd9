/* Finds and adds the rows and stages of requests, and sorts the stages. */
#include "analysis/request_table.h"

constexpr int SIZE_CLASS_COUNT = 33;

/* A linear search finds a row's first stages faster than a hash table. */
constexpr int LINEAR_SEARCH_STAGES = 8;

/* Further successors of one stage are ignored, which bounds the time to find one. */
constexpr int MAX_SUCCESSORS = 64;

static void free_stage(void *data)
{
    stage_t *stage = data;

    call_stats_clear(&stage->stats);
    histogram_clear(&stage->by_lifetime);
    g_clear_pointer(&stage->successors, g_ptr_array_unref);
    g_free(stage);
}

static void free_row(void *data)
{
    request_row_t *row = data;

    call_stats_clear(&row->stats);
    g_ptr_array_unref(row->stages);
    g_clear_pointer(&row->stages_by_name, g_hash_table_unref);
    g_clear_pointer(&row->first_stages, g_ptr_array_unref);
    g_free(row);
}

void request_table_init(request_table_t *table, const analysis_t *analysis, grouping_t grouping)
{
    *table = (request_table_t){analysis, grouping,
                               g_hash_table_new_full(nullptr, nullptr, nullptr, g_free),
                               g_ptr_array_new_with_free_func(free_row)};
}

static void add_stratum(strata_t *strata, const accumulator_t *accumulator)
{
    double count = (double)accumulator->count;
    double mean = (double)accumulator->total / count;
    double excess = accumulator->samples != 0
                        ? fmax(count * count / (double)accumulator->samples - count, 0)
                        : 0;

    strata->excess += excess;
    strata->first_moment += excess * mean;
    strata->second_moment += excess * mean * mean;
}

/* The variance from how many sampled requests fell into each accumulator, or into none of them.
 * `excess` is that of all the requests among which they were sampled. */
static double get_membership_variance(const strata_t *strata, double excess)
{
    return strata->excess > 0
               ? fmax(strata->second_moment - strata->first_moment * strata->first_moment /
                                                  fmax(excess, strata->excess),
                      0)
               : 0;
}

/* A stored variance takes the count of a stage or a size class as known. `data` is the table, and
 * `group` the rows of one site or name. */
static void complete_variances(void *, void *group, void *data)
{
    bool by_size = ((const request_table_t *)data)->grouping == GROUP_BY_SIZE;
    int row_count = by_size ? SIZE_CLASS_COUNT : 1;
    request_row_t **rows = group;
    double excess = 0;

    for (int i = 0; i < row_count; i++) {
        excess += rows[i] != nullptr ? rows[i]->strata.excess : 0;
    }
    for (int i = 0; i < row_count; i++) {
        if (rows[i] != nullptr && by_size) {
            rows[i]->stats.variance += get_membership_variance(&rows[i]->strata, excess);
        }
        for (guint k = 0; rows[i] != nullptr && k < rows[i]->stages->len; k++) {
            stage_t *stage = rows[i]->stages->pdata[k];

            stage->stats.variance += get_membership_variance(&stage->strata, excess);
        }
    }
}

GPtrArray *request_table_finish(request_table_t *table)
{
    g_hash_table_foreach(table->groups, complete_variances, table);
    g_clear_pointer(&table->groups, g_hash_table_unref);
    return g_steal_pointer(&table->rows);
}

static void *get_group_key(const request_table_t *table, const site_t *site)
{
    return table->grouping == GROUP_BY_NAME ? (void *)site->name : (void *)site;
}

static unsigned get_row_index(const request_table_t *table, unsigned size_class)
{
    return table->grouping == GROUP_BY_SIZE ? MIN(size_class, SIZE_CLASS_COUNT - 1) : 0;
}

request_row_t *request_table_get_row(request_table_t *table, const site_t *site,
                                     unsigned size_class)
{
    bool by_size = table->grouping == GROUP_BY_SIZE;
    void *key = get_group_key(table, site);
    request_row_t **rows = g_hash_table_lookup(table->groups, key);

    if (rows == nullptr) {
        rows = g_new0(request_row_t *, by_size ? SIZE_CLASS_COUNT : 1);
        g_hash_table_insert(table->groups, key, rows);
    }
    size_class = get_row_index(table, size_class);
    if (rows[size_class] == nullptr) {
        rows[size_class] = g_new(request_row_t, 1);
        *rows[size_class] =
            (request_row_t){site, size_class, .stages = g_ptr_array_new_with_free_func(free_stage)};
        g_ptr_array_add(table->rows, rows[size_class]);
    }
    return rows[size_class];
}

static stage_t *find_stage(const request_row_t *row, const char *name)
{
    for (guint i = 0; i < MIN(row->stages->len, LINEAR_SEARCH_STAGES); i++) {
        stage_t *stage = row->stages->pdata[i];

        if (stage->site->name == name) {
            return stage;
        }
    }
    return row->stages_by_name != nullptr ? g_hash_table_lookup(row->stages_by_name, name)
                                          : nullptr;
}

stage_t *request_row_get_stage(request_row_t *row, const site_t *site)
{
    stage_t *stage = find_stage(row, site->name);

    if (stage == nullptr) {
        stage = g_new0(stage_t, 1);
        stage->site = site;
        g_ptr_array_add(row->stages, stage);
        if (row->stages->len > LINEAR_SEARCH_STAGES) {
            row->stages_by_name = row->stages_by_name ?: g_hash_table_new(nullptr, nullptr);
            g_hash_table_insert(row->stages_by_name, (void *)site->name, stage);
        }
    }
    return stage;
}

void request_row_add_transition(request_row_t *row, stage_t *previous, stage_t *stage)
{
    GPtrArray **successors = previous != nullptr ? &previous->successors : &row->first_stages;

    if (G_LIKELY(stage->last_previous == (previous ?: stage))) {
        return;
    }
    stage->last_previous = previous ?: stage;
    *successors = *successors ?: g_ptr_array_new();
    if ((*successors)->len < MAX_SUCCESSORS && !g_ptr_array_find(*successors, stage, nullptr)) {
        g_ptr_array_add(*successors, stage);
    }
}

static void add_stage_accumulator(request_row_t *row, const accumulator_t *accumulator)
{
    const site_t *previous_site = accumulator->previous_stage;
    stage_t *previous = previous_site != nullptr && previous_site != accumulator->site
                            ? request_row_get_stage(row, previous_site)
                            : nullptr;
    stage_t *stage = request_row_get_stage(row, accumulator->stage);

    call_stats_add_accumulator(&stage->stats, accumulator, true);
    add_stratum(&stage->strata, accumulator);
    if (previous_site != nullptr) {
        request_row_add_transition(row, previous, stage);
    }
}

void request_table_add_accumulator(const accumulator_t *accumulator, void *data)
{
    request_table_t *table = data;
    request_row_t *row;

    if (accumulator->kind < UCSPROF_ACCUMULATOR_OF_LIFETIME ||
        accumulator->kind > UCSPROF_ACCUMULATOR_OF_TAIL ||
        !table->analysis->is_site_selected[accumulator->site->index] ||
        (accumulator->kind != UCSPROF_ACCUMULATOR_OF_TAIL && accumulator->count == 0)) {
        return;
    }
    row = request_table_get_row(table, accumulator->site, accumulator->size_class);
    if (accumulator->kind == UCSPROF_ACCUMULATOR_OF_LIFETIME) {
        call_stats_add_accumulator(&row->stats, accumulator, true);
        add_stratum(&row->strata, accumulator);
    } else if (accumulator->kind == UCSPROF_ACCUMULATOR_OF_STAGE) {
        add_stage_accumulator(row, accumulator);
    } else {
        accumulator_add_histogram(accumulator,
                                  &request_row_get_stage(row, accumulator->stage)->by_lifetime);
    }
}

/* --- The order of stages --- */

void request_table_add_stage_order(const accumulator_t *accumulator, void *data)
{
    const request_table_t *table = data;
    request_row_t **rows =
        accumulator->previous_stage != nullptr
            ? g_hash_table_lookup(table->groups, get_group_key(table, accumulator->site))
            : nullptr;
    request_row_t *row =
        rows != nullptr ? rows[get_row_index(table, accumulator->size_class)] : nullptr;
    stage_t *stage = row != nullptr ? find_stage(row, accumulator->stage->name) : nullptr;

    if (stage != nullptr) {
        bool is_first = accumulator->previous_stage == accumulator->site;

        request_row_add_transition(
            row, is_first ? nullptr : find_stage(row, accumulator->previous_stage->name), stage);
    }
}

typedef struct {
    stage_t *stage;
    guint next_successor;
} search_frame_t;

typedef struct {
    GHashTable *visited;
    GArray *stack;        /* search_frame_t; a row may have too many stages for recursion */
    GPtrArray *postorder; /* stage_t * */
} stage_search_t;

static void push_if_unvisited(stage_search_t *search, stage_t *stage)
{
    if (g_hash_table_add(search->visited, stage)) {
        search_frame_t frame = {stage, 0};

        g_array_append_val(search->stack, frame);
    }
}

static void search_depth_first(stage_search_t *search, stage_t *start)
{
    push_if_unvisited(search, start);
    while (search->stack->len > 0) {
        search_frame_t *top = &g_array_index(search->stack, search_frame_t, search->stack->len - 1);
        const GPtrArray *successors = top->stage->successors;

        if (successors != nullptr && top->next_successor < successors->len) {
            push_if_unvisited(search, successors->pdata[top->next_successor++]);
        } else {
            g_ptr_array_add(search->postorder, top->stage);
            g_array_set_size(search->stack, search->stack->len - 1);
        }
    }
}

static int compare_free_last(const void *left, const void *right)
{
    return ORDER((*(stage_t *const *)left)->site->kind == UCS_PROFILE_TYPE_REQUEST_FREE,
                 (*(stage_t *const *)right)->site->kind == UCS_PROFILE_TYPE_REQUEST_FREE);
}

/* Reverse postorder is a topological order. It also puts a successor that was seen later before one
 * that was seen earlier. That is right for stored totals, which have only the first transition to
 * each stage: a later successor starts a detour that rejoins the earlier path. Stages without a
 * known transition, as in older files, keep the order in which they were first seen. */
void request_row_sort_stages(request_row_t *row)
{
    g_autoptr(GHashTable) visited = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(search_frame_t));
    g_autoptr(GPtrArray) postorder = g_ptr_array_new();
    stage_search_t search = {visited, stack, postorder};
    guint stage_count = row->stages->len;

    for (guint i = 0; row->first_stages != nullptr && i < row->first_stages->len; i++) {
        search_depth_first(&search, row->first_stages->pdata[i]);
    }
    for (guint i = stage_count; i > 0; i--) {
        search_depth_first(&search, row->stages->pdata[i - 1]);
    }
    for (guint i = 0; i < stage_count; i++) {
        row->stages->pdata[i] = postorder->pdata[stage_count - 1 - i];
    }
    g_ptr_array_sort(row->stages, compare_free_last); /* stable */
    g_clear_pointer(&row->stages_by_name, g_hash_table_unref);
}
