/* The formats of --export. To add one, put its writer in a subdirectory and give it a row in
 * exports.c. */
#ifndef UCSPROF_EXPORT_EXPORTS_H
#define UCSPROF_EXPORT_EXPORTS_H

#include "export/base/job.h"

enum {
    EXPORT_BINARY = 1,     /* refused on a terminal */
    EXPORT_TAKES_DIFF = 2, /* the others refuse --diff */
    /* Copies whole processes with all their private data. It refuses a selection of times, threads
     * or names, and its file is no more readable than any input. */
    EXPORT_WHOLE = 4,
    EXPORT_TIMELINE = 8,       /* shows log records, so it takes --outliers */
    EXPORT_LACKS_COMMAND = 16, /* has no field for it, so it refuses --include-command-line */
    EXPORT_DIRECTORY = 32      /* creates its own files, in job->directory */
};

typedef struct {
    const char *name;
    const char *description;
    export_write_t *write; /* nullptr if this build lacks the library that it `needs` */
    unsigned flags;
    /* The file name suffix, if one identifies the format. An export with several files has one for
     * each, and -o names any of the files or their common stem. */
    const char *suffixes[EXPORT_MAX_FILES];
    const char *needs;
} export_t;

/* The last element's name is nullptr. */
extern const export_t exports[];

/* The export whose first suffix is `ending`, such as ".html", or nullptr. */
const export_t *export_for_ending(const char *ending);

/* A new array of the paths that no output may replace. `base` may be nullptr. */
GPtrArray *export_inputs(const analysis_t *analysis, const analysis_t *base);

/* Opens the files for `path`, writes them, and commits them if every write succeeded. */
bool export_run(const export_t *export, export_job_t *job, const char *path, GError **error);

#endif
