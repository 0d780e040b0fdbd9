/* Merges short items into blocks, and lays out overlapping items in rows. */
#include "export/html/timeline/items.h"

constexpr int MAX_ROWS = 12;

struct item_list {
    item_category_t category;
    GArray *items;
    item_t block;         /* the current one, unless its count is 0 */
    uint64_t vote_margin; /* of block.site; see vote_for_site() */
    uint64_t last_block_end;
};

item_list_t *item_list_new(item_category_t category)
{
    item_list_t *list = g_new(item_list_t, 1);

    *list = (item_list_t){category, .items = g_array_new(FALSE, FALSE, sizeof(item_t))};
    return list;
}

void item_list_free(item_list_t *list)
{
    g_array_unref(list->items);
    g_free(list);
}

/* If so, blocks have a row of their own, and continue past the items that are appended. */
static bool may_overlap(const item_list_t *list)
{
    return list->category <= CATEGORY_FRAMES;
}

void item_list_end_block(item_list_t *list)
{
    item_t *block = &list->block;

    if (block->count != 0) {
        block->begin = CLAMP(list->last_block_end, block->begin, block->end);
        list->last_block_end = block->end;
        g_array_append_vals(list->items, block, 1);
        block->count = 0;
    }
}

void item_list_append(item_list_t *list, const item_t *item)
{
    if (!may_overlap(list)) {
        item_list_end_block(list);
    }
    g_array_append_vals(list->items, item, 1);
}

/* Chooses the block's site by Boyer and Moore's majority vote, weighted by time. */
static void vote_for_site(item_list_t *list, const site_t *site, uint64_t weight)
{
    if (site->name == list->block.site->name) {
        list->vote_margin += weight;
        return;
    }
    list->block.flags |= ITEM_MIXED;
    if (weight > list->vote_margin) {
        list->block.site = site;
        list->vote_margin = weight - list->vote_margin;
    } else {
        list->vote_margin -= weight;
    }
}

void item_list_merge(item_list_t *list, const item_t *item, uint64_t block_duration)
{
    item_t *block = &list->block;
    uint64_t duration = item->end - item->begin;

    if (item->end > MAX(block->begin, list->last_block_end) + block_duration) {
        item_list_end_block(list);
    }
    if (block->count == 0) {
        *block = (item_t){.site = item->site,
                          .begin = item->begin,
                          .flags = ITEM_BLOCK | (item->flags & ITEM_INSTANT)};
        list->vote_margin = 0;
    }
    vote_for_site(list, item->site, duration + 1);
    block->end = MAX(block->end, item->end);
    block->total_time += duration;
    block->count++;
}

static int compare_by_row_and_begin(const void *left, const void *right)
{
    const item_t *a = left;
    const item_t *b = right;

    return ORDER(a->row, b->row) ?: ORDER(a->begin, b->begin);
}

/* Gives each item the first row that is free, or else the row that becomes free first. `items` is
 * sorted by begin. Returns whether every item found a free row. */
static bool assign_rows(GArray *items)
{
    uint64_t free_from[MAX_ROWS] = {};
    bool fits = true;

    for (unsigned i = 0; i < items->len; i++) {
        item_t *item = &g_array_index(items, item_t, i);

        if (item->flags & ITEM_BLOCK) {
            item->row = MAX_ROWS;
            continue;
        }
        for (uint32_t row = 1; row < MAX_ROWS && free_from[item->row] > item->begin; row++) {
            item->row = free_from[row] < free_from[item->row] ? row : item->row;
        }
        fits = fits && free_from[item->row] <= item->begin;
        free_from[item->row] = MAX(free_from[item->row], item->end);
    }
    g_array_sort(items, compare_by_row_and_begin);
    return fits;
}

static const char *get_category_name(item_category_t category)
{
    static const char *const names[CATEGORY_COUNT] = {
        [CATEGORY_REQUESTS] = "requests",      [CATEGORY_SPANS] = "spans",
        [CATEGORY_FROM_TOTALS] = "no log",     [CATEGORY_FRAMES] = "frames",
        [CATEGORY_LASTING_MARKERS] = "states", [CATEGORY_MARKERS] = "markers",
        [CATEGORY_OFF_CPU] = "off CPU",        [CATEGORY_INSTANTS] = "events",
        [CATEGORY_STALLS] = "stalls",
    };

    return names[category] != nullptr ? names[category] : "scopes";
}

/* Puts the row that starts at `index` in `items`. Returns the index after its last item. */
static unsigned put_row_items(page_data_t *data, const GArray *items, unsigned index)
{
    uint32_t row = g_array_index(items, item_t, index).row;
    uint64_t previous_begin = 0;

    data_begin_array(data, "items");
    for (; index < items->len && g_array_index(items, item_t, index).row == row; index++) {
        const item_t *item = &g_array_index(items, item_t, index);
        bool is_block = (item->flags & ITEM_BLOCK) != 0;

        data_put_number(data, nullptr, item->begin - previous_begin);
        data_put_number(data, nullptr, item->end - item->begin);
        data_put_site(data, nullptr, item->site);
        data_put_number(data, nullptr, item->flags);
        data_put_number(data, nullptr, is_block ? item->total_time : item->self_time);
        data_put_number(data, nullptr, is_block ? item->count : item->details_number);
        previous_begin = item->begin;
    }
    data_end_array(data);
    return index;
}

bool item_list_put(item_list_t *list, page_data_t *data)
{
    bool fits;

    item_list_end_block(list);
    g_array_sort(list->items, compare_by_row_and_begin);
    fits = !may_overlap(list) || assign_rows(list->items);
    for (unsigned index = 0; index < list->items->len;) {
        data_begin_object(data, nullptr);
        data_put_string(data, "track", get_category_name(list->category));
        index = put_row_items(data, list->items, index);
        data_end_object(data);
    }
    return fits;
}
