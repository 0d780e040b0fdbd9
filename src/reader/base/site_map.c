/* Stores site ids in an array, and outlying ids in a hash table. */
#include "reader/base/site_map.h"

#include "format/record.h"

constexpr unsigned MIN_DENSE_IDS = 256;

void site_map_init(site_map_t *map, site_table_t *table)
{
    *map = (site_map_t){.table = table, .dense = g_ptr_array_new()};
    for (unsigned id = 0; id <= UCSPROF_SITE_OTHER; id++) {
        g_ptr_array_add(map->dense, (void *)site_table_get_builtin(table, SITE_OTHER));
    }
}

void site_map_clear(site_map_t *map)
{
    g_clear_pointer(&map->dense, g_ptr_array_unref);
    g_clear_pointer(&map->sparse, g_hash_table_unref);
    g_clear_pointer(&map->attributes, g_array_unref);
}

static void set_site(site_map_t *map, guint id, const site_t *site)
{
    if (id < 2 * map->entry_count + MIN_DENSE_IDS) {
        if (id >= map->dense->len) {
            g_ptr_array_set_size(map->dense, (gint)id + 1);
        }
        map->dense->pdata[id] = (void *)site;
    } else {
        map->sparse = map->sparse ?: g_hash_table_new(nullptr, nullptr);
        g_hash_table_insert(map->sparse, GUINT_TO_POINTER(id), (void *)site);
    }
}

void site_map_add(site_map_t *map, const ucsprof_entry_t *entry)
{
    uint64_t id = entry->numbers[UCSPROF_SITE_ID];
    site_attribute_t attribute;

    map->entry_count++;
    if (site_table_parse_attribute(map->table, entry, &attribute)) {
        map->attributes = map->attributes ?: g_array_new(FALSE, FALSE, sizeof(attribute));
        g_array_append_val(map->attributes, attribute);
    } else if (id > UCSPROF_SITE_OTHER && id <= UCSPROF_SITE_MASK) {
        set_site(map, (guint)id, site_table_intern(map->table, entry));
    }
}

void site_map_apply_attributes(const site_map_t *map)
{
    for (guint i = 0; map->attributes != nullptr && i < map->attributes->len; i++) {
        site_table_set_attribute(map->table, &g_array_index(map->attributes, site_attribute_t, i));
    }
}

const site_t *site_map_find_slow(const site_map_t *map, uint64_t id)
{
    const site_t *site = map->sparse != nullptr && id <= UCSPROF_SITE_MASK
                             ? g_hash_table_lookup(map->sparse, GUINT_TO_POINTER(id))
                             : nullptr;

    return site ?: site_table_get_builtin(map->table, SITE_UNKNOWN);
}
