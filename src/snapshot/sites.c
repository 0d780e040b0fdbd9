/* Writes the SITES chunks of a snapshot. */
#include "snapshot/context.h"

#include <sys/param.h>

static bool write_site(ucsprof_snapshot_context_t *snapshot, const ucsprof_live_site_t *site)
{
    const char *end = (const char *)site + UCSPROF_KEY_SITE(site->key);
    const char *text = (const char *)(site + 1);
    ucsprof_entry_t entry = {};

    if (UCSPROF_KEY_KIND(site->key) != UCSPROF_ITEM_SITE || site->id == 0) {
        return false;
    }
    if (site->checksum !=
        ucsprof_checksum(&site->line, (size_t)(end - (const char *)&site->line))) {
        snapshot->damaged_count += !snapshot->is_running;
        return false;
    }
    entry.numbers[UCSPROF_SITE_ID] = site->id;
    entry.numbers[UCSPROF_SITE_KIND] = (uint32_t)site->kind;
    entry.numbers[UCSPROF_SITE_FLAGS] = site->kind >> 32;
    entry.numbers[UCSPROF_SITE_LINE] = site->line;
    for (int i = 0; i < UCSPROF_SITE_STRINGS && text < end; i++) {
        entry.strings[i] = (ucsprof_text_t){text, strnlen(text, (size_t)(end - text))};
        text += entry.strings[i].size + 1;
    }
    ucsprof_writer_put_entry(snapshot->writer, UCSPROF_CHUNK_SITES, 0, &entry);
    return true;
}

/* Starts at snapshot->sites, and advances it to the first site that another thread has reserved
 * but not yet published. */
void ucsprof_snapshot_write_sites(ucsprof_snapshot_context_t *snapshot)
{
    ucsprof_block_t *block = &snapshot->scratch.block;
    bool is_complete = true;

    if (snapshot->sites.block == 0) {
        ucsprof_snapshot_read(snapshot, &snapshot->sites.block, sizeof(snapshot->sites.block),
                              offsetof(ucsprof_control_t, first_sites));
    }
    for (ucsprof_chain_position_t position = snapshot->sites;
         position.block != 0 && ucsprof_snapshot_read_items(snapshot, block, position.block);
         position = (ucsprof_chain_position_t){block->link, position.index + 1, 0}) {
        const ucsprof_live_site_t *site;
        const char *expected = (const char *)block + MAX(position.item_offset, sizeof(*block));

        if (block->kind != UCSPROF_BLOCK_SITES || block->index != position.index) {
            snapshot->damaged_count++;
            return;
        }
        while ((site = ucsprof_block_next_item(block, &position.item_offset)) != nullptr) {
            is_complete &= write_site(snapshot, site) && (const char *)site == expected;
            expected = (const char *)block + position.item_offset;
            snapshot->sites = is_complete ? position : snapshot->sites;
        }
        is_complete &= expected == (const char *)block + block->used;
        snapshot->damaged_count +=
            position.item_offset > UCSPROF_BLOCK_SIZE && !snapshot->is_running;
    }
}
