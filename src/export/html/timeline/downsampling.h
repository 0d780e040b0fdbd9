/* Decides which items of a long log the page shows individually: the longest of all, the longest of
 * each site, and the longest in each window. Windows lie around call references and at the end of
 * each log. The other items are merged into blocks. */
#ifndef UCSPROF_EXPORT_HTML_TIMELINE_DOWNSAMPLING_H
#define UCSPROF_EXPORT_HTML_TIMELINE_DOWNSAMPLING_H

#include "export/html/timeline/groups.h"

typedef struct downsampler downsampler_t;

downsampler_t *downsampler_new(const page_data_t *data, group_table_t *groups,
                               const GArray *call_refs);
void downsampler_free(downsampler_t *downsampler);

/* The first pass. The items of a group arrive in the order of their ends, in both passes. */
void downsampler_count(downsampler_t *downsampler, const group_t *group, const item_t *item);

/* Divides the budgets among the items that were counted. */
void downsampler_compute_cutoffs(downsampler_t *downsampler);

/* The second pass. Returns true if the caller is to append `item` to `list`. Otherwise it has been
 * merged into a block of `list`. */
bool downsampler_select(downsampler_t *downsampler, const group_t *group, item_list_t *list,
                        const item_t *item);

/* Says how many items were merged, if any. */
void downsampler_add_note(const downsampler_t *downsampler, notes_t *notes);

#endif
