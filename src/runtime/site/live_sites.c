/* Allocates site ids, and writes and removes the items of SITES blocks. */
#include "runtime/site/live_sites.h"

#include "format/live_sampling.h"
#include "runtime/base/memory.h"
#include "runtime/state/lock.h"
#include "runtime/storage/block_allocator.h"

static struct UCSPROF_PAGE_ALIGNED {
    ucsprof_block_t *first_block;
    ucsprof_block_t *last_block;
    uint32_t id_count;
    uint32_t first_free_word;   /* the words of free_ids before it are 0 */
    ucsprof_id_set_t *free_ids; /* nullptr until sites are removed */
} sites;
UCSPROF_WIPE_ON_FORK(sites);

/* Returns a new block that is linked after `last`, which may be nullptr. Returns nullptr if there
 * is no space. */
static ucsprof_block_t *append_block(ucsprof_block_t *last)
{
    ucsprof_block_t *block = ucsprof_block_alloc(&ucsprof_allocator);

    if (block == nullptr) {
        return nullptr;
    }
    block->index = last ? last->index + 1 : 0;
    ucsprof_block_publish(block, UCSPROF_BLOCK_SITES);
    if (last != nullptr) {
        RELEASE(last->link, block->offset);
        RELEASE(last->next, block);
    }
    return block;
}

static void publish_chain(ucsprof_block_t *first, ucsprof_block_t *last)
{
    RELEASE(ucsprof_process.control->first_sites, first->offset);
    RELEASE(sites.first_block, first);
    RELEASE(sites.last_block, last);
}

/* Appends a block after `full_block`, unless another thread has. Returns false without space. */
static bool grow_chain(ucsprof_block_t *full_block)
{
    ucsprof_signal_guard_t guard;
    ucsprof_block_t *block;

    ucsprof_lock(&guard);
    block = sites.last_block;
    if (block == full_block && (block = append_block(full_block)) != nullptr) {
        publish_chain(sites.first_block ?: block, block);
    }
    ucsprof_unlock(&guard);
    return block != nullptr;
}

static ucsprof_live_site_t *reserve_item(uint32_t size)
{
    ucsprof_block_t *block;

    do {
        uint32_t used;

        block = ACQUIRE(sites.last_block);
        used = block ? LOAD(block->used) : UCSPROF_BLOCK_SIZE;
        while (used + size <= UCSPROF_BLOCK_SIZE) {
            if (COMPARE_EXCHANGE(block->used, &used, used + size)) {
                return (void *)((char *)block + used);
            }
        }
    } while (!ucsprof_allocator_is_exhausted(&ucsprof_allocator) && grow_chain(block));
    return nullptr;
}

/* Returns the lowest free id, because only low ids can be sampled, or else 0. */
static uint32_t reuse_id(ucsprof_id_set_t *free_ids)
{
    for (uint32_t i = LOAD(sites.first_free_word); i < UCSPROF_ID_SET_WORDS;) {
        uint64_t word = LOAD(free_ids->words[i]);

        if (word == 0) {
            STORE(sites.first_free_word, ++i);
        } else if (COMPARE_EXCHANGE(free_ids->words[i], &word, word & (word - 1))) {
            return i * 64 + (uint32_t)__builtin_ctzll(word);
        }
    }
    return 0;
}

static uint32_t allocate_id(void)
{
    uint32_t id = sites.free_ids ? reuse_id(sites.free_ids) : 0;

    while (id == 0 || ucsprof_site_id_is_reserved(id)) {
        id = UCSPROF_SITE_OTHER + ADD(sites.id_count, 1);
    }
    return id;
}

bool ucsprof_site_id_is_assigned(uint32_t id)
{
    const ucsprof_id_set_t *free_ids = ACQUIRE(sites.free_ids);

    return id > UCSPROF_SITE_OTHER && id <= UCSPROF_SITE_OTHER + LOAD(sites.id_count) &&
           !ucsprof_site_id_is_reserved(id) &&
           (free_ids == nullptr || !ucsprof_id_set_contains(free_ids, id));
}

