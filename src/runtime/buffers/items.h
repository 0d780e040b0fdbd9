/* A thread context's arena of items in the live file, and the hash table that finds them by key. */
#ifndef UCSPROF_RUNTIME_BUFFERS_ITEMS_H
#define UCSPROF_RUNTIME_BUFFERS_ITEMS_H

#include "format/live_items.h"
#include "runtime/base/atomics.h"

#pragma GCC visibility push(hidden)

constexpr unsigned UCSPROF_INITIAL_TABLE_SIZE = 64;
constexpr uint64_t UCSPROF_GOLDEN_RATIO = 0x9e3779b97f4a7c15;

typedef struct {
    uint64_t **table; /* pointers to keys, with linear probing */
    uint32_t table_mask;
    uint32_t table_count;
    uint64_t *recent; /* see ucsprof_items_find_recent() */
    ucsprof_block_t *first_block;
    ucsprof_block_t *last_block;
    uint64_t *initial_table[UCSPROF_INITIAL_TABLE_SIZE];
} ucsprof_items_t;

/* Starts as {items->first_block}. It is safe to iterate while the owner adds items. */
typedef struct {
    ucsprof_block_t *block;
    uint32_t offset;
} ucsprof_item_iterator_t;

/* `items` is zeroed. Further blocks get first_block->context. */
void ucsprof_items_init(ucsprof_items_t *items, ucsprof_block_t *first_block);

/* Frees every block, including the first, which holds `items` itself. Needs the lock. */
void ucsprof_items_destroy(ucsprof_items_t *items);

/* Frees every item but the first, which has `size` bytes. Needs the lock. */
void ucsprof_items_truncate(ucsprof_items_t *items, uint32_t size);

/* Makes the next `size` bytes of items contiguous. Returns false if there is no space. */
bool ucsprof_items_reserve(ucsprof_items_t *items, uint32_t size);

/* Returns a zeroed item with its key set, or nullptr if there is no space. If `ref` is not nullptr,
 * the item starts a cache line and *ref is set. */
void *ucsprof_items_add(ucsprof_items_t *items, uint64_t key, uint32_t size, uint32_t *ref);

/* Returns zeroed memory that readers skip, or nullptr. */
void *ucsprof_items_add_private(ucsprof_items_t *items, uint32_t size);

/* Grows the table if needed. Returns false if it cannot take one more item. */
bool ucsprof_items_reserve_slot(ucsprof_items_t *items);

/* Makes `item` findable. It must be initialized, and a slot reserved. */
void ucsprof_items_insert(ucsprof_items_t *items, void *item);

/* Returns the next item, or nullptr. */
void *ucsprof_items_next(ucsprof_item_iterator_t *iterator);

static inline uint32_t ucsprof_items_get_block_count(const ucsprof_items_t *items)
{
    return (uint32_t)items->last_block->index + 1;
}

UCSPROF_HOT uint32_t ucsprof_hash_key(uint64_t key, uint32_t mask)
{
    return (uint32_t)((key * UCSPROF_GOLDEN_RATIO) >> 40) & mask;
}

/* Returns the inserted item that has `key`, or nullptr. */
UCSPROF_HOT void *ucsprof_items_find(const ucsprof_items_t *items, uint64_t key)
{
    for (size_t index = ucsprof_hash_key(key, items->table_mask);;
         index = (index + 1) & items->table_mask) {
        uint64_t *item = items->table[index];

        if (UNLIKELY(item == nullptr) || LIKELY(*item == key)) {
            return item;
        }
        /* Makes a collision reload the table, so that the common case needs fewer registers. */
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
    }
}

/* As ucsprof_items_find(), for a key that takes long to compute and is often that of the previous
 * call. The result then does not wait for the key. */
UCSPROF_HOT void *ucsprof_items_find_recent(ucsprof_items_t *items, uint64_t key)
{
    uint64_t *item = items->recent;

    if (UNLIKELY(item == nullptr) || UNLIKELY(*item != key)) {
        item = items->recent = ucsprof_items_find(items, key);
    }
    return item;
}

#pragma GCC visibility pop

#endif
