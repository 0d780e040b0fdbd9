/* Allocates and grows a countdown table. */
#include "runtime/buffers/countdowns.h"

#include "runtime/state/clock.h"
#include "runtime/state/lock.h"
#include "runtime/storage/block_allocator.h"

static ucsprof_block_t *get_block(ucsprof_block_t *first, uint32_t index)
{
    return (void *)((char *)first + (size_t)index * UCSPROF_BLOCK_SIZE);
}

/* Returns the first of `count` blocks that are contiguous in memory and in the file, or nullptr.
 * New blocks of one extent are, so it allocates until it has such a run and frees the rest. */
static ucsprof_block_t *allocate_run(uint32_t count)
{
    ucsprof_block_t *unused = nullptr;
    ucsprof_block_t *first = nullptr;
    uint32_t length = 0;

    ASSERT_LOCK_HELD();
    while (length < count) {
        ucsprof_block_t *block = ucsprof_block_alloc(&ucsprof_allocator);

        if (length > 0 && block == get_block(first, length) &&
            block->offset == first->offset + (uint64_t)length * UCSPROF_BLOCK_SIZE) {
            length++;
            continue;
        }
        while (length > 0) {
            ucsprof_block_t *discarded = get_block(first, --length);

            discarded->next = unused;
            unused = discarded;
        }
        first = block;
        length = block ? 1 : count;
    }
    ucsprof_block_free_list(&ucsprof_allocator, unused);
    return first;
}

void ucsprof_countdowns_reset_stack(ucsprof_countdown_table_t *table, uint32_t depth)
{
    for (unsigned i = 0; i <= UCSPROF_SHADOW_DEPTH_; i++) {
        table->stack[i] = UCSPROF_SHADOW_FRAMED;
    }
    ucsprof_countdowns_set_depth(table, depth);
}

/* The old table stays allocated, because a signal handler may have interrupted a store to it. */
static void replace_table(ucsprof_countdowns_t *countdowns, ucsprof_block_t *first,
                          uint32_t block_count, uint32_t serial, uint32_t depth)
{
    ucsprof_countdown_table_t *table = (void *)(first + 1);

    ucsprof_countdowns_reset_stack(table, depth);
    for (uint32_t site = 0; site < countdowns->limit; site++) {
        if (!ucsprof_site_id_is_reserved(site)) {
            table->countdowns[site] = countdowns->table->countdowns[site];
        }
    }
    for (uint32_t i = 0; i < block_count; i++) {
        ucsprof_block_t *block = get_block(first, i);

        block->context = serial;
        block->used = UCSPROF_BLOCK_SIZE;
        block->next = countdowns->blocks;
        countdowns->blocks = block;
        ucsprof_block_publish(block, UCSPROF_BLOCK_COUNTDOWNS);
    }
    countdowns->table = table;
    RELEASE(countdowns->limit, ucsprof_get_countdown_limit(block_count));
    countdowns->block_count += block_count;
    RELEASE(countdowns->live->table, first->offset + block_count);
}

bool ucsprof_countdowns_cover(ucsprof_countdowns_t *countdowns, ucsprof_items_t *items,
                              uint32_t site, uint32_t depth)
{
    uint32_t block_count = 1;
    ucsprof_signal_guard_t guard;
    ucsprof_block_t *first;

    if (site < countdowns->limit) {
        return true;
    }
    if (site >= ucsprof_get_countdown_limit(UCSPROF_MAX_COUNTDOWN_BLOCKS) ||
        ucsprof_allocator_is_exhausted(&ucsprof_allocator)) {
        return false;
    }
    while (site >= ucsprof_get_countdown_limit(block_count)) {
        block_count *= 2;
    }
    ucsprof_lock(&guard);
    if (countdowns->live == nullptr) {
        countdowns->live = ucsprof_items_add(
            items, ucsprof_make_key(UCSPROF_ITEM_SAMPLING, 0, sizeof(*countdowns->live), 0),
            sizeof(*countdowns->live), nullptr);
    }
    first = countdowns->live ? allocate_run(block_count) : nullptr;
    if (first != nullptr) {
        countdowns->live->uncertainty = ucsprof_cost.read;
        replace_table(countdowns, first, block_count, items->first_block->context, depth);
    }
    ucsprof_unlock(&guard);
    return first != nullptr;
}

void ucsprof_countdowns_destroy(ucsprof_countdowns_t *countdowns)
{
    ucsprof_block_free_list(&ucsprof_allocator, countdowns->blocks);
}
