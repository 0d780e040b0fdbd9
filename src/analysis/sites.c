/* Properties of sites that all analyses use. */
#include "analysis/sites.h"

const char *site_get_name(const site_t *site)
{
    return site->kind == UCS_PROFILE_TYPE_SCOPE_BEGIN && site->name[0] == '\0' ? "(unnamed)"
                                                                               : site->name;
}

bool profile_has_kind(const profile_t *profile, ucsprof_kind_t kind)
{
    for (size_t i = 0; i < profile->site_count; i++) {
        if (profile->sites[i]->kind == kind) {
            return true;
        }
    }
    return false;
}

bool profile_has_requests(const profile_t *profile)
{
    return profile_has_kind(profile, UCS_PROFILE_TYPE_REQUEST_NEW) ||
           profile_has_kind(profile, UCS_PROFILE_TYPE_REQUEST_EVENT) ||
           profile_has_kind(profile, UCS_PROFILE_TYPE_REQUEST_FREE);
}
