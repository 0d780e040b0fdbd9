/* Interns the descriptions of sites. Lookup and insertion are lock-free.
 *
 * Sites in the code, those from ucsprof_site() and the first run-time names are permanent. Further
 * run-time names are evictable, and lie in the current table. A reset makes that the previous
 * table. A name that is used again moves to the new current table, and keeps its id. A sweep then
 * does the same for the names that are still open, and frees the previous table with the other ids.
 */
#ifndef UCSPROF_RUNTIME_SITE_REGISTRY_H
#define UCSPROF_RUNTIME_SITE_REGISTRY_H

#include "runtime/site/id_set.h"
#include "runtime/site/table.h"

#pragma GCC visibility push(hidden)

/* Returns the id that this process has given to `entry`, or 0. */
static inline uint32_t ucsprof_registered_get_id(const ucsprof_registered_t *entry)
{
    uint64_t id = ACQUIRE(entry->id);

    return id >> 32 == ucsprof_process.first_generation ? (uint32_t)id : 0;
}

/* Returns the permanent entry for `description`. Beyond the limits it is the kind's overflow entry.
 */
ucsprof_registered_t *ucsprof_registry_find(const ucsprof_site_t *description);

/* Returns the entry of `site`, and caches it there. For a site of the previous table it is that of
 * the current one, and for a site that has been freed it is nullptr. Unless `site` is permanent,
 * the registry must be pinned. */
ucsprof_registered_t *ucsprof_registry_get_entry(ucsprof_site_t *site);

/* Returns the site with `kind` and `name`, and the other fields of `location`. */
ucsprof_site_t *ucsprof_registry_get_named(ucsprof_site_t *location, ucsprof_kind_t kind,
                                           const char *name);

/* Returns a site of `kind` that records nothing. */
ucsprof_site_t *ucsprof_registry_get_disabled(ucsprof_kind_t kind);

/* Calls `visit` for each entry called `name`, or for all if that is nullptr. Two entries may have
 * one id. The registry must be pinned. */
void ucsprof_registry_visit(const char *name, ucsprof_entry_visitor_t *visit, void *user_data);

/* --- Eviction. These need the lock. --- */

/* True if the current table has enough names to be worth freeing. */
bool ucsprof_registry_should_rotate(void);

/* Makes the current table the previous one, of which there must be none. */
void ucsprof_registry_rotate(void);

/* Returns the ids that the sweep must keep, or nullptr if there is no previous table. */
ucsprof_id_set_t *ucsprof_registry_get_used_ids(void);

/* Frees the previous table, unless there is no memory for that. Pins must be excluded, and no
 * snapshot be in progress. */
void ucsprof_registry_sweep(void);

/* True if a table has ever been rotated. */
bool ucsprof_registry_has_rotated(void);

/* Counts the scopes of site `id` that are open without a frame, as those of a suspended fiber are.
 * `change` is 1 or -1. A sweep keeps their names. Takes no lock. */
void ucsprof_registry_count_suspended(uint32_t id, int change);

#pragma GCC visibility pop

#endif
