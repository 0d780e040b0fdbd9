/* Properties of sites that all analyses use. */
#ifndef UCSPROF_ANALYSIS_SITES_H
#define UCSPROF_ANALYSIS_SITES_H

#include "model/profile.h"

/* Returns site->name, or a placeholder for a BEGIN whose END would have supplied the name. Within
 * one profile, equal names are equal pointers. */
const char *site_get_name(const site_t *site);

/* True if the site's calls nest, and therefore have a self time. */
static inline bool site_is_scope(const site_t *site)
{
    return site->kind == UCS_PROFILE_TYPE_SCOPE || site->kind == UCS_PROFILE_TYPE_PHASE;
}

/* If false, no log needs to be searched for records of `kind`. */
bool profile_has_kind(const profile_t *profile, ucsprof_kind_t kind);

/* The same for the three kinds of request record. */
bool profile_has_requests(const profile_t *profile);

#endif
