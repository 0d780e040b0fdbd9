/* The table of profile_ctl top. */
#ifndef UCSPROF_TOOLS_PROFILE_CTL_TOP_TOP_TABLE_H
#define UCSPROF_TOOLS_PROFILE_CTL_TOP_TOP_TABLE_H

#include "report/table.h"
#include "tools/profile_ctl/top/interval.h"

/* The values of --sort. Ends with nullptr. */
extern const char *const top_sort_names[];

/* `sort_index` is an index into top_sort_names. */
void top_table_fill(table_t *table, const interval_t *interval, unsigned sort_index);

#endif
