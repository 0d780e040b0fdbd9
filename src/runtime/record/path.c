/* Hands a call path to another thread.
 *
 * A path is a site of the kind PATH, and a thread enters it like a scope. So the log, the totals
 * and the fast clock need no code for it, and no scope of the first thread is counted again. The
 * site's strings let a reader rebuild the path; format/path.h has their layout. */
#include "runtime/record/path.h"

#include "format/path.h"

#include "runtime/base/memory.h"
#include "runtime/base/warn.h"
#include "runtime/site/sites.h"
#include "runtime/state/lock.h"
#include "runtime/thread/thread.h"

#include <inttypes.h>
#include <stdio.h>

/* The table is at most half full. A path has a link from its outer path and one from its id. */
constexpr int LINK_BITS = 17;
constexpr unsigned MAX_LINKS = 1U << (LINK_BITS - 1);

/* Extends a path like a scope, to one that suppresses its children. No scope has this id. */
constexpr uint32_t SUPPRESSION_ID = UCSPROF_SITE_MASK + 1;

/* Maps a path and the site id of a frame to the path that ends with that frame. */
typedef struct {
    uint64_t key;  /* the outer path's id above the frame's; stored last, and 0 in a free slot */
    uint64_t hash; /* of the names on `site`, so it is equal in all processes */
    uint32_t id;   /* of `site` */
    ucsprof_site_t *site;
} link_t;

/* Site ids differ in a forked child. */
static struct UCSPROF_PAGE_ALIGNED {
    link_t *links;
    uint32_t link_count;
} table;
UCSPROF_WIPE_ON_FORK(table);

static const link_t empty_path;

static uint64_t make_key(const link_t *outer, uint32_t site)
{
    return (uint64_t)outer->id << 32 | site;
}

/* Returns the slot of `key`, or else the free slot for it. */
UCSPROF_HOT link_t *probe_links(link_t *links, uint64_t key)
{
    for (size_t i = key * UCSPROF_GOLDEN_RATIO >> (64 - LINK_BITS);; i++) {
        link_t *link = &links[i % (1U << LINK_BITS)];
        uint64_t stored_key = LOAD(link->key);

        if (LIKELY(stored_key == key) || stored_key == 0) {
            return link;
        }
    }
}

UCSPROF_HOT const link_t *find_link(uint64_t key)
{
    link_t *links = ACQUIRE(table.links);
    const link_t *link = links ? probe_links(links, key) : nullptr;

    return link != nullptr && ACQUIRE(link->key) == key ? link : nullptr;
}

/* Maps `key` to the path of `value`, unless another thread has. Returns nullptr without space. */
static const link_t *add_link(uint64_t key, const link_t *value)
{
    ucsprof_signal_guard_t guard;
    link_t *link;

    ucsprof_lock(&guard);
    if (table.links == nullptr) {
        RELEASE(table.links, ucsprof_map_private(sizeof(link_t) << LINK_BITS, MADV_WIPEONFORK));
    }
    link = table.links ? probe_links(table.links, key) : nullptr;
    if (link != nullptr && link->key == 0) {
        link->hash = value->hash;
        link->id = value->id;
        link->site = value->site;
        RELEASE(link->key, key);
        STORE(table.link_count, table.link_count + 1);
    }
    ucsprof_unlock(&guard);
    return link;
}

