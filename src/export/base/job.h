/* What every export's writer receives: the selected data, the options and the open output files. */
#ifndef UCSPROF_EXPORT_BASE_JOB_H
#define UCSPROF_EXPORT_BASE_JOB_H

#include "analysis/diff_rule.h"
#include "report/notes.h"

#include <stdio.h>

constexpr int EXPORT_MAX_FILES = 3;

typedef struct {
    analysis_t *analysis;
    analysis_t *base;     /* of --diff, or nullptr */
    diff_limits_t limits; /* for diff_compute() */
    /* Exports are made to be shared. Unless this is set, they hold no program arguments, no
     * environment variables and no directories of profile files. */
    bool include_command_line;
    /* Open for writing, possibly on a pipe. The caller flushes them, checks ferror(), and commits
     * all or none, so a writer only has to stop early if ferror() is set. */
    FILE *files[EXPORT_MAX_FILES];
    const char *directory; /* instead, for an export that creates its own files */
    notes_t *notes;        /* the caller prints these to stderr afterwards */
} export_job_t;

typedef bool export_write_t(const export_job_t *job, GError **error);

/* The command line of `process` if the job includes it, else only the program's name. */
const char *export_job_get_command(const export_job_t *job, const process_t *process);

/* Returns a copy of `message`, one of profile->problems or profile->notes. Unless the job includes
 * the command line, each path in the copy is reduced to its base name. The caller frees it. */
char *export_job_redact_message(const export_job_t *job, const char *message);

#endif
