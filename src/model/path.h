/* Inherited call paths: those that a thread has entered with ucsprof_path_enter().
 *
 * Such a path is a site of the kind PATH. It appears only as a path_node_t, and in a replay with
 * the option `paths`. The scopes inside it belong under its scopes, not under the thread's own. */
#ifndef UCSPROF_MODEL_PATH_H
#define UCSPROF_MODEL_PATH_H

#include "model/profile.h"

/* An element of profile->path_links. */
typedef struct path_link {
    const struct path_link *outer; /* the path without `scope`, or nullptr if that is empty */
    const site_t *scope;           /* a site with the name of the innermost scope */
} path_link_t;

static inline bool site_is_path(const site_t *site)
{
    return site->kind == UCS_PROFILE_TYPE_PATH;
}

/* Returns nullptr for the empty path. A chain has at most UCSPROF_MAX_INHERITED_DEPTH links. */
static inline const path_link_t *profile_find_path(const profile_t *profile, const site_t *path)
{
    return g_hash_table_lookup(profile->path_links, path);
}

#endif
