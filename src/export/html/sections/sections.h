/* The sections of the page's data. Each function puts the top-level member that it is named after,
 * whose type is in page/data.d.ts. */
#ifndef UCSPROF_EXPORT_HTML_SECTIONS_SECTIONS_H
#define UCSPROF_EXPORT_HTML_SECTIONS_SECTIONS_H

#include "export/base/job.h"
#include "export/html/data/page_data.h"

void put_summary_section(page_data_t *data);
void put_tree_section(page_data_t *data);
void put_requests_section(page_data_t *data);
void put_counters_section(page_data_t *data);
void put_ranks_section(page_data_t *data);

/* Puts nothing unless analysis_has_useful_history(). */
void put_history_section(page_data_t *data);

/* Puts nothing if there are no messages. */
void put_messages_section(page_data_t *data);

/* Compares with job->base. */
void put_diff_section(page_data_t *data, const export_job_t *job);

/* Puts "slowest", "stacks" and "inflight", and appends a call_ref_t to `calls` for each of their
 * calls, in that order. A call's "id" is its index in `calls`. */
void put_call_sections(page_data_t *data, GArray *calls);

/* With PROFILE_EXTRA=stalls, puts "stalls" and "waits", and continues `calls` with the stalls. */
void put_stalls_section(page_data_t *data, GArray *calls);

/* Call it after the others, because reading the profile for them may add to its problems. */
void put_run_section(page_data_t *data, const export_job_t *job);

#endif
