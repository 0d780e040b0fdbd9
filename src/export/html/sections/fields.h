/* Fields that several sections have. */
#ifndef UCSPROF_EXPORT_HTML_SECTIONS_FIELDS_H
#define UCSPROF_EXPORT_HTML_SECTIONS_FIELDS_H

#include "analysis/call_stats.h"
#include "export/base/job.h"
#include "export/html/data/page_data.h"

/* Puts the members of CallStats into the open object. */
void put_call_stats(page_data_t *data, const call_stats_t *stats);

/* Puts "metadata". That of UCX's files is environment variables, which `job` may exclude. */
void put_metadata(page_data_t *data, const export_job_t *job, const process_t *process);

/* Puts profile->problems as "problems", without the directories that `job` excludes. */
void put_problems(page_data_t *data, const export_job_t *job, const profile_t *profile);

#endif
