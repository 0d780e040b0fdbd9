/* PROFILE_CLOCK=fast: completes the estimates in a copy of a thread context's items.
 *
 * Each call path is estimated from its own samples, so children can add up to more than their
 * parent. Their estimates are then scaled down. Exact totals never change, so a parent's estimate
 * is raised to the exact time below it. */
#include "snapshot/items.h"

#include <sys/param.h>

/* By ref. In ticks. */
typedef struct {
    uint64_t children_total;
    uint64_t children_exact; /* the part of children_total that cannot be lowered */
    uint64_t original_total;
    uint64_t adjusted_children_total;
    bool is_open; /* its total lacks a call whose finished children have been counted */
} node_sums_t;

static ucsprof_node_t *get_node(const ucsprof_item_copy_t *copy, uint32_t ref)
{
    return ucsprof_item_copy_get(copy, ref, UCSPROF_ITEM_NODE);
}

static ucsprof_accumulator_t *get_accumulator(const ucsprof_item_copy_t *copy, uint32_t ref)
{
    return ucsprof_item_copy_get(copy, ref, UCSPROF_ACCUMULATOR_OF_SITE);
}

/* Returns the accumulator that takes the estimate for the calls after the latest sample. For
 * requests that includes a count, which drops while the next timed request is in flight. */
static ucsprof_accumulator_t *get_estimated(const ucsprof_item_copy_t *copy,
                                            const ucsprof_live_sampler_t *sampler)
{
    ucsprof_accumulator_t *accumulator = get_accumulator(copy, sampler->total_ref);

    return accumulator != nullptr && copy->snapshot->options->is_polled &&
                   UCSPROF_KEY_KIND(accumulator->key) == UCSPROF_ACCUMULATOR_OF_LIFETIME
               ? nullptr
               : accumulator;
}

void ucsprof_item_copy_add_untimed(ucsprof_item_copy_t *copy)
{
    ucsprof_item_cursor_t cursor = {};
    const ucsprof_live_sampler_t *sampler;

    if (!ucsprof_item_copy_read_countdowns(copy)) {
        return;
    }
    while ((sampler = ucsprof_item_copy_next_of_kind(copy, &cursor, UCSPROF_ITEM_SAMPLER)) !=
           nullptr) {
        uint32_t site = UCSPROF_KEY_OTHER(sampler->key);

        if (site < copy->countdown_limit) {
            ucsprof_sampler_add_untimed(
                sampler, ucsprof_countdown_table_get_call_count(copy->table, site),
                copy->sampling->uncertainty, get_accumulator(copy, sampler->count_ref),
                get_estimated(copy, sampler), get_node(copy, sampler->node_ref));
        }
    }
}

/* Returns the site of the next open frame, or 0. */
static uint32_t find_open_site(const ucsprof_item_copy_t *copy, ucsprof_item_cursor_t *cursor)
{
    const ucsprof_live_frame_t *frame;

    while ((frame = ucsprof_item_copy_next_of_kind(copy, cursor, UCSPROF_ITEM_FRAME)) != nullptr &&
           frame->site == 0) {
    }
    return frame ? frame->site : 0;
}

/* Both the frames and the nodes of one path are in order of depth. */
static void mark_open_nodes(const ucsprof_item_copy_t *copy, node_sums_t *sums)
{
    ucsprof_item_cursor_t cursor = {};
    uint32_t site = find_open_site(copy, &cursor);
    uint32_t parent = 0;

    sums[0].is_open = true;
    for (uint32_t ref = 1; site != 0 && ref < ucsprof_item_copy_get_ref_count(copy); ref++) {
        const ucsprof_node_t *node = get_node(copy, ref);

        if (node != nullptr && node->key == ucsprof_make_key(UCSPROF_ITEM_NODE, 0, site, parent)) {
            sums[ref].is_open = true;
            parent = ref;
            site = find_open_site(copy, &cursor);
        }
    }
}

