/* Creates, moves and merges the nodes of a call tree. */
#include "runtime/buffers/call_tree.h"

#include "runtime/base/memory.h"
#include "runtime/base/signal_guard.h"

constexpr unsigned MAX_CACHE_SIZE = 16384;

void ucsprof_call_tree_init(ucsprof_call_tree_t *tree, ucsprof_items_t *items)
{
    tree->items = items;
    tree->cache = tree->initial_cache;
    tree->cache_mask = UCSPROF_INITIAL_NODE_CACHE_SIZE - 1;
}

void ucsprof_call_tree_destroy(ucsprof_call_tree_t *tree)
{
    if (tree->cache != tree->initial_cache) {
        munmap(tree->cache, (tree->cache_mask + 1) * sizeof(*tree->cache));
    }
}

/* Keeps two entries for each node, because a thread uses only some of the site ids. */
static void grow_cache(ucsprof_call_tree_t *tree)
{
    uint32_t size = tree->cache_mask + 1;
    uint32_t new_size = size * (size < 2048 ? 8 : 2);
    ucsprof_node_cache_entry_t *cache;
    ucsprof_signal_guard_t guard;

    if (tree->node_count < size / 2 || size == MAX_CACHE_SIZE ||
        (cache = ucsprof_map_populated(new_size * sizeof(*cache), MADV_DONTFORK)) == nullptr) {
        return;
    }
    ucsprof_signal_guard_enter(&guard);
    ucsprof_call_tree_destroy(tree);
    tree->cache = cache;
    tree->cache_mask = new_size - 1;
    ucsprof_signal_guard_exit(&guard);
}

static bool create_node(ucsprof_call_tree_t *tree, const ucsprof_node_t *parent, uint32_t site)
{
    ucsprof_accumulator_t *accumulator =
        ucsprof_accumulator_get(tree->items, ucsprof_make_site_key(site));
    ucsprof_node_t *node = nullptr;
    uint32_t ref;

    if (accumulator != nullptr && ucsprof_items_reserve_slot(tree->items)) {
        node = ucsprof_items_add(tree->items, ucsprof_make_node_key(parent, site), sizeof(*node),
                                 &ref);
    }
    if (node != nullptr) {
        node->accumulator = accumulator;
        node->accumulator_ref = accumulator->ref;
        RELEASE(node->ref, ref);
        ucsprof_items_insert(tree->items, node);
        tree->node_count++;
        grow_cache(tree);
    }
    return node != nullptr;
}

/* Also gives the site's cache entry to the node, unless a node with more calls has it. */
static ucsprof_node_t *find_node(ucsprof_call_tree_t *tree, const ucsprof_node_t *parent,
                                 uint32_t site)
{
    ucsprof_node_cache_entry_t *entry = ucsprof_call_tree_get_cache_entry(tree, site);
    ucsprof_node_t *node;

    if (entry->parent == parent && entry->site == site) {
        return entry->node;
    }
    node = ucsprof_items_find(tree->items, ucsprof_make_node_key(parent, site));
    if (node != nullptr && (entry->parent == nullptr || entry->node->count < node->count)) {
        /* If siglongjmp() interrupts this, the entry is empty, not a mixture of two nodes. */
        entry->parent = nullptr;
        entry->site = 0;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        *entry = (ucsprof_node_cache_entry_t){
            .node = node, .accumulator = node->accumulator, .site = site};
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        entry->parent = parent;
    }
    return node;
}

ucsprof_node_t *ucsprof_call_tree_get_child(ucsprof_call_tree_t *tree, ucsprof_node_t *parent,
                                            uint32_t site, uint32_t depth)
{
    ucsprof_node_t *node =
        ucsprof_node_is_overflow(parent) ? parent : find_node(tree, parent, site);

    if (node != nullptr) {
        return node;
    }
    if (site == UCSPROF_SITE_OTHER ||
        (tree->node_count < UCSPROF_MAX_PATHS && depth <= UCSPROF_MAX_PATH_DEPTH)) {
        return create_node(tree, parent, site) ? find_node(tree, parent, site) : nullptr;
    }
    return ucsprof_call_tree_get_child(tree, parent, UCSPROF_SITE_OTHER, 0);
}

void ucsprof_call_tree_cache_site(ucsprof_call_tree_t *tree, uint32_t site)
{
    ucsprof_node_cache_entry_t *entry = ucsprof_call_tree_get_cache_entry(tree, site);

    if (entry->parent == nullptr) {
        entry->site = 0;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        entry->accumulator = ucsprof_items_find(tree->items, ucsprof_make_site_key(site));
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        entry->site = entry->accumulator ? site : 0;
    }
}

