/* Copies a thread context's items from the live file, and validates the references among them. */
#include "snapshot/items.h"

/* Items are only appended, and nodes and groups refer only to earlier ones, so a copy that is read
 * in order is consistent. */
static bool read_blocks(ucsprof_item_copy_t *copy, uint64_t offset)
{
    ucsprof_snapshot_context_t *snapshot = copy->snapshot;

    for (; offset != 0 && copy->block_count < UCSPROF_MAX_ITEM_BLOCKS; copy->block_count++) {
        ucsprof_block_t *block;

        if (!ucsprof_snapshot_grow_buffer(snapshot, &snapshot->items,
                                          (copy->block_count + 1) * UCSPROF_BLOCK_SIZE)) {
            return false;
        }
        block = (void *)(snapshot->items.bytes + copy->block_count * UCSPROF_BLOCK_SIZE);
        if (!ucsprof_snapshot_read_items(snapshot, block, offset)) {
            break;
        }
        if (block->context != copy->serial || block->index != copy->block_count) {
            snapshot->damaged_count++;
            break;
        }
        offset = block->link;
    }
    copy->bytes = snapshot->items.bytes;
    return copy->block_count > 0;
}

void *ucsprof_item_copy_next(const ucsprof_item_copy_t *copy, ucsprof_item_cursor_t *cursor)
{
    char *bytes = copy->bytes;

    for (; cursor->block_index < copy->block_count; cursor->block_index++) {
        char *item = ucsprof_block_next_item(
            (void *)(bytes + cursor->block_index * UCSPROF_BLOCK_SIZE), &cursor->next_offset);

        if (item != nullptr) {
            /* Each step depends on a key, and a large copy is not in the cache. */
            __builtin_prefetch(item + 2048);
            __builtin_prefetch(item + 2048 + 64);
            cursor->offset = (uint32_t)(item - bytes);
            return item;
        }
        cursor->damaged_count += cursor->next_offset > UCSPROF_BLOCK_SIZE;
        cursor->next_offset = 0;
    }
    return nullptr;
}

void *ucsprof_item_copy_next_of_kind(const ucsprof_item_copy_t *copy, ucsprof_item_cursor_t *cursor,
                                     ucsprof_item_kind_t kind)
{
    uint64_t *key;

    while ((key = ucsprof_item_copy_next(copy, cursor)) != nullptr &&
           UCSPROF_KEY_KIND(*key) != kind) {
    }
    return key;
}

/* Adds the group with `key` at `offset` to the list of its owner. Returns false if it is damaged.
 */
static bool link_group(const ucsprof_item_copy_t *copy, uint64_t key, uint32_t offset,
                       unsigned owner_kind)
{
    uint32_t owner = UCSPROF_KEY_SITE(key);

    if (ucsprof_item_copy_get(copy, owner, owner_kind) == nullptr ||
        UCSPROF_KEY_OTHER(key) >= UCSPROF_GROUPS) {
        return false;
    }
    copy->notes[offset / UCSPROF_REF_UNIT].link = copy->notes[owner].link;
    copy->notes[owner].link = offset;
    return true;
}

/* Returns false if `item` is damaged. */
static bool note_item(ucsprof_item_copy_t *copy, const void *item, uint32_t offset)
{
    uint64_t key = *(const uint64_t *)item;
    ucsprof_item_note_t *note = &copy->notes[offset / UCSPROF_REF_UNIT];
    bool is_aligned = offset % UCSPROF_REF_UNIT == 0;

    if (ucsprof_key_is_accumulator(key)) {
        note->kind = is_aligned ? UCSPROF_ACCUMULATOR_OF_SITE : 0;
        copy->has_estimates |= ((const ucsprof_accumulator_t *)item)->variance > 0;
    } else if (UCSPROF_KEY_KIND(key) == UCSPROF_ITEM_NODE) {
        uint32_t parent = UCSPROF_KEY_OTHER(key);

        if (!is_aligned ||
            (parent != 0 && ucsprof_item_copy_get(copy, parent, UCSPROF_ITEM_NODE) == nullptr)) {
            return false;
        }
        note->kind = UCSPROF_ITEM_NODE;
    } else if (UCSPROF_KEY_KIND(key) == UCSPROF_ITEM_GROUP) {
        return link_group(copy, key, offset, UCSPROF_ACCUMULATOR_OF_SITE);
    } else if (UCSPROF_KEY_KIND(key) == UCSPROF_ITEM_FLUSHED_GROUP) {
        return link_group(copy, key, offset, UCSPROF_ITEM_CURSOR);
    } else if (UCSPROF_KEY_KIND(key) == UCSPROF_ITEM_CURSOR) {
        note->kind = is_aligned ? UCSPROF_ITEM_CURSOR : 0;
    } else if (UCSPROF_KEY_KIND(key) == UCSPROF_ITEM_SAMPLING) {
        copy->sampling = item;
    } else if (UCSPROF_KEY_KIND(key) == UCSPROF_ITEM_TRAFFIC) {
        copy->has_traffic = true;
    } else if (UCSPROF_KEY_KIND(key) == UCSPROF_ITEM_ENVELOPE) {
        copy->envelope = item;
    }
    return true;
}

