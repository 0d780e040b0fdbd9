/* Implements handle_map.h. */
#include "adapters/mpi/handle_map.h"

constexpr size_t MIN_BUCKET_COUNT = 64;

static void push_entry(map_entry_t **bucket, map_entry_t *entry)
{
    entry->next = *bucket;
    entry->link = bucket;
    if (entry->next != nullptr) {
        entry->next->link = &entry->next;
    }
    *bucket = entry;
}

/* Without memory, the chains only get longer. */
static void grow_map(handle_map_t *map)
{
    size_t old_count = map->mask + 1;
    size_t new_count = map->buckets ? 4 * old_count : MIN_BUCKET_COUNT;
    map_entry_t **old_buckets = map->buckets;
    map_entry_t **buckets = (map_entry_t **)state_allocate(new_count, sizeof(*buckets));

    if (buckets == nullptr) {
        return;
    }
    map->buckets = buckets;
    map->mask = new_count - 1;
    for (size_t i = 0; i < old_count; i++) {
        map_entry_t *oldest_first = nullptr;
        map_entry_t *next;

        for (map_entry_t *entry = old_buckets ? old_buckets[i] : map->first_bucket;
             entry != nullptr; entry = next) {
            next = entry->next;
            entry->next = oldest_first;
            oldest_first = entry;
        }
        for (map_entry_t *entry = oldest_first; entry != nullptr; entry = next) {
            next = entry->next;
            push_entry(handle_map_get_bucket(map, entry->handle), entry);
        }
    }
    state_free((void *)old_buckets);
}

void handle_map_insert(handle_map_t *map, map_entry_t *entry, handle_t handle)
{
    if (++map->count > map->mask) {
        grow_map(map);
    }
    entry->handle = handle;
    push_entry(handle_map_get_bucket(map, handle), entry);
}

void handle_map_remove(handle_map_t *map, map_entry_t *entry)
{
    map->count--;
    *entry->link = entry->next;
    if (entry->next != nullptr) {
        entry->next->link = entry->link;
    }
}
