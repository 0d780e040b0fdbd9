/* Takes the log blocks around each site's slowest call or request out of the ring, so that they
 * outlive it. With `accum` it does the same for the site's latest incidents. */
#ifndef UCSPROF_RUNTIME_BUFFERS_PINNED_BLOCKS_H
#define UCSPROF_RUNTIME_BUFFERS_PINNED_BLOCKS_H

#include "format/live.h"
#include "runtime/base/atomics.h"
#include "runtime/buffers/block_score.h"
#include "runtime/buffers/items.h"

#pragma GCC visibility push(hidden)

/* Sites whose ids are equal modulo this share an outlier, and the slower call has it. */
constexpr unsigned UCSPROF_OUTLIER_COUNT = 128;

/* The slowest calls of a site's other incidents, by durations that are discounted with age: slowly
 * for the first, and quickly for the second. Sites share them like the outliers. */
constexpr unsigned UCSPROF_INCIDENTS_PER_SITE = 2;
constexpr unsigned UCSPROF_INCIDENT_SITE_COUNT = 64;
typedef ucsprof_outlier_t ucsprof_incidents_t[UCSPROF_INCIDENTS_PER_SITE];

typedef struct {
    ucsprof_outlier_t *outliers; /* UCSPROF_OUTLIER_COUNT of them */
    uint64_t latest_end;         /* of any outlier */
    uint32_t used_outlier_count; /* elements from here on are empty */
    uint32_t block_count;
    ucsprof_block_t *blocks; /* linked by `next` */
    /* UCSPROF_INCIDENT_SITE_COUNT of them; nullptr in a short run. */
    ucsprof_incidents_t *incidents;
} ucsprof_pinned_blocks_t;

/* False if a call of `duration` can neither become an outlier nor fire a trigger. */
UCSPROF_HOT bool ucsprof_pinned_is_candidate(const ucsprof_pinned_blocks_t *pinned, uint32_t site,
                                             uint64_t duration)
{
    return duration > pinned->outliers[site % UCSPROF_OUTLIER_COUNT].threshold;
}

/* Allocates pinned->incidents from `items`, if that is nullptr and there is space. */
void ucsprof_pinned_track_incidents(ucsprof_pinned_blocks_t *pinned, ucsprof_items_t *items);

/* Offers a call that has just ended in `open_block`, the newest of a ring of `ring_size` blocks. */
void ucsprof_pinned_offer_call(ucsprof_pinned_blocks_t *pinned, uint32_t site, uint64_t begin,
                               uint64_t end, const ucsprof_log_block_t *open_block,
                               uint32_t ring_size);

/* Offers a request to every thread context, since any of them may have records of it. */
void ucsprof_pinned_offer_request(uint32_t site, uint64_t begin, uint64_t end);
void ucsprof_pinned_clear_requests(void);

/* True if ucsprof_pinned_exchange() would pin `block`. Changes nothing. */
bool ucsprof_pinned_is_worth_pinning(ucsprof_pinned_blocks_t *pinned,
                                     const ucsprof_log_block_t *block, uint32_t ring_size);

/* If `block` scores enough, pins it and returns a replacement for the ring, which has `ring_size`
 * blocks. Otherwise returns nullptr. */
ucsprof_block_t *ucsprof_pinned_exchange(ucsprof_pinned_blocks_t *pinned,
                                         ucsprof_log_block_t *block, uint32_t ring_size);

/* Discards the outlier and the incidents of `site`. */
void ucsprof_pinned_discard_site(ucsprof_pinned_blocks_t *pinned, uint32_t site);

/* Frees the blocks and discards the outliers. Needs the lock. */
void ucsprof_pinned_clear(ucsprof_pinned_blocks_t *pinned);

#pragma GCC visibility pop

#endif
