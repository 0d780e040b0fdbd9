/* Rebuilds inherited call paths from the strings of their sites. */
#ifndef UCSPROF_READER_BASE_PATH_LINKS_H
#define UCSPROF_READER_BASE_PATH_LINKS_H

#include "model/path.h"

/* Returns a new table for profile->path_links, or nullptr if no site of `profile` is a path. */
GHashTable *path_links_create(const profile_t *profile);

#endif
