/* A thread context's call tree: one node of totals for each call path. */
#ifndef UCSPROF_RUNTIME_BUFFERS_CALL_TREE_H
#define UCSPROF_RUNTIME_BUFFERS_CALL_TREE_H

#include "runtime/buffers/accumulator.h"

#pragma GCC visibility push(hidden)

constexpr unsigned UCSPROF_MAX_PATH_DEPTH = 256;
constexpr unsigned UCSPROF_MAX_PATHS = 1U << 18;
constexpr unsigned UCSPROF_INITIAL_NODE_CACHE_SIZE = 32;

enum {
    UCSPROF_NODE_LINKED = 1, /* it is in its parent's list of children */
    UCSPROF_NODE_RANKED = 2  /* one of its accumulator's slowest calls may refer to it */
};

/* Most sites have one caller, so a cache that is indexed by site id nearly always has the node.
 * Unlike the hash table, it has no probe loop to mispredict, and adjacent sites share cache lines.
 */
typedef struct {
    const ucsprof_node_t *parent; /* nullptr if the entry has no node */
    ucsprof_node_t *node;
    ucsprof_accumulator_t *accumulator;
    uint32_t site;
    int32_t bucket_offset; /* from `accumulator` to a recently used bucket, for prefetching */
} ucsprof_node_cache_entry_t;

typedef struct {
    ucsprof_node_cache_entry_t *cache;
    uint32_t cache_mask;
    uint32_t node_count;
    ucsprof_items_t *items;
    ucsprof_node_t root;
    ucsprof_node_cache_entry_t initial_cache[UCSPROF_INITIAL_NODE_CACHE_SIZE];
} ucsprof_call_tree_t;

/* `tree` is zeroed. Its nodes are allocated from `items`. */
void ucsprof_call_tree_init(ucsprof_call_tree_t *tree, ucsprof_items_t *items);
void ucsprof_call_tree_destroy(ucsprof_call_tree_t *tree);

UCSPROF_HOT ucsprof_node_cache_entry_t *
ucsprof_call_tree_get_cache_entry(const ucsprof_call_tree_t *tree, uint32_t site)
{
    return &tree->cache[site & tree->cache_mask];
}

UCSPROF_HOT uint64_t ucsprof_make_node_key(const ucsprof_node_t *parent, uint32_t site)
{
    return ucsprof_make_key(UCSPROF_ITEM_NODE, 0, site, parent->ref);
}

/* True for a node that stands for a whole subtree beyond the limits. */
static inline bool ucsprof_node_is_overflow(const ucsprof_node_t *node)
{
    return UCSPROF_KEY_SITE(node->key) == UCSPROF_SITE_OTHER;
}

/* Finds or creates the child of `parent` for `site`, whose path is `depth` long. Beyond the limits
 * it is the overflow node. Returns nullptr if there is no space. */
ucsprof_node_t *ucsprof_call_tree_get_child(ucsprof_call_tree_t *tree, ucsprof_node_t *parent,
                                            uint32_t site, uint32_t depth);

/* Returns the accumulator of `site` for a call that counts in `node`, or nullptr without space. */
static inline ucsprof_accumulator_t *ucsprof_call_tree_get_accumulator(ucsprof_call_tree_t *tree,
                                                                       const ucsprof_node_t *node,
                                                                       uint32_t site)
{
    return ucsprof_node_is_overflow(node)
               ? ucsprof_accumulator_get(tree->items, ucsprof_make_site_key(site))
               : node->accumulator;
}

/* Gives the cache entry of `site`, which has no nodes, its accumulator, unless a node has it. */
void ucsprof_call_tree_cache_site(ucsprof_call_tree_t *tree, uint32_t site);

/* Points the prefetch of the accumulator's site at the bucket of its last duration. */
void ucsprof_call_tree_update_prefetch(const ucsprof_call_tree_t *tree,
                                       const ucsprof_accumulator_t *accumulator);

/* Adds `node` to the children of `parent`, once it or a descendant has data. */
void ucsprof_node_link(ucsprof_node_t *node, ucsprof_node_t *parent);

/* Moves the data of the descendants of `source` to the same paths under `destination`. */
void ucsprof_call_tree_move(ucsprof_call_tree_t *tree, ucsprof_node_t *destination,
                            ucsprof_node_t *source);

/* Adds the paths of `source`, whose accumulators have been merged already. The slowest calls that
 * came from `source` get their nodes in `tree`. */
void ucsprof_call_tree_merge(ucsprof_call_tree_t *tree, const ucsprof_call_tree_t *source);

#pragma GCC visibility pop

#endif
