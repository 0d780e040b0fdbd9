/* Open addressing, at most a quarter full, so that most lookups take one probe. */
#include "adapters/resolve/table.h"

#include <sys/mman.h>

constexpr int INITIAL_SLOT_COUNT = 4096;

table_t *table_current;

static void put_slot(table_t *table, uintptr_t address, ucsprof_site_t *site)
{
    bool found;
    slot_t *slot = table_probe(table, address, &found);
    table->used_count += !found;
    __atomic_store_n(&slot->address, address, __ATOMIC_RELAXED);
    __atomic_store_n(&slot->site, site, __ATOMIC_RELEASE);
}

/* The old table stays mapped, because a lookup may still be reading it. */
static bool grow_table(void)
{
    const table_t *old = table_current;
    size_t slots = old == nullptr ? INITIAL_SLOT_COUNT : 2 * (old->mask + 1);
    table_t *table = mmap(nullptr, sizeof(table_t) + slots * sizeof(slot_t), PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (table == MAP_FAILED) {
        return false;
    }
    table->mask = slots - 1;
    for (size_t i = 0; old != nullptr && i <= old->mask; i++) {
        if (old->slots[i].site != nullptr) {
            put_slot(table, old->slots[i].address, old->slots[i].site);
        }
    }
    __atomic_store_n(&table_current, table, __ATOMIC_RELEASE);
    return true;
}

void table_add(uintptr_t address, ucsprof_site_t *site)
{
    if ((table_current != nullptr && table_current->used_count <= table_current->mask / 4) ||
        grow_table()) {
        put_slot(table_current, address, site);
    }
}

void table_remove_range(uintptr_t start, uintptr_t end)
{
    for (size_t i = 0; table_current != nullptr && i <= table_current->mask; i++) {
        slot_t *slot = &table_current->slots[i];
        if (slot->site != nullptr && slot->address >= start && slot->address < end) {
            __atomic_store_n(&slot->site, nullptr, __ATOMIC_RELAXED);
        }
    }
}
