/* The display names of sites, threads and processes, for all views and exports. */
#ifndef UCSPROF_TEXT_DISPLAY_NAMES_H
#define UCSPROF_TEXT_DISPLAY_NAMES_H

#include "analysis/slowest.h"

/* "scope", "sample", "request_new" and so on. */
const char *site_get_kind_name(const site_t *site);

/* "server.c:42", without the directories; empty if the site has no file. The caller frees it. */
char *site_format_location(const site_t *site);

/* "\"poll\" at server.c:42 in serve". The caller frees it. */
char *site_format_description(const site_t *site);

/* The name of `context`, or else its tid; for a track, "group/name". The caller frees it. */
char *context_format_title(const thread_context_t *context);

/* The title of `context`, or `tid` if `context` is nullptr or aggregates exited threads. The caller
 * frees it.
 */
char *format_thread_title_or_tid(const thread_context_t *context, uint32_t tid);

/* The title of the thread whose id is call->tid. The caller frees it. */
char *slow_call_format_thread(const slow_call_t *call);

/* "rank 3", or else "pid 1234"; "pid 1 #2 on HOST" if that is not unique. The caller frees it. */
char *process_format_title(const process_t *process);

/* "commit=1a2b, config=tuned", or empty. The caller frees it. */
char *process_format_metadata(const process_t *process);

/* "log,accum", as PROFILE_MODE takes it. The caller frees it. */
char *process_format_mode(const process_t *process);

/* When `process` began to profile, in local time: "2027-01-02 13:00:00 +0100". The caller frees it.
 */
char *process_format_start_date(const process_t *process);

const char *process_get_clock_name(const process_t *process);
const char *process_get_ended_name(const process_t *process);

/* "global", "process", "thread" or "lasting", for a marker's param32. */
const char *get_reach_name(uint32_t reach);

#endif
