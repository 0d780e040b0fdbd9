/* Information about another process, from /proc. */
#ifndef UCSPROF_TOOLS_PROFILE_CTL_TARGET_PROC_H
#define UCSPROF_TOOLS_PROFILE_CTL_TARGET_PROC_H

#include <glib.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;           /* of the process, even if a thread's id was asked for */
    pid_t namespace_pid; /* the pid in the process's own pid namespace */
    char *name;
    char *directory;       /* in /proc, of one of its threads that still runs */
    GPtrArray *files;      /* the paths that it maps shared and writable from offset 0 */
    bool has_deleted_file; /* the file of such a mapping was unlinked */
} proc_t;

/* Fails if there is no such process, if it has ended, or if its mappings are not readable. */
proc_t *proc_read(pid_t pid, GError **error);
void proc_free(proc_t *proc);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(proc_t, proc_free)

/* Whether the process was started with this variable set and not empty. */
bool proc_has_variable(const proc_t *proc, const char *name);

/* Returns the name of a process of the current user whose mappings that user may not read, because
 * it is not dumpable. Returns nullptr for any other process. */
char *proc_get_name_if_hidden(pid_t pid);

/* Returns the number of open file descriptions on this host that hold a write lock on only `byte`
 * of their file, or SIZE_MAX if that is unknown. */
size_t proc_count_byte_locks(int byte);

/* Returns a new array with the pid_t of every process, in ascending order. */
GArray *proc_list_pids(void);

#endif
