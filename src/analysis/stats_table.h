/* Statistics by site index, in little memory. A call_stats_t with its histogram takes at least 300
 * bytes, so a large table packs its entries into a tenth of that until they are used again. */
#ifndef UCSPROF_ANALYSIS_STATS_TABLE_H
#define UCSPROF_ANALYSIS_STATS_TABLE_H

#include "analysis/call_stats.h"

/* Owns one call_stats_t on the heap, packed or not. All zero is none. */
typedef struct {
    char *pointer; /* to the call_stats_t; if odd, 1 byte into a packed one */
} stats_handle_t;

static inline bool stats_handle_is_unpacked(stats_handle_t handle)
{
    return handle.pointer != nullptr && (uintptr_t)handle.pointer % 2 == 0;
}

/* Returns the statistics. Packed ones are decoded into `buffer`, which the caller clears. */
const call_stats_t *stats_handle_read(stats_handle_t handle, call_stats_t *buffer);

/* Moves the statistics out of `handle`, and leaves none in it. */
call_stats_t stats_handle_steal(stats_handle_t *handle);

void stats_handle_clear(stats_handle_t *handle);

typedef struct {
    stats_handle_t *handles;  /* by site->index */
    uint8_t *unpack_counts;   /* by site->index */
    GArray *used_indices;     /* uint32_t: the sites that have an entry, in order of first use */
    GArray *packable_indices; /* uint32_t: the entries that the next packing pass packs */
} stats_table_t;

void stats_table_init(stats_table_t *table, size_t site_count);

/* Creates or unpacks an entry, for stats_table_get(). */
call_stats_t *stats_table_get_slow(stats_table_t *table, uint32_t site_index);

/* Returns the entry of `site`, which starts empty. It is valid only until the next call. */
static inline call_stats_t *stats_table_get(stats_table_t *table, const site_t *site)
{
    stats_handle_t handle = table->handles[site->index];

    return G_LIKELY(stats_handle_is_unpacked(handle)) ? (call_stats_t *)(void *)handle.pointer
                                                      : stats_table_get_slow(table, site->index);
}

/* Frees all entries, in time proportional to their number. The caller may first take over a handle
 * by zeroing it. */
void stats_table_reset(stats_table_t *table);

void stats_table_clear(stats_table_t *table);

#endif
