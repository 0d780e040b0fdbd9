/* Makes ucsprof_reset_name() discard a site's history. Entries carry their site's reset count, and
 * compaction and readers drop those with an older one. */
#ifndef UCSPROF_RUNTIME_HISTORY_NAME_RESETS_H
#define UCSPROF_RUNTIME_HISTORY_NAME_RESETS_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

uint32_t ucsprof_name_resets_get_count(uint32_t site);

/* Increments the count of `site`, and tells readers through the journal. Needs the lock. Call it
 * after marking the site's accumulators as UCSPROF_RESET_PENDING. */
void ucsprof_name_resets_add(uint32_t site);

#pragma GCC visibility pop

#endif
