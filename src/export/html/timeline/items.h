/* The items of one category in one thread context or process: slices, instants, and blocks that
 * stand for many of them. The page gets a list as one or more rows. */
#ifndef UCSPROF_EXPORT_HTML_TIMELINE_ITEMS_H
#define UCSPROF_EXPORT_HTML_TIMELINE_ITEMS_H

#include "export/html/data/page_data.h"

constexpr int MAX_PAGE_DEPTH = 64;

/* From top to bottom. */
typedef enum {
    CATEGORY_REQUESTS,
    CATEGORY_SPANS,
    CATEGORY_STALLS,
    CATEGORY_FROM_TOTALS, /* call references that no log holds */
    CATEGORY_FRAMES,      /* the last whose items may overlap */
    CATEGORY_LASTING_MARKERS,
    CATEGORY_MARKERS,
    CATEGORY_OFF_CPU,
    CATEGORY_SCOPES, /* plus the depth */
    CATEGORY_INSTANTS = CATEGORY_SCOPES + MAX_PAGE_DEPTH,
    CATEGORY_COUNT
} item_category_t;

/* The page's script has the same values. */
enum {
    ITEM_BLOCK = 1,
    ITEM_MIXED = 2, /* a block of several names; its site has most of the time, if any has */
    ITEM_OPEN = 4,
    ITEM_ABANDONED = 8,
    ITEM_CUT = 16,
    ITEM_LATER = 32,
    ITEM_INSTANT = 64,
    ITEM_OF_PROCESS = 128, /* with the next, a marker's reach */
    ITEM_OF_RUN = 256
};

typedef struct {
    const site_t *site;
    uint64_t begin;
    uint64_t end;
    union {
        uint64_t self_time;  /* of a finished scope, else VALUE_UNKNOWN */
        uint64_t total_time; /* of a block: the sum of its durations */
    };
    union {
        uint64_t details_number; /* its index in the timeline's details plus 1, or 0 */
        uint64_t count;          /* of a block */
    };
    uint32_t flags;
    uint32_t row;
} item_t;

typedef struct item_list item_list_t;

item_list_t *item_list_new(item_category_t category);
void item_list_free(item_list_t *list);

/* Items arrive in the order of their ends. */
void item_list_append(item_list_t *list, const item_t *item);

/* Merges `item` into the current block, or into a new one if that would exceed `block_duration`. */
void item_list_merge(item_list_t *list, const item_t *item, uint64_t block_duration);

void item_list_end_block(item_list_t *list);

/* Puts the list's rows. Returns false if some items overlap, because the rows are limited. */
bool item_list_put(item_list_t *list, page_data_t *data);

#endif
