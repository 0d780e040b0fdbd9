/* What PROFILE_CLOCK=fast adds to a thread context in the live file.
 *
 * An untimed call changes only the context's countdown table, which <ucsprof/untimed.h> declares:
 * it decrements its site's countdown and, while it is open, has an entry on the shadow stack. The
 * table is a run of contiguous COUNTDOWNS blocks, and starts after the first block's header. */
#ifndef UCSPROF_FORMAT_LIVE_SAMPLING_H
#define UCSPROF_FORMAT_LIVE_SAMPLING_H

#include "format/live_items.h"

#include <ucsprof/abi.h>

/* Site ids from here up have no countdown, so all their calls are timed. */
constexpr unsigned UCSPROF_MAX_COUNTDOWN_BLOCKS = 64;
constexpr unsigned UCSPROF_COUNTDOWNS_PER_BLOCK = UCSPROF_BLOCK_SIZE / sizeof(uint64_t);
constexpr unsigned UCSPROF_FIRST_COUNTDOWN_WORD =
    (sizeof(ucsprof_block_t) + offsetof(ucsprof_countdown_table_t, countdowns)) / sizeof(uint64_t);

/* A shadow stack entry is a site id plus one of these. */
constexpr uint32_t UCSPROF_SHADOW_SCOPE = 0;
constexpr uint32_t UCSPROF_SHADOW_ENTERED = 1U << UCSPROF_SITE_BITS;
constexpr uint32_t UCSPROF_SHADOW_PHASE = 2U << UCSPROF_SITE_BITS;
constexpr uint32_t UCSPROF_SHADOW_UNNAMED = 3U << UCSPROF_SITE_BITS;
/* A filtered-out scope that holds data. Its site id is 0. */
constexpr uint32_t UCSPROF_SHADOW_PLACEHOLDER = 4U << UCSPROF_SITE_BITS;
static_assert(UCSPROF_SHADOW_ENTERED == UCSPROF_SHADOW_ENTERED_);

/* The entry of a call that has a stack frame. All entries below such an entry have one too. */
constexpr uint32_t UCSPROF_SHADOW_FRAMED = 1U << 31;

typedef struct {
    uint64_t key;
    uint64_t table;     /* the offset of the countdown table's first block plus its block count */
    double uncertainty; /* in ticks: the systematic error of one untimed call's estimate */
} ucsprof_live_sampling_t;

/* One for each site that the context samples. Refs of 0 mean none. */
typedef struct {
    uint64_t key;
    uint64_t estimated_count; /* the untimed calls that samples have accounted for */
    double mean;              /* in ticks: the estimate for each remaining one */
    uint32_t count_ref;       /* the accumulator whose count lacks the untimed calls */
    uint32_t total_ref;       /* the accumulator and the node of the latest sample */
    uint32_t node_ref;
    float recursive_share; /* of its untimed calls: those inside another call of the site */
} ucsprof_live_sampler_t;

/* Returns the number of site ids that a table of `block_count` blocks covers. */
static inline uint32_t ucsprof_get_countdown_limit(uint32_t block_count)
{
    return block_count * UCSPROF_COUNTDOWNS_PER_BLOCK - UCSPROF_FIRST_COUNTDOWN_WORD;
}

/* True if a block header overlays the countdown of `id`. No site gets such an id. */
static inline bool ucsprof_site_id_is_reserved(uint32_t id)
{
    return id < ucsprof_get_countdown_limit(UCSPROF_MAX_COUNTDOWN_BLOCKS) &&
           (id + UCSPROF_FIRST_COUNTDOWN_WORD) % UCSPROF_COUNTDOWNS_PER_BLOCK <
               sizeof(ucsprof_block_t) / sizeof(uint64_t);
}

/* A countdown has the untimed calls granted so far in its high 48 bits, and those that remain in
 * its low 16, so one store changes both. The low part is negative once a call has found it at 0. */
static inline uint32_t ucsprof_countdown_get_remaining(uint64_t countdown)
{
    return (int16_t)countdown < 0 ? 0 : (uint32_t)(int16_t)countdown;
}

static inline uint64_t ucsprof_countdown_get_used(uint64_t countdown)
{
    return (countdown >> 16) - ucsprof_countdown_get_remaining(countdown);
}

static inline uint64_t ucsprof_make_countdown(uint64_t used, uint32_t remaining)
{
    return (used + remaining) << 16 | remaining;
}

/* Returns the index of the innermost shadow stack entry that has a frame. Those from table->top up
 * to it are open untimed scopes that only the table knows. */
uint32_t ucsprof_shadow_stack_find_framed(const ucsprof_countdown_table_t *table);

/* Returns the untimed calls of `site`, less those open scopes. */
uint64_t ucsprof_countdown_table_get_call_count(const ucsprof_countdown_table_t *table,
                                                uint32_t site);

/* Adds a site's `untimed_count` finished calls to `counted`, and an estimate of those that no
 * sample has accounted for to `estimated` and `node`. Each of the three may be nullptr. */
void ucsprof_sampler_add_untimed(const ucsprof_live_sampler_t *sampler, uint64_t untimed_count,
                                 double uncertainty, ucsprof_accumulator_t *counted,
                                 ucsprof_accumulator_t *estimated, ucsprof_node_t *node);

#endif