int64_t ucsprof_item_copy_load(ucsprof_item_copy_t *copy, uint64_t offset)
{
    ucsprof_snapshot_context_t *snapshot = copy->snapshot;
    ucsprof_item_cursor_t cursor = {};
    const void *item;
    size_t notes_size;

    if (!read_blocks(copy, offset)) {
        return -1;
    }
    notes_size = ucsprof_item_copy_get_ref_count(copy) * sizeof(*copy->notes);
    if (!ucsprof_snapshot_grow_buffer(snapshot, &snapshot->notes, notes_size)) {
        return -1;
    }
    copy->notes = memset(snapshot->notes.bytes, 0, notes_size);
    while ((item = ucsprof_item_copy_next(copy, &cursor)) != nullptr) {
        cursor.damaged_count += !note_item(copy, item, cursor.offset);
    }
    return cursor.damaged_count;
}

/* A running thread may move accumulator->last into its group after the accumulator was copied and
 * before the group is. `grouped_count` is the sum of the copied groups. */
static bool is_last_in_groups(const ucsprof_item_copy_t *copy,
                              const ucsprof_accumulator_t *accumulator, uint64_t grouped_count)
{
    return copy->snapshot->is_running && accumulator->variance == 0 &&
           grouped_count >= accumulator->count;
}

uint64_t ucsprof_item_copy_load_histogram(const ucsprof_item_copy_t *copy, uint32_t ref)
{
    const ucsprof_accumulator_t *accumulator =
        ucsprof_item_copy_get(copy, ref, UCSPROF_ACCUMULATOR_OF_SITE);
    uint64_t *counts = copy->snapshot->counts;
    uint64_t grouped_count = 0;
    uint64_t group_mask = 0;

    for (uint32_t offset = copy->notes[ref].link; offset != 0;
         offset = copy->notes[offset / UCSPROF_REF_UNIT].link) {
        const ucsprof_group_t *group = (void *)(copy->bytes + offset);
        size_t index = UCSPROF_KEY_OTHER(group->key);
        uint64_t sum = 0;

        for (unsigned i = 0; i < UCSPROF_GROUP_BUCKETS; i++) {
            sum += group->counts[i];
        }
        /* An allocation that siglongjmp() interrupted leaves empty duplicates. */
        if (sum != 0) {
            memcpy(&counts[index * UCSPROF_GROUP_BUCKETS], group->counts, sizeof(group->counts));
            group_mask |= UINT64_C(1) << index;
            grouped_count += sum;
        }
    }
    if (accumulator->last != UCSPROF_NO_VALUE &&
        !is_last_in_groups(copy, accumulator, grouped_count)) {
        counts[ucsprof_get_bucket(accumulator->last)]++;
        group_mask |=
            UINT64_C(1) << (ucsprof_get_bucket(accumulator->last) / UCSPROF_GROUP_BUCKETS);
    }
    return group_mask;
}

/* An outgrown table stays allocated, so the offset in the copy is valid even if it is stale. */
bool ucsprof_item_copy_read_countdowns(ucsprof_item_copy_t *copy)
{
    ucsprof_snapshot_context_t *snapshot = copy->snapshot;
    uint64_t location = copy->sampling ? copy->sampling->table : 0;
    uint32_t block_count = (uint32_t)(location % (2 * UCSPROF_MAX_COUNTDOWN_BLOCKS));

    if (block_count == 0 || !ucsprof_snapshot_grow_buffer(snapshot, &snapshot->countdowns,
                                                          block_count * UCSPROF_BLOCK_SIZE)) {
        return false;
    }
    for (size_t i = 0; i < block_count; i++) {
        ucsprof_block_t *block = (void *)(snapshot->countdowns.bytes + i * UCSPROF_BLOCK_SIZE);

        if (!ucsprof_snapshot_read_block(snapshot, block,
                                         location - block_count + i * UCSPROF_BLOCK_SIZE)) {
            return false;
        }
        if (block->kind != UCSPROF_BLOCK_COUNTDOWNS || block->context != copy->serial) {
            snapshot->damaged_count++;
            return false;
        }
    }
    copy->table = (void *)(snapshot->countdowns.bytes + sizeof(ucsprof_block_t));
    copy->countdown_limit = ucsprof_get_countdown_limit(block_count);
    return true;
}
