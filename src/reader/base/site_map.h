/* Maps the site ids of one section to the sites of the profile. */
#ifndef UCSPROF_READER_BASE_SITE_MAP_H
#define UCSPROF_READER_BASE_SITE_MAP_H

#include "reader/base/site_table.h"

/* A valid file has dense ids. An id far above entry_count goes to `sparse`, so that a corrupt id
 * cannot cause a large allocation. */
typedef struct {
    site_table_t *table;
    GPtrArray *dense;
    GHashTable *sparse; /* or nullptr */
    GArray *attributes; /* site_attribute_t, or nullptr */
    size_t entry_count;
} site_map_t;

void site_map_init(site_map_t *map, site_table_t *table);
void site_map_clear(site_map_t *map);

/* Adds an entry of a SITES chunk. */
void site_map_add(site_map_t *map, const ucsprof_entry_t *entry);

/* Passes the section's colors, event types and labels to the site table. */
void site_map_apply_attributes(const site_map_t *map);

const site_t *site_map_find_slow(const site_map_t *map, uint64_t id);

/* Never nullptr: SITE_OTHER for the ids 0 and 1, and SITE_UNKNOWN for an id without an entry. */
static inline const site_t *site_map_find(const site_map_t *map, uint64_t id)
{
    if (G_LIKELY(id < map->dense->len && map->dense->pdata[id] != nullptr)) {
        return map->dense->pdata[id];
    }
    return site_map_find_slow(map, id);
}

#endif