uint32_t ucsprof_live_sites_add(const ucsprof_site_t *site, uint64_t line)
{
    const char *strings[UCSPROF_SITE_STRINGS] = {site->name, site->file, site->function,
                                                 site->domain};
    uint32_t sizes[UCSPROF_SITE_STRINGS];
    uint32_t size = sizeof(ucsprof_live_site_t);
    ucsprof_live_site_t *item;
    uint32_t id;
    char *text;

    for (int i = 0; i < UCSPROF_SITE_STRINGS; i++) {
        size += sizes[i] = (uint32_t)strlen(strings[i]) + 1;
    }
    size = (uint32_t)ucsprof_align(size, sizeof(uint64_t));
    item = reserve_item(size);
    id = item ? allocate_id() : 0;
    if (item == nullptr || id >= UCSPROF_MAX_IDS) {
        return 0;
    }
    STORE(item->key, ucsprof_make_key(UCSPROF_ITEM_SITE, 0, size, 0));
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    item->line = line;
    item->kind = site->kind | (uint64_t)site->flags << 32;
    text = (char *)(item + 1);
    for (int i = 0; i < UCSPROF_SITE_STRINGS; i++) {
        text = mempcpy(text, strings[i], sizes[i]);
    }
    item->checksum = ucsprof_checksum(&item->line, size - offsetof(ucsprof_live_site_t, line));
    RELEASE(item->id, id);
    return id;
}

/* Starts as {sites.first_block}. */
typedef struct {
    ucsprof_block_t *block;
    uint32_t offset;
} site_iterator_t;

static const ucsprof_live_site_t *get_next_site(site_iterator_t *iterator)
{
    const ucsprof_live_site_t *item = nullptr;

    while (iterator->block != nullptr &&
           (item = ucsprof_block_next_item(iterator->block, &iterator->offset)) == nullptr) {
        *iterator = (site_iterator_t){ACQUIRE(iterator->block->next), 0};
    }
    return item;
}

const char *ucsprof_site_find_name(uint32_t id)
{
    site_iterator_t iterator = {ACQUIRE(sites.first_block), 0};
    const ucsprof_live_site_t *item;

    ASSERT_LOCK_HELD();
    while ((item = get_next_site(&iterator)) != nullptr && ACQUIRE(item->id) != id) {
    }
    return item ? (const char *)(item + 1) : "";
}

/* Copies the sites that are not in `ids` to the chain that ends at `last`. Returns its new last
 * block, or nullptr if there is no space. */
static ucsprof_block_t *copy_other_sites(ucsprof_block_t *last, const ucsprof_id_set_t *ids)
{
    site_iterator_t iterator = {sites.first_block, 0};
    const ucsprof_live_site_t *item;

    while (last != nullptr && (item = get_next_site(&iterator)) != nullptr) {
        uint32_t size = UCSPROF_KEY_SITE(item->key);

        if (item->id != 0 && !ucsprof_id_set_contains(ids, item->id) &&
            (last->used + size <= UCSPROF_BLOCK_SIZE || (last = append_block(last)) != nullptr)) {
            memcpy((char *)last + last->used, item, size);
            last->used += size;
        }
    }
    return last;
}

/* One store replaces the old chain, so a kill at any moment leaves a complete one. */
bool ucsprof_live_sites_remove(const ucsprof_id_set_t *ids)
{
    ucsprof_block_t *old_chain = sites.first_block;
    ucsprof_block_t *first;
    ucsprof_block_t *last;

    if (sites.free_ids == nullptr) {
        RELEASE(sites.free_ids, ucsprof_map_private(sizeof(*ids), MADV_WIPEONFORK));
    }
    first = sites.free_ids ? append_block(nullptr) : nullptr;
    last = copy_other_sites(first, ids);
    if (last == nullptr) {
        ucsprof_block_free_list(&ucsprof_allocator, first);
        return false;
    }
    publish_chain(first, last);
    ucsprof_block_free_list(&ucsprof_allocator, old_chain);
    for (uint32_t i = 0; i < UCSPROF_ID_SET_WORDS; i++) {
        if (ids->words[i] != 0) {
            STORE(sites.free_ids->words[i], sites.free_ids->words[i] | ids->words[i]);
        }
    }
    STORE(sites.first_free_word, 0);
    return true;
}
