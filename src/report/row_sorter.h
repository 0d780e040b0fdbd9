/* Sorts the rows of a table by one cell each, and keeps children below their parent. */
#ifndef UCSPROF_REPORT_ROW_SORTER_H
#define UCSPROF_REPORT_ROW_SORTER_H

#include "report/cell.h"

#include <glib.h>

typedef struct row_sorter row_sorter_t;

/* Numbers descend and text ascends, or the opposite with `reverse`. Empty keys come last. */
row_sorter_t *row_sorter_new(bool reverse);
void row_sorter_free(row_sorter_t *sorter);

/* Adds the next row, with `level` as in table_add_row(). Copies the text of `key`. */
void row_sorter_add(row_sorter_t *sorter, cell_t key, uint32_t level);

/* Returns a new array of guint: the indices of the rows in sorted order. If `top` is not 0, only
 * the first `top` children of each parent remain. */
GArray *row_sorter_sort(const row_sorter_t *sorter, size_t top);

#endif
