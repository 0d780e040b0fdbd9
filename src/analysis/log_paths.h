/* Builds one thread's call paths from its log, in the form of context_read_nodes(). */
#ifndef UCSPROF_ANALYSIS_LOG_PATHS_H
#define UCSPROF_ANALYSIS_LOG_PATHS_H

#include "model/totals.h"

/* Calls at this depth or below, and paths past this count, are merged into a SITE_OTHER node. */
constexpr int TREE_DEPTH_MAX = 256;
constexpr int TREE_NODES_MAX = 250000;

constexpr int PATH_CACHE_BITS = 12;

typedef struct {
    const site_t *other_site;
    GArray *nodes;       /* path_node_t, of which the first is the root; ids equal indices */
    GHashTable *indices; /* a node's index, by its parent and site */
    bool is_truncated;   /* a limit has been reached since log_paths_init() */
    uint32_t cache[1 << PATH_CACHE_BITS]; /* direct-mapped, in front of `indices` */
} log_paths_t;

void log_paths_init(log_paths_t *paths, const profile_t *profile);

/* Removes all nodes but the root. */
void log_paths_reset(log_paths_t *paths);

void log_paths_clear(log_paths_t *paths);

static inline path_node_t *log_paths_get_node(const log_paths_t *paths, uint32_t index)
{
    return &g_array_index(paths->nodes, path_node_t, index);
}

/* log_paths_find_child() without the cache. */
uint32_t log_paths_find_child_slow(log_paths_t *paths, uint32_t parent, const site_t *site,
                                   uint32_t depth);

/* Returns the index of the node for a call of `site` inside the node `parent`, with `depth` scopes
 * around it. Past a limit the result is a SITE_OTHER node, which may be `parent` itself. */
static inline uint32_t log_paths_find_child(log_paths_t *paths, uint32_t parent, const site_t *site,
                                            uint32_t depth)
{
    /* `parent` is the result of the previous call, so no multiplication may wait for it. */
    uint32_t site_hash = site->index * 0x9e3779b9U >> (32 - PATH_CACHE_BITS);
    uint32_t *cached = &paths->cache[(site_hash ^ parent) % G_N_ELEMENTS(paths->cache)];
    const path_node_t *node = log_paths_get_node(paths, *cached);

    if (G_UNLIKELY(node->site != site || node->parent != parent)) {
        *cached = log_paths_find_child_slow(paths, parent, site, depth);
    }
    return *cached;
}

/* The same, but within the limits it returns a new node that no other call shares. */
uint32_t log_paths_add_unshared_child(log_paths_t *paths, uint32_t parent, const site_t *site,
                                      uint32_t depth);

#endif