void ucsprof_call_tree_update_prefetch(const ucsprof_call_tree_t *tree,
                                       const ucsprof_accumulator_t *accumulator)
{
    ucsprof_node_cache_entry_t *entry =
        ucsprof_call_tree_get_cache_entry(tree, UCSPROF_KEY_SITE(accumulator->key));
    const uint64_t *bucket = ucsprof_accumulator_find_last_bucket(accumulator);

    if (entry->accumulator == accumulator && bucket != nullptr) {
        entry->bucket_offset = (int32_t)((uintptr_t)bucket - (uintptr_t)accumulator);
    }
}

void ucsprof_node_link(ucsprof_node_t *node, ucsprof_node_t *parent)
{
    if (!(node->flags & UCSPROF_NODE_LINKED) && node != parent) {
        node->flags |= UCSPROF_NODE_LINKED;
        node->next_sibling = parent->first_child;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        parent->first_child = node;
    }
}

/* Adds the totals of `source` to its counterpart under `parent`, and returns that, or nullptr. */
static ucsprof_node_t *add_to_child(ucsprof_call_tree_t *tree, ucsprof_node_t *parent,
                                    const ucsprof_node_t *source)
{
    ucsprof_node_t *child =
        ucsprof_call_tree_get_child(tree, parent, UCSPROF_KEY_SITE(source->key), 0);

    if (child == nullptr) {
        return nullptr;
    }
    child->count += source->count;
    /* An overflow node is its own child, and already has the time of its subtree. */
    if (child != parent) {
        child->total += source->total;
        child->self += ucsprof_node_is_overflow(child) ? source->total : source->self;
    }
    ucsprof_node_link(child, parent);
    return child;
}

static void move_slowest_calls(const ucsprof_node_t *source, ucsprof_node_t *destination)
{
    for (unsigned i = 0; i < UCSPROF_SLOWEST_CALL_COUNT; i++) {
        ucsprof_slowest_call_t *call = source->accumulator->slowest_calls[i];

        if (call != nullptr && call->node == source->ref) {
            call->node = destination->ref;
            destination->flags |= UCSPROF_NODE_RANKED;
        }
    }
}

/* The recursion is at most UCSPROF_MAX_PATH_DEPTH deep. */
void ucsprof_call_tree_move(ucsprof_call_tree_t *tree, ucsprof_node_t *destination,
                            ucsprof_node_t *source)
{
    ucsprof_node_t *node;

    while ((node = source->first_child) != nullptr) {
        ucsprof_node_t *child = add_to_child(tree, destination, node);

        if (child != nullptr && node->flags & UCSPROF_NODE_RANKED) {
            move_slowest_calls(node, child);
        }
        node->count = node->total = node->self = 0;
        ucsprof_call_tree_move(tree, child ? child : destination, node);
        source->first_child = node->next_sibling;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        node->flags = 0;
    }
}

static void merge_slowest_calls(ucsprof_call_tree_t *tree, const ucsprof_node_t *source,
                                const ucsprof_node_t *destination)
{
    ucsprof_accumulator_t *accumulator = ucsprof_items_find(tree->items, source->accumulator->key);

    for (unsigned i = 0; accumulator != nullptr && i < UCSPROF_SLOWEST_CALL_COUNT; i++) {
        const ucsprof_slowest_call_t *original = source->accumulator->slowest_calls[i];

        if (original == nullptr || original->node != source->ref) {
            continue;
        }
        for (unsigned k = 0; k < UCSPROF_SLOWEST_CALL_COUNT; k++) {
            ucsprof_slowest_call_t *copy = accumulator->slowest_calls[k];

            if (copy != nullptr && copy->begin == original->begin && copy->tid == original->tid) {
                copy->node = destination->ref;
            }
        }
    }
}

static void merge_children(ucsprof_call_tree_t *tree, ucsprof_node_t *destination,
                           const ucsprof_node_t *source)
{
    for (const ucsprof_node_t *node = source->first_child; node != nullptr;
         node = node->next_sibling) {
        ucsprof_node_t *child = add_to_child(tree, destination, node);

        if (child != nullptr) {
            if (node->flags & UCSPROF_NODE_RANKED) {
                merge_slowest_calls(tree, node, child);
            }
            merge_children(tree, child, node);
        }
    }
}

void ucsprof_call_tree_merge(ucsprof_call_tree_t *tree, const ucsprof_call_tree_t *source)
{
    merge_children(tree, &tree->root, &source->root);
}
