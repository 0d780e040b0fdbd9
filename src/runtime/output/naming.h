/* Gives the output its name without destroying any data. */
#ifndef UCSPROF_RUNTIME_OUTPUT_NAMING_H
#define UCSPROF_RUNTIME_OUTPUT_NAMING_H

#include "runtime/base/file.h"
#include "runtime/output/naming_rules.h"

#pragma GCC visibility push(hidden)

typedef struct {
    const char *path;
    const ucsprof_entry_t *own_process; /* the caller's PROCESS entry */
    bool needs_pid;                     /* do not try `path` itself */
    bool is_quiet;                      /* do not warn if the output gets another name */
} ucsprof_name_request_t;

/* Renames `file` to request->path, after replacing or archiving what an earlier run left there. If
 * the file there must stay, run.prof becomes run.PID.prof, then run.PID-2.prof and so on. Returns 0
 * or a negative errno. */
int ucsprof_reserve_output_path(ucsprof_file_t *file, const ucsprof_name_request_t *request);

/* A dead process's files are compacted in passing only if they take no more disk space than this.
 */
constexpr uint64_t UCSPROF_SMALL_PROFILE_SIZE = UINT64_C(1) << 20;

#pragma GCC visibility pop

#endif
