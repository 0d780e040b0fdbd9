/* The report: one HTML file that needs no network. profile_ctl serve shows the same page live. */
#ifndef UCSPROF_EXPORT_HTML_HTML_H
#define UCSPROF_EXPORT_HTML_HTML_H

#include "export/base/job.h"

/* Code that a server appends to the page's own script and style. Neither may contain its closing
 * tag. The script can use `report` (page/report.js), and can fetch from the page's origin. */
typedef struct {
    const char *script;
    const char *style;
} html_extension_t;

/* These two write to job->files[0], and the caller checks ferror(). The page shows job->notes.
 * `extension` may be nullptr. */
void html_write_page(const export_job_t *job, const html_extension_t *extension);

/* Writes only the JSON that report.update() takes. */
void html_write_data(const export_job_t *job);

export_write_t html_export;

#endif
