/* Code address to site. Any thread may look up at any time; changes are made one at a time. */
#ifndef UCSPROF_ADAPTERS_RESOLVE_TABLE_H
#define UCSPROF_ADAPTERS_RESOLVE_TABLE_H

#include <ucsprof/api.h>

typedef struct {
    uintptr_t address;    /* 0 while the slot is free, and then never changed */
    ucsprof_site_t *site; /* nullptr once removed */
} slot_t;

typedef struct {
    size_t mask;
    size_t used_count;
    slot_t slots[];
} table_t;

[[gnu::visibility("hidden")]] extern table_t *table_current;

/* Returns the slot of `address` and sets *found, or else returns the free slot for it. Instrumented
 * functions are at least about 32 bytes apart, so neighbors get different, nearby slots. */
static inline slot_t *table_probe(table_t *table, uintptr_t address, bool *found)
{
    for (size_t i = address / 32;; i++) {
        slot_t *slot = &table->slots[i & table->mask];
        uintptr_t stored_address = __atomic_load_n(&slot->address, __ATOMIC_RELAXED);
        *found = stored_address == address;
        if (__builtin_expect(*found, 1) || stored_address == 0) {
            return slot;
        }
    }
}

static inline ucsprof_site_t *table_find(uintptr_t address)
{
    /* The acquires order the initialization of the table and of the site. */
    table_t *table = __atomic_load_n(&table_current, __ATOMIC_ACQUIRE);
    bool found = false;
    slot_t *slot = table == nullptr ? nullptr : table_probe(table, address, &found);
    return found ? __atomic_load_n(&slot->site, __ATOMIC_ACQUIRE) : nullptr;
}

/* Does nothing if there is no memory. */
void table_add(uintptr_t address, ucsprof_site_t *site);

/* Removes the addresses in [start, end). */
void table_remove_range(uintptr_t start, uintptr_t end);

#endif
