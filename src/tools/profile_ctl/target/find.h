/* Resolves a pid or a path to a process's live file, or explains why there is none. */
#ifndef UCSPROF_TOOLS_PROFILE_CTL_TARGET_FIND_H
#define UCSPROF_TOOLS_PROFILE_CTL_TARGET_FIND_H

#include "tools/profile_ctl/target/proc.h"
#include "tools/profile_ctl/target/target.h"

/* `name` is a pid, a live file, or an output file that points to one. Fails unless the process
 * is running and the current user is its owner or root. */
target_t *find_target(const char *name, GError **error);

/* Like find_target(), but never takes `path` for a pid. */
target_t *find_target_by_path(const char *path, GError **error);

/* Returns an array of target_t *: the process's own live files that the current user can open.
 * There is one for each copy of the library in the process. */
GPtrArray *find_process_targets(const proc_t *proc);

/* Those of find_process_targets() that the current user owns and that still record. The array is
 * empty if `pid` cannot be read. */
GPtrArray *find_own_targets(pid_t pid);

uid_t target_get_owner(const target_t *target);

#endif
