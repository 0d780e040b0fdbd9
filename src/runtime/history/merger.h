/* Groups history entries by key and interval, and adds up each group. Every call does a bounded
 * amount of work, so that a compaction can be spread over many records. */
#ifndef UCSPROF_RUNTIME_HISTORY_MERGER_H
#define UCSPROF_RUNTIME_HISTORY_MERGER_H

#include "format/history.h"

#pragma GCC visibility push(hidden)

/* A zeroed merger has no capacity. */
typedef struct {
    struct ucsprof_merger_memory *memory; /* anonymous, and followed by the three arrays */
    size_t memory_size;
    struct ucsprof_merger_member *members;
    struct ucsprof_merger_group *groups; /* in the order of their first members */
    uint32_t *slots;                     /* a hash table of indices into `groups` */
    uint32_t slot_mask;
    uint32_t member_count;
    uint32_t group_count;
    uint32_t group_index;  /* of the group that is being added up */
    uint32_t merged_count; /* of its members */
} ucsprof_merger_t;

/* Empties the merger, for up to `entry_count` entries. Returns false if there is no memory. */
bool ucsprof_merger_start(ucsprof_merger_t *merger, size_t entry_count);

/* Adds `entry`, whose encoding is at `bytes` and stays there. Its interval is first extended to
 * multiples of `width` seconds. */
void ucsprof_merger_add(ucsprof_merger_t *merger, const uint8_t *bytes,
                        const ucsprof_history_entry_t *entry, uint64_t width);

static inline bool ucsprof_merger_is_done(const ucsprof_merger_t *merger)
{
    return merger->group_index == merger->group_count;
}

/* Merges one more entry and returns nullptr, or returns the sum of a group that has none left. It
 * returns the same sum until ucsprof_merger_next_group(). */
const ucsprof_history_entry_t *ucsprof_merger_step(ucsprof_merger_t *merger);

void ucsprof_merger_next_group(ucsprof_merger_t *merger);

#pragma GCC visibility pop

#endif
