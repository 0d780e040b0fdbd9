/* The groups of rows on the page's timeline: one for each thread context that is shown, followed by
 * one for the requests of their process. */
#ifndef UCSPROF_EXPORT_HTML_TIMELINE_GROUPS_H
#define UCSPROF_EXPORT_HTML_TIMELINE_GROUPS_H

#include "export/html/timeline/items.h"

typedef struct {
    const process_t *process;
    const thread_context_t *context; /* nullptr for the group of the process */
    uint32_t index;
    /* The selected part of its log; for a process, the longest of its thread contexts'. */
    uint64_t log_duration;
    item_list_t *lists[CATEGORY_COUNT]; /* created on first use */
    GArray *gaps;                       /* uint64_t triples: begin, end and lost records */
} group_t;

typedef struct {
    GPtrArray *groups;
    group_t **by_context; /* by context->index; nullptr if it is not shown */
    group_t **by_process; /* by process->index */
    size_t list_count;
} group_table_t;

/* The thread contexts of `call_refs` are always shown. Notes in `data` how many others are not. */
void group_table_init(group_table_t *table, page_data_t *data, const GArray *call_refs);
void group_table_clear(group_table_t *table);

static inline item_list_t *group_table_get_list(group_table_t *table, group_t *group,
                                                item_category_t category)
{
    if (G_UNLIKELY(group->lists[category] == nullptr)) {
        group->lists[category] = item_list_new(category);
        table->list_count++;
    }
    return group->lists[category];
}

/* Records the EVENT_GAP `gap`. No block extends across it. */
void group_add_gap(group_t *group, const event_t *gap);

/* Puts the member "groups". */
void group_table_put(group_table_t *table, page_data_t *data);

#endif
