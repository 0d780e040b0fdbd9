/* Links each PATH site to its outer path by hash, and to a scope by name. */
#include "reader/base/path_links.h"

#include "format/path.h"

static bool has_valid_hashes(const site_t *path)
{
    return path->line > 0 && path->line <= UCSPROF_MAX_INHERITED_DEPTH &&
           strlen(path->file) == UCSPROF_PATH_HASHES_SIZE - 1;
}

/* Returns a new key for the path of `depth` scopes whose hash starts at `hash`. The depth is part
 * of the key, so that a corrupt file cannot form a cycle. */
static char *make_key(const char *hash, uint32_t depth)
{
    return g_strdup_printf("%.*s %" PRIu32, (int)UCSPROF_PATH_HASH_DIGITS, hash, depth);
}

/* Returns a new table from the name of each path's innermost scope to the first site with it. */
static GHashTable *find_scopes(const profile_t *profile, const GPtrArray *paths)
{
    GHashTable *scopes = g_hash_table_new(nullptr, nullptr);

    for (guint i = 0; i < paths->len; i++) {
        const site_t *path = paths->pdata[i];

        g_hash_table_insert(scopes, (void *)path->function, profile->sites[SITE_UNKNOWN]);
    }
    for (size_t i = profile->site_count; i-- > 0;) {
        site_t *site = profile->sites[i];

        if ((site->kind == UCS_PROFILE_TYPE_SCOPE || site->kind == UCS_PROFILE_TYPE_PHASE ||
             site->kind == UCS_PROFILE_TYPE_SCOPE_BEGIN) &&
            g_hash_table_contains(scopes, site->name)) {
            g_hash_table_insert(scopes, (void *)site->name, site);
        }
    }
    return scopes;
}

static int compare_by_depth(const void *left, const void *right)
{
    uint32_t a = (*(site_t *const *)left)->line;
    uint32_t b = (*(site_t *const *)right)->line;

    return (a > b) - (a < b);
}

static GHashTable *link_paths(const profile_t *profile, GPtrArray *paths)
{
    GHashTable *links = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GHashTable) scopes = find_scopes(profile, paths);

    g_ptr_array_sort(paths, compare_by_depth);
    for (guint i = 0; i < paths->len; i++) {
        site_t *path = paths->pdata[i];

        if (has_valid_hashes(path)) {
            g_autofree char *outer_key =
                make_key(path->file + UCSPROF_PATH_HASH_DIGITS + 1, path->line - 1);
            path_link_t *link = g_new(path_link_t, 1);

            *link = (path_link_t){g_hash_table_lookup(by_key, outer_key),
                                  g_hash_table_lookup(scopes, path->function)};
            g_hash_table_insert(links, path, link);
            g_hash_table_insert(by_key, make_key(path->file, path->line), link);
        }
    }
    return links;
}

GHashTable *path_links_create(const profile_t *profile)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();

    for (size_t i = 0; i < profile->site_count; i++) {
        if (site_is_path(profile->sites[i])) {
            g_ptr_array_add(paths, profile->sites[i]);
        }
    }
    return paths->len > 0 ? link_paths(profile, paths) : nullptr;
}