/* Returns the lowest total that `node` may be given. */
static uint64_t get_min_total(const ucsprof_item_copy_t *copy, const ucsprof_node_t *node,
                              const node_sums_t *sums)
{
    const ucsprof_accumulator_t *accumulator = get_accumulator(copy, node->accumulator_ref);

    return accumulator != nullptr && accumulator->variance > 0 && !sums->is_open
               ? sums->children_exact
               : node->total;
}

static void raise_parents(const ucsprof_item_copy_t *copy, node_sums_t *sums)
{
    for (uint32_t ref = ucsprof_item_copy_get_ref_count(copy); ref-- > 0;) {
        ucsprof_node_t *node = get_node(copy, ref);

        if (node != nullptr) {
            node_sums_t *parent = &sums[UCSPROF_KEY_OTHER(node->key)];
            uint64_t min_total = get_min_total(copy, node, &sums[ref]);

            sums[ref].original_total = node->total;
            node->total = MAX(node->total, min_total);
            parent->children_total += node->total;
            parent->children_exact += min_total;
        }
    }
}

static void lower_children(const ucsprof_item_copy_t *copy, node_sums_t *sums)
{
    for (uint32_t ref = 0; ref < ucsprof_item_copy_get_ref_count(copy); ref++) {
        ucsprof_node_t *node = get_node(copy, ref);
        node_sums_t *parent;
        uint64_t budget;

        if (node == nullptr) {
            continue;
        }
        parent = &sums[UCSPROF_KEY_OTHER(node->key)];
        budget = parent->is_open ? UINT64_MAX
                                 : MAX(get_node(copy, UCSPROF_KEY_OTHER(node->key))->total,
                                       parent->children_exact);
        if (parent->children_total > budget) {
            uint64_t min_total = get_min_total(copy, node, &sums[ref]);
            double scale = (double)(budget - parent->children_exact) /
                           (double)(parent->children_total - parent->children_exact);

            node->total =
                min_total + (uint64_t)MIN((double)(node->total - min_total) * scale, 0x1p62);
        }
        parent->adjusted_children_total += node->total;
    }
}

static bool is_recursive(const ucsprof_item_copy_t *copy, const ucsprof_node_t *node)
{
    const ucsprof_node_t *outer = node;

    while ((outer = get_node(copy, UCSPROF_KEY_OTHER(outer->key))) != nullptr) {
        if (UCSPROF_KEY_SITE(outer->key) == UCSPROF_KEY_SITE(node->key)) {
            return true;
        }
    }
    return false;
}

static void update_accumulators(const ucsprof_item_copy_t *copy, const node_sums_t *sums)
{
    for (uint32_t ref = 0; ref < ucsprof_item_copy_get_ref_count(copy); ref++) {
        ucsprof_node_t *node = get_node(copy, ref);
        ucsprof_accumulator_t *accumulator =
            node ? get_accumulator(copy, node->accumulator_ref) : nullptr;
        uint64_t self;

        if (accumulator == nullptr || sums[ref].is_open) {
            continue;
        }
        self = node->total - MIN(node->total, sums[ref].adjusted_children_total);
        if (accumulator->reset_state == UCSPROF_RESET_NONE) {
            accumulator->self += self - node->self;
            if (node->total != sums[ref].original_total && !is_recursive(copy, node)) {
                accumulator->total += node->total - sums[ref].original_total;
            }
        }
        node->self = self;
    }
}

void ucsprof_item_copy_adjust_estimates(const ucsprof_item_copy_t *copy)
{
    ucsprof_snapshot_context_t *snapshot = copy->snapshot;
    size_t size = ucsprof_item_copy_get_ref_count(copy) * sizeof(node_sums_t);
    node_sums_t *sums;

    /* Format 1 has no site key, and its nodes have no accumulator_ref. */
    if ((copy->has_estimates || copy->table != nullptr) && snapshot->control.site_key != 0 &&
        ucsprof_snapshot_grow_buffer(snapshot, &snapshot->node_sums, size)) {
        sums = memset(snapshot->node_sums.bytes, 0, size);
        mark_open_nodes(copy, sums);
        raise_parents(copy, sums);
        lower_children(copy, sums);
        update_accumulators(copy, sums);
    }
}
