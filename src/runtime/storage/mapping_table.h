/* The mapped extents of the live file, after those of any live file that the process has lost.
 * Lookups take no lock, and changes need it. */
#ifndef UCSPROF_RUNTIME_STORAGE_MAPPING_TABLE_H
#define UCSPROF_RUNTIME_STORAGE_MAPPING_TABLE_H

#include "format/live.h"

#pragma GCC visibility push(hidden)

/* A mapped extent, and its range in the live file. */
typedef struct {
    uint64_t offset;
    uint64_t size;
    ucsprof_extent_t *extent;
} ucsprof_mapping_t;

uint32_t ucsprof_mapping_table_get_count(void);
const ucsprof_mapping_t *ucsprof_mapping_table_get(uint32_t index);

/* Returns false if there is no memory. */
bool ucsprof_mapping_table_append(ucsprof_mapping_t mapping);

/* Returns the index of the mapping that contains `address`, or -1. */
int64_t ucsprof_mapping_table_find(const void *address);

/* Makes every access to the mappings from `first_index` on raise SIGBUS, whatever happens to their
 * file. Returns false if it cannot. */
bool ucsprof_mapping_table_revoke(uint32_t first_index);

/* A forked child inherits no extent, and so starts with an empty table. This instead keeps the
 * parent's entries, as revoked mappings. Call it from the child's fork handler. */
void ucsprof_mapping_table_inherit(void);

#pragma GCC visibility pop

#endif
