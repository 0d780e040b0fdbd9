/* Assigns a process's spans and requests to tracks. */
#include "timeline/track_pools.h"

typedef struct {
    uint64_t time; /* from which the track is free */
    uint64_t id;
    uint32_t sink_tag;
} free_track_t;

/* The free tracks of one site. A request takes the track that was released last, so the stack
 * usually avoids the tree. */
typedef struct {
    GTree *tree;
    GArray *stack;       /* sorted, and every element follows every key of `tree` */
    free_track_t latest; /* the greatest that was ever released */
} pool_t;

struct track_pools {
    const emitter_t *emitter;
    GHashTable *by_name;
    const interned_name_t *cached_name; /* with the next, the latest lookup in by_name */
    pool_t *cached_pool;
};

static int compare_free_tracks(const void *left, const void *right, void *)
{
    const free_track_t *a = left;
    const free_track_t *b = right;

    return ORDER(a->time, b->time) ?: ORDER(a->id, b->id);
}

static void free_pool(void *data)
{
    pool_t *pool = data;

    g_tree_destroy(pool->tree);
    g_array_unref(pool->stack);
    g_free(pool);
}

track_pools_t *track_pools_new(const emitter_t *emitter)
{
    track_pools_t *pools = g_new(track_pools_t, 1);

    *pools = (track_pools_t){
        emitter, .by_name = g_hash_table_new_full(nullptr, nullptr, nullptr, free_pool)};
    return pools;
}

void track_pools_free(track_pools_t *pools)
{
    g_hash_table_destroy(pools->by_name);
    g_free(pools);
}

static pool_t *find_or_add_pool(track_pools_t *pools, const interned_name_t *name)
{
    pool_t *pool = g_hash_table_lookup(pools->by_name, name);

    if (pool == nullptr) {
        pool = g_new0(pool_t, 1);
        pool->tree = g_tree_new_full(compare_free_tracks, nullptr, g_free, nullptr);
        pool->stack = g_array_new(false, false, sizeof(free_track_t));
        g_hash_table_insert(pools->by_name, (void *)name, pool);
    }
    return pool;
}

static inline pool_t *get_pool(track_pools_t *pools, const interned_name_t *name)
{
    if (name != pools->cached_name) {
        pools->cached_name = name;
        pools->cached_pool = find_or_add_pool(pools, name);
    }
    return pools->cached_pool;
}

static void move_stack_to_tree(pool_t *pool)
{
    for (guint i = 0; i < pool->stack->len; i++) {
        const free_track_t *track = &g_array_index(pool->stack, free_track_t, i);

        g_tree_insert(pool->tree, g_memdup2(track, sizeof(*track)), nullptr);
    }
    g_array_set_size(pool->stack, 0);
}

/* Removes the track that became free last, at or before `time`. Spans arrive in the order of their
 * ends; this best fit leaves the other tracks to longer spans, which minimizes the track count. */
static bool pop_best_fit(pool_t *pool, uint64_t time, free_track_t *found)
{
    guint count = pool->stack->len;
    GTreeNode *node;

    if (count > 0 && g_array_index(pool->stack, free_track_t, count - 1).time <= time) {
        *found = g_array_index(pool->stack, free_track_t, count - 1);
        g_array_remove_index_fast(pool->stack, count - 1);
        return true;
    }
    move_stack_to_tree(pool);
    node = g_tree_upper_bound(pool->tree, &(free_track_t){.time = time, .id = UINT64_MAX});
    node = node != nullptr ? g_tree_node_previous(node) : g_tree_node_last(pool->tree);
    if (node != nullptr) {
        *found = *(const free_track_t *)g_tree_node_key(node);
        g_tree_remove(pool->tree, found);
    }
    return node != nullptr;
}

void track_pools_acquire(track_pools_t *pools, trace_track_t *track)
{
    trace_sink_t *sink = pools->emitter->sink;
    free_track_t found;

    if (sink->takes_whole_slices) {
        return;
    }
    if (pop_best_fit(get_pool(pools, track->name), track->time, &found)) {
        track->id = found.id;
        track->sink_tag = found.sink_tag;
    } else {
        track->id = track_table_allocate_id(pools->emitter->tracks);
        sink->add_track(sink, track);
    }
}

void track_pools_release(track_pools_t *pools, const trace_track_t *track)
{
    free_track_t released = {track->time, track->id, track->sink_tag};
    pool_t *pool;

    if (pools->emitter->sink->takes_whole_slices) {
        return;
    }
    pool = get_pool(pools, track->name);
    g_array_append_val(pool->stack, released);
    if (compare_free_tracks(&released, &pool->latest, nullptr) > 0) {
        pool->latest = released;
    } else {
        move_stack_to_tree(pool);
    }
}
