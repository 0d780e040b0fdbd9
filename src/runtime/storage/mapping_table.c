/* An append-only array of mappings. */
#include "runtime/storage/mapping_table.h"

#include "runtime/base/atomics.h"
#include "runtime/base/fork_local.h"
#include "runtime/base/memory.h"

/* Enough for a live file of over 1 GiB. */
constexpr unsigned INLINE_MAPPINGS = 96;
constexpr unsigned MAX_MAPPINGS = 65536;

/* Not fork-local, for ucsprof_mapping_table_inherit(). */
static struct {
    uint32_t count;
    ucsprof_mapping_t *more_mappings; /* those after the inline ones; mapped on demand */
    ucsprof_mapping_t mappings[INLINE_MAPPINGS];
} table;

/* Tells whether the entries in `table` are this process's. */
static struct UCSPROF_PAGE_ALIGNED {
    uint32_t count;
} own;
UCSPROF_WIPE_ON_FORK_ONLY(own);

static ucsprof_mapping_t *get_entry(uint32_t index)
{
    return index < INLINE_MAPPINGS ? &table.mappings[index]
                                   : &table.more_mappings[index - INLINE_MAPPINGS];
}

uint32_t ucsprof_mapping_table_get_count(void)
{
    return ACQUIRE(own.count);
}

const ucsprof_mapping_t *ucsprof_mapping_table_get(uint32_t index)
{
    return get_entry(index);
}

bool ucsprof_mapping_table_append(ucsprof_mapping_t mapping)
{
    uint32_t index = own.count;

    if (index == INLINE_MAPPINGS && table.more_mappings == nullptr) {
        table.more_mappings = ucsprof_map_private(MAX_MAPPINGS * sizeof(mapping), MADV_NORMAL);
    }
    if (index == MAX_MAPPINGS || (index >= INLINE_MAPPINGS && table.more_mappings == nullptr)) {
        return false;
    }
    *get_entry(index) = mapping;
    RELEASE(table.count, index + 1);
    RELEASE(own.count, index + 1);
    return true;
}

int64_t ucsprof_mapping_table_find(const void *address)
{
    int64_t index = (int64_t)ucsprof_mapping_table_get_count() - 1;

    while (index >= 0 && (uintptr_t)address - (uintptr_t)get_entry((uint32_t)index)->extent >=
                             get_entry((uint32_t)index)->size) {
        index--;
    }
    return index;
}

static bool revoke_entries(uint32_t first_index, uint32_t end_index, int flags)
{
    bool is_complete = true;

    for (uint32_t i = first_index; i < end_index; i++) {
        is_complete &= ucsprof_map_empty_file_at(get_entry(i)->extent, get_entry(i)->size, flags);
    }
    return is_complete;
}

bool ucsprof_mapping_table_revoke(uint32_t first_index)
{
    return revoke_entries(first_index, own.count, MAP_FIXED);
}

void ucsprof_mapping_table_inherit(void)
{
    if (revoke_entries(0, table.count, MAP_FIXED_NOREPLACE)) {
        RELEASE(own.count, table.count);
    }
}
