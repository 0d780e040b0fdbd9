/* The timeline in the page's data. */
#ifndef UCSPROF_EXPORT_HTML_TIMELINE_TIMELINE_H
#define UCSPROF_EXPORT_HTML_TIMELINE_TIMELINE_H

#include "export/html/data/page_data.h"
#include "export/html/timeline/call_ref.h"

/* Puts the member "timeline". `call_refs` holds call_ref_t, the most important first. */
void put_timeline(page_data_t *data, const GArray *call_refs);

#endif
