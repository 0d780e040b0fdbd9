/* Builds one thread's call paths from its log. */
#include "analysis/log_paths.h"

typedef struct {
    uint64_t key; /* the parent's index above the site's */
    uint32_t index;
} index_entry_t;

/* g_int64_hash() is the XOR of both halves, which are small and correlated here. */
static guint hash_key(const void *key)
{
    return (guint)(*(const uint64_t *)key * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

void log_paths_init(log_paths_t *paths, const profile_t *profile)
{
    paths->other_site = profile->sites[SITE_OTHER];
    paths->nodes = g_array_new(false, true, sizeof(path_node_t));
    paths->indices = g_hash_table_new_full(hash_key, g_int64_equal, g_free, nullptr);
    paths->is_truncated = false;
    log_paths_reset(paths);
}

void log_paths_reset(log_paths_t *paths)
{
    g_array_set_size(paths->nodes, 1);
    g_hash_table_remove_all(paths->indices);
    memset(paths->cache, 0, sizeof(paths->cache));
}

void log_paths_clear(log_paths_t *paths)
{
    g_array_unref(paths->nodes);
    g_hash_table_unref(paths->indices);
}

static bool exceeds_limit(const log_paths_t *paths, uint32_t depth)
{
    return depth + 1 >= TREE_DEPTH_MAX || paths->nodes->len > TREE_NODES_MAX;
}

static uint32_t add_node(log_paths_t *paths, uint32_t parent, const site_t *site)
{
    path_node_t node = {.site = site, .parent = parent, .id = paths->nodes->len};

    g_array_append_val(paths->nodes, node);
    return (uint32_t)node.id;
}

uint32_t log_paths_find_child_slow(log_paths_t *paths, uint32_t parent, const site_t *site,
                                   uint32_t depth)
{
    index_entry_t entry = {.key = (uint64_t)parent << 32 | site->index};
    const index_entry_t *found = g_hash_table_lookup(paths->indices, &entry);

    if (found != nullptr) {
        return found->index;
    }
    if (exceeds_limit(paths, depth)) {
        paths->is_truncated = true;
        if (log_paths_get_node(paths, parent)->site == paths->other_site) {
            return parent;
        }
        if (site != paths->other_site) {
            return log_paths_find_child_slow(paths, parent, paths->other_site, depth);
        }
    }
    entry.index = add_node(paths, parent, site);
    g_hash_table_add(paths->indices, g_memdup2(&entry, sizeof(entry)));
    return entry.index;
}

uint32_t log_paths_add_unshared_child(log_paths_t *paths, uint32_t parent, const site_t *site,
                                      uint32_t depth)
{
    return exceeds_limit(paths, depth) ? log_paths_find_child_slow(paths, parent, site, depth)
                                       : add_node(paths, parent, site);
}
