/* PROFILE_CLOCK=fast: owns a thread context's countdown table. format/live_sampling.h has the
 * layout. */
#ifndef UCSPROF_RUNTIME_BUFFERS_COUNTDOWNS_H
#define UCSPROF_RUNTIME_BUFFERS_COUNTDOWNS_H

#include "format/live_sampling.h"
#include "runtime/buffers/items.h"

#pragma GCC visibility push(hidden)

typedef struct {
    ucsprof_countdown_table_t *table; /* nullptr until a site is hot */
    uint32_t limit;                   /* the table covers the site ids below this */
    uint32_t block_count;             /* including outgrown tables */
    ucsprof_block_t *blocks;          /* linked by `next` */
    ucsprof_live_sampling_t *live;
} ucsprof_countdowns_t;

/* Grows the table to cover `site`. A new table has `depth` framed entries on its shadow stack.
 * Returns false if there is no space, or `site` is beyond the largest table. */
bool ucsprof_countdowns_cover(ucsprof_countdowns_t *countdowns, ucsprof_items_t *items,
                              uint32_t site, uint32_t depth);

/* Needs the lock. */
void ucsprof_countdowns_destroy(ucsprof_countdowns_t *countdowns);

/* Returns the number of untimed calls of `site` that have begun. */
static inline uint64_t ucsprof_countdowns_get_used(const ucsprof_countdowns_t *countdowns,
                                                   uint32_t site)
{
    return site < countdowns->limit
               ? ucsprof_countdown_get_used(countdowns->table->countdowns[site])
               : 0;
}

/* True if the next call of `site` is untimed. */
static inline bool ucsprof_countdowns_has_remaining(const ucsprof_countdowns_t *countdowns,
                                                    uint32_t site)
{
    return site < countdowns->limit &&
           ucsprof_countdown_get_remaining(countdowns->table->countdowns[site]) > 0;
}

/* Makes the shadow stack say that `depth` scopes are open, all with frames. The entries below the
 * top one must be marked already. */
static inline void ucsprof_countdowns_set_depth(ucsprof_countdown_table_t *table, uint32_t depth)
{
    uint32_t top = depth < UCSPROF_SHADOW_DEPTH_ ? UCSPROF_SHADOW_DEPTH_ - depth : 0;

    STORE(table->stack[top], UCSPROF_SHADOW_FRAMED);
    RELEASE(table->top, top);
    STORE(table->stack[top - (top > 0)], UCSPROF_SHADOW_FRAMED);
}

/* True if an untimed scope has begun since ucsprof_countdowns_set_depth() with `depth`. */
static inline bool ucsprof_countdowns_was_pushed(const ucsprof_countdown_table_t *table,
                                                 uint32_t depth)
{
    return depth < UCSPROF_SHADOW_DEPTH_ &&
           table->stack[UCSPROF_SHADOW_DEPTH_ - depth - 1] != UCSPROF_SHADOW_FRAMED;
}

/* Marks every entry of the shadow stack as framed. */
void ucsprof_countdowns_reset_stack(ucsprof_countdown_table_t *table, uint32_t depth);

#pragma GCC visibility pop

#endif
