/* Collects the messages that the page's timeline draws as arrows. */
#ifndef UCSPROF_EXPORT_HTML_TIMELINE_ARROWS_H
#define UCSPROF_EXPORT_HTML_TIMELINE_ARROWS_H

#include "export/html/timeline/groups.h"
#include "timeline/model.h"

/* Starts as all zero. It retains every 2^shift-th message. */
typedef struct {
    GArray *arrows; /* or nullptr */
    uint64_t message_count;
    unsigned shift;
} arrow_list_t;

/* Ignores the instant of a receive, and a message whose threads are not both in `groups`. */
void arrow_list_add(arrow_list_t *list, const group_table_t *groups,
                    const trace_message_t *message);

/* Puts "arrows" if there are any, and frees them. */
void arrow_list_finish(arrow_list_t *list, page_data_t *data);

#endif
