/* Operations on paths. Output buffers have PATH_MAX bytes, and an int result is 0 or a negative
 * errno. */
#ifndef UCSPROF_RUNTIME_BASE_PATH_H
#define UCSPROF_RUNTIME_BASE_PATH_H

#include <stddef.h>

#pragma GCC visibility push(hidden)

/* Returns the length of `path` up to and including its last slash. */
size_t ucsprof_path_get_directory_length(const char *path);

/* Returns the final ".prof" of `path`, or else its terminator. */
const char *ucsprof_path_find_extension(const char *path);

/* Copies `path` to `result` with the formatted suffix before its extension. */
[[gnu::format(printf, 3, 4)]] int ucsprof_path_add_suffix(char *result, const char *path,
                                                          const char *format, ...);

/* Stores in `result` the path of the file `name` in the directory of `path`. */
int ucsprof_path_get_sibling(char *result, const char *path, const char *name);

/* Replaces `path` with its target while it is a symbolic link. Returns -EISDIR or -ENOTSUP if it
 * ends at something that a rename must not replace, such as /dev/null, and -EACCES for a link that
 * belongs neither to the effective user nor to root. */
int ucsprof_path_resolve(char *path);

/* Calls `visit` with the name of each entry in the directory of `path`, until it returns false.
 * Needs 12 KiB of stack, and unlike opendir() calls no malloc(). */
void ucsprof_path_visit_siblings(const char *path, bool (*visit)(void *argument, const char *name),
                                 void *argument);

#pragma GCC visibility pop

#endif
