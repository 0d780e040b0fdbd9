/* What the library needs from the call paths that are handed to other threads. */
#ifndef UCSPROF_RUNTIME_RECORD_PATH_H
#define UCSPROF_RUNTIME_RECORD_PATH_H

#include "runtime/site/id_set.h"

#pragma GCC visibility push(hidden)

/* Adds to `ids` the sites that are on a path. Paths are found by these ids, and are permanent. */
void ucsprof_paths_add_used_ids(ucsprof_id_set_t *ids);

#pragma GCC visibility pop

#endif
