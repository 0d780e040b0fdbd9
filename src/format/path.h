/* A site of the kind PATH stands for a call path that one thread has handed to another. It has no
 * name. Its `function` is the name of the path's innermost scope, its `line` the number of scopes,
 * and its `file` two hashes: of the path, and of the path without that scope. */
#ifndef UCSPROF_FORMAT_PATH_H
#define UCSPROF_FORMAT_PATH_H

#include <inttypes.h>

constexpr unsigned UCSPROF_MAX_INHERITED_DEPTH = 255;

#define UCSPROF_PATH_HASHES_FORMAT "%016" PRIx64 " %016" PRIx64
constexpr unsigned UCSPROF_PATH_HASH_DIGITS = 16;
constexpr unsigned UCSPROF_PATH_HASHES_SIZE = 2 * (UCSPROF_PATH_HASH_DIGITS + 1);

/* The `domain` of a path inside which the filter suppresses records. Other paths have none. */
#define UCSPROF_PATH_SUPPRESSED "suppressed"

#endif