/* Registers the path that extends `outer` by a frame of `site`. Its id is 0 without space. */
static link_t create_path(const link_t *outer, uint32_t site)
{
    char hashes[UCSPROF_PATH_HASHES_SIZE];
    const ucsprof_site_t *outer_site = outer->site ?: &(ucsprof_site_t){.file = "", .function = ""};
    link_t path = *outer;

    if (site == SUPPRESSION_ID) {
        path.site = ucsprof_site(UCS_PROFILE_TYPE_PATH, "", outer_site->file, outer_site->line,
                                 outer_site->function, UCSPROF_PATH_SUPPRESSED);
    } else {
        ucsprof_signal_guard_t guard;
        const char *name;

        ucsprof_lock(&guard);
        name = ucsprof_site_find_name(site);
        path.hash = outer->hash;
        for (const char *byte = name; byte == name || byte[-1] != '\0'; byte++) {
            path.hash = (path.hash + (uint8_t)*byte + 1) * UCSPROF_GOLDEN_RATIO;
            path.hash ^= path.hash >> 32;
        }
        (void)snprintf(hashes, sizeof(hashes), UCSPROF_PATH_HASHES_FORMAT, path.hash, outer->hash);
        path.site =
            ucsprof_site(UCS_PROFILE_TYPE_PATH, "", hashes, outer_site->line + 1, name, nullptr);
        ucsprof_unlock(&guard);
    }
    path.id = UCSPROF_STATE_ID(ucsprof_site_get_state(path.site));
    return path;
}

/* At a limit it returns `outer`, so that the path is cut there. */
[[gnu::noinline]] static const link_t *extend_path_slow(const link_t *outer, uint32_t site)
{
    static bool has_warned;
    const link_t *entered = find_link(make_key(&empty_path, site));
    link_t path;

    /* The frame of an entered path replaces the frames around it. */
    if (entered != nullptr && entered->id == site) {
        return entered;
    }
    if (site != SUPPRESSION_ID && outer->site != nullptr &&
        outer->site->line >= UCSPROF_MAX_INHERITED_DEPTH) {
        return outer;
    }
    if (LOAD(table.link_count) >= MAX_LINKS) {
        UCSPROF_WARN_ONCE(has_warned,
                          "the call paths handed to other threads reached the limit of %u; "
                          "further ones lose their innermost scopes",
                          MAX_LINKS / 2);
        return outer;
    }
    path = create_path(outer, site);
    if (path.id == 0 || add_link(make_key(&empty_path, path.id), &path) == nullptr) {
        return outer;
    }
    return add_link(make_key(outer, site), &path);
}

/* `site` is 0 for a placeholder frame. */
UCSPROF_HOT const link_t *extend_path(const link_t *outer, uint32_t site)
{
    return site == 0 ? outer : find_link(make_key(outer, site)) ?: extend_path_slow(outer, site);
}

/* The context is only read, so untimed calls keep running without frames. */
ucsprof_path_t *ucsprof_path_current(void)
{
    const ucsprof_thread_context_t *context = ucsprof_is_open() ? ucsprof_find_context() : nullptr;
    const link_t *path = &empty_path;
    const ucsprof_countdown_table_t *countdowns;
    const ucsprof_frame_t *top;

    if (context == nullptr) {
        return nullptr;
    }
    top = context->stack.top;
    for (const ucsprof_frame_t *frame = &context->stack.root; frame != top;) {
        frame = frame->inner;
        path = extend_path(path, frame->live.site);
    }
    countdowns = context->countdowns.table;
    if (countdowns != nullptr) {
        for (uint32_t i = ucsprof_shadow_stack_find_framed(countdowns); i > countdowns->top; i--) {
            path = extend_path(path, countdowns->stack[i - 1] & UCSPROF_SITE_MASK);
        }
    }
    if (UNLIKELY(top->live.flags & UCSPROF_FRAME_SUPPRESSES_CHILDREN)) {
        path = extend_path(path, SUPPRESSION_ID);
    }
    return (ucsprof_path_t *)path->site;
}

void ucsprof_path_enter(ucsprof_path_t *path)
{
    if (path != nullptr) {
        ucsprof_enter((ucsprof_site_t *)path);
    }
}

void ucsprof_path_leave(ucsprof_path_t *path)
{
    if (path != nullptr) {
        ucsprof_leave((ucsprof_site_t *)path);
    }
}

void ucsprof_paths_add_used_ids(ucsprof_id_set_t *ids)
{
    const link_t *links = ACQUIRE(table.links);

    for (size_t i = 0; links != nullptr && i < 1U << LINK_BITS; i++) {
        ucsprof_id_set_add(ids, (uint32_t)LOAD(links[i].key));
    }
}
