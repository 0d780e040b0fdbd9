/* The site ids of this process, and the chain of SITES blocks that describes them in the live file.
 */
#ifndef UCSPROF_RUNTIME_SITE_LIVE_SITES_H
#define UCSPROF_RUNTIME_SITE_LIVE_SITES_H

#include "runtime/site/id_set.h"

#pragma GCC visibility push(hidden)

/* Writes `site`, with `line` in place of its own. Returns its new id, or 0 if there is no space.
 * The registry must be pinned. */
uint32_t ucsprof_live_sites_add(const ucsprof_site_t *site, uint64_t line);

/* Removes the sites with `ids`, which can then be assigned again. Returns false, and changes
 * nothing, if there is no space. Only a sweep may call it. */
bool ucsprof_live_sites_remove(const ucsprof_id_set_t *ids);

/* True if a site of this process has `id`. */
bool ucsprof_site_id_is_assigned(uint32_t id);

/* Returns the name of the site with `id`. Takes time in proportion to the number of sites.
 * Needs the lock, for as long as the name is used. */
const char *ucsprof_site_find_name(uint32_t id);

#pragma GCC visibility pop

#endif
