/* Allocates a thread context's items, and maintains their hash table. */
#include "runtime/buffers/items.h"

#include "runtime/base/memory.h"
#include "runtime/state/lock.h"
#include "runtime/storage/block_allocator.h"

constexpr unsigned MAX_TABLE_SIZE = 1U << 24;

void ucsprof_items_init(ucsprof_items_t *items, ucsprof_block_t *first_block)
{
    items->table = items->initial_table;
    items->table_mask = UCSPROF_INITIAL_TABLE_SIZE - 1;
    items->first_block = items->last_block = first_block;
}

static bool add_block(ucsprof_items_t *items)
{
    ucsprof_block_t *last = items->last_block;
    ucsprof_signal_guard_t guard;
    ucsprof_block_t *block;

    if (last->index + 1 == UCSPROF_MAX_ITEM_BLOCKS ||
        ucsprof_allocator_is_exhausted(&ucsprof_allocator)) {
        return false;
    }
    ucsprof_signal_guard_enter(&guard);
    block = ucsprof_block_alloc(&ucsprof_allocator);
    if (block != nullptr) {
        block->context = last->context;
        block->index = last->index + 1;
        ucsprof_block_publish(block, UCSPROF_BLOCK_ITEMS);
        RELEASE(last->link, block->offset);
        RELEASE(last->next, block);
        items->last_block = block;
    }
    ucsprof_signal_guard_exit(&guard);
    return block != nullptr;
}

bool ucsprof_items_reserve(ucsprof_items_t *items, uint32_t size)
{
    return ucsprof_align(items->last_block->used, sizeof(uint64_t)) + size <= UCSPROF_BLOCK_SIZE ||
           add_block(items);
}

void *ucsprof_items_add(ucsprof_items_t *items, uint64_t key, uint32_t size, uint32_t *ref)
{
    uint32_t offset =
        (uint32_t)ucsprof_align(items->last_block->used, ref ? UCSPROF_REF_UNIT : sizeof(key));
    ucsprof_block_t *block;
    uint64_t *item;

    if (offset + size > UCSPROF_BLOCK_SIZE) {
        if (!add_block(items)) {
            return nullptr;
        }
        offset = items->last_block->used;
    }
    block = items->last_block;
    item = (void *)((char *)block + offset);
    /* An earlier call that siglongjmp() interrupted may have left its key in the padding. */
    for (uint64_t *padding = (void *)((char *)block + block->used); padding < item; padding++) {
        *padding = 0;
    }
    STORE(*item, key);
    RELEASE(block->used, offset + size);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (ref != nullptr) {
        *ref = (uint32_t)block->index * UCSPROF_REFS_PER_BLOCK + offset / UCSPROF_REF_UNIT;
    }
    return item;
}

void *ucsprof_items_add_private(ucsprof_items_t *items, uint32_t size)
{
    uint32_t item_size = (uint32_t)ucsprof_align(sizeof(uint64_t) + size, sizeof(uint64_t));
    uint64_t *item = ucsprof_items_add(
        items, ucsprof_make_key(UCSPROF_ITEM_PRIVATE, 0, item_size, 0), item_size, nullptr);

    return item ? item + 1 : nullptr;
}

static void insert_into_table(uint64_t **table, uint32_t mask, uint64_t *item)
{
    uint32_t index = ucsprof_hash_key(*item, mask);

    while (table[index] != nullptr) {
        index = (index + 1) & mask;
    }
    table[index] = item;
}

static void free_table(ucsprof_items_t *items)
{
    if (items->table != items->initial_table) {
        munmap((void *)items->table, (items->table_mask + 1) * sizeof(*items->table));
    }
}

/* The load factor stays under one half, so that the first probe nearly always hits. */
bool ucsprof_items_reserve_slot(ucsprof_items_t *items)
{
    uint32_t size = items->table_mask + 1;
    uint32_t new_size = size * (size < 4096 ? 8 : 2);
    ucsprof_signal_guard_t guard;
    uint64_t **table;

    if (items->table_count < size / 2) {
        return true;
    }
    table = new_size <= MAX_TABLE_SIZE
                ? (uint64_t **)ucsprof_map_populated(new_size * sizeof(*table), MADV_DONTFORK)
                : nullptr;
    if (table == nullptr) {
        return items->table_count < size - size / 8;
    }
    for (uint32_t i = 0; i < size; i++) {
        if (items->table[i] != nullptr) {
            insert_into_table(table, new_size - 1, items->table[i]);
        }
    }
    /* ucsprof_measure() reads other threads' tables under the lock. */
    ucsprof_lock(&guard);
    free_table(items);
    items->table = table;
    items->table_mask = new_size - 1;
    ucsprof_unlock(&guard);
    return true;
}

void ucsprof_items_insert(ucsprof_items_t *items, void *item)
{
    items->table_count++;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    insert_into_table(items->table, items->table_mask, item);
}

void *ucsprof_items_next(ucsprof_item_iterator_t *iterator)
{
    for (; iterator->block != nullptr;
         *iterator = (ucsprof_item_iterator_t){ACQUIRE(iterator->block->next), 0}) {
        void *item = ucsprof_block_next_item(iterator->block, &iterator->offset);

        if (item != nullptr) {
            return item;
        }
    }
    return nullptr;
}

void ucsprof_items_destroy(ucsprof_items_t *items)
{
    ASSERT_LOCK_HELD();
    free_table(items);
    ucsprof_block_free_list(&ucsprof_allocator, items->first_block);
}

void ucsprof_items_truncate(ucsprof_items_t *items, uint32_t size)
{
    ucsprof_block_t *first = items->first_block;

    ASSERT_LOCK_HELD();
    free_table(items);
    RELEASE(first->link, 0);
    RELEASE(first->used, (uint32_t)sizeof(*first) + size);
    memset((char *)first + first->used, 0, UCSPROF_BLOCK_SIZE - first->used);
    ucsprof_block_free_list(&ucsprof_allocator, first->next);
    first->next = nullptr;
    memset(items, 0, sizeof(*items));
    ucsprof_items_init(items, first);
}
