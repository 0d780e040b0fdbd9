/* A hash table with chaining, from handles to entries that their owners embed. Several entries may
 * have one handle; the newest comes first. Every function needs the lock. */
#ifndef UCSPROF_ADAPTERS_MPI_HANDLE_MAP_H
#define UCSPROF_ADAPTERS_MPI_HANDLE_MAP_H

#include "adapters/mpi/abi.h"
#include "adapters/mpi/state.h"

#pragma GCC visibility push(hidden)

typedef struct map_entry {
    handle_t handle;
    struct map_entry *next;
    struct map_entry **link; /* that points to this entry */
} map_entry_t;

/* All zero is an empty map. */
typedef struct {
    map_entry_t **buckets; /* nullptr while the only bucket is `first_bucket` */
    size_t mask;
    size_t count;
    map_entry_t *first_bucket;
} handle_map_t;

static inline map_entry_t **handle_map_get_bucket(handle_map_t *map, handle_t handle)
{
    return map->buckets ? &map->buckets[state_hash(0, handle) & map->mask] : &map->first_bucket;
}

/* Returns `entry` or the next one after it that has `handle`, or nullptr. */
static inline map_entry_t *handle_map_find_from(map_entry_t *entry, handle_t handle)
{
    while (entry != nullptr && entry->handle != handle) {
        entry = entry->next;
    }
    return entry;
}

static inline map_entry_t *handle_map_find(handle_map_t *map, handle_t handle)
{
    return handle_map_find_from(*handle_map_get_bucket(map, handle), handle);
}

void handle_map_insert(handle_map_t *map, map_entry_t *entry, handle_t handle);
void handle_map_remove(handle_map_t *map, map_entry_t *entry);

#pragma GCC visibility pop

#endif
