/* The JSON objects that describe individual items. An item refers to its object by number. */
#ifndef UCSPROF_EXPORT_HTML_TIMELINE_DETAILS_H
#define UCSPROF_EXPORT_HTML_TIMELINE_DETAILS_H

#include "export/html/timeline/request_steps.h"
#include "timeline/model.h"

typedef struct {
    page_data_t data; /* with a buffer of its own, and the site numbers of the page's data */
    const group_table_t *groups;
    uint64_t count;
    /* Caches process_get_complete_from_time(), by process->index; VALUE_UNKNOWN until needed. */
    uint64_t *complete_from_times;
} details_t;

void details_init(details_t *details, const page_data_t *page_data, const group_table_t *groups);
void details_clear(details_t *details);

/* These set item->details_number. `ref` is the index of the item's call reference, or
 * VALUE_UNKNOWN. The first adds no object if there is nothing to say about `event`. */
void details_add_event(details_t *details, item_t *item, uint64_t ref, const trace_event_t *event);
void details_add_request(details_t *details, item_t *item, uint64_t ref, const process_t *process,
                         uint64_t address, const request_steps_t *steps);
void details_add_ref(details_t *details, item_t *item, uint64_t ref);

/* Puts the member "details". */
void details_put(const details_t *details, page_data_t *page_data);

#endif
