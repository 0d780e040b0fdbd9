/* Collects the points of the timeline's counters within a budget. Points that are merged retain
 * their minimum and maximum, and no point is merged across a pause. */
#ifndef UCSPROF_EXPORT_HTML_TIMELINE_COUNTER_SERIES_H
#define UCSPROF_EXPORT_HTML_TIMELINE_COUNTER_SERIES_H

#include "export/html/data/page_data.h"
#include "timeline/model.h"

typedef struct counter_table counter_table_t;

counter_table_t *counter_table_new(const page_data_t *data);
void counter_table_free(counter_table_t *table);

/* Adds a series for the TRACK_COUNTER `track`, whose sink_tag it takes over. */
void counter_table_add_track(counter_table_t *table, trace_track_t *track);

/* Takes a TRACE_COUNTER or TRACE_COUNTER_END. */
void counter_table_add_event(counter_table_t *table, const trace_event_t *event);

/* Puts the member "counters", and notes what was merged or omitted. */
void counter_table_put(const counter_table_t *table, page_data_t *data);

#endif
