/* The records of one request, which the page shows as a waterfall. */
#ifndef UCSPROF_EXPORT_HTML_TIMELINE_REQUEST_STEPS_H
#define UCSPROF_EXPORT_HTML_TIMELINE_REQUEST_STEPS_H

#include "export/html/timeline/groups.h"

/* One allocation, which g_free() frees. nullptr is an empty list. */
typedef struct request_steps request_steps_t;

/* Appends `record`, or starts over if it is a NEW. Returns the list, which may have moved. */
request_steps_t *request_steps_append(request_steps_t *steps, const event_t *record);

/* Puts the members that describe the steps of a request that began at `begin`. */
void request_steps_put(const request_steps_t *steps, page_data_t *details,
                       const group_table_t *groups, uint64_t begin);

#endif
