/* The stages of a request in flight, and the totals of a finished one. */
#ifndef UCSPROF_RUNTIME_RECORD_REQUEST_TOTALS_H
#define UCSPROF_RUNTIME_RECORD_REQUEST_TOTALS_H

#include "runtime/buffers/thread_context.h"

#pragma GCC visibility push(hidden)

/* A request's size class is the number of significant bits in its param32. */
UCSPROF_HOT uint64_t ucsprof_make_lifetime_key(uint32_t site, uint32_t param32)
{
    unsigned size_class = ucsprof_get_log2_fast(2 * (uint64_t)param32 + 1);

    return ucsprof_make_key(UCSPROF_ACCUMULATOR_OF_LIFETIME, size_class, site, 0);
}

/* False if `site` certainly ends a new stage of `entry`. */
UCSPROF_HOT bool ucsprof_entry_may_have_stage(const ucsprof_inflight_entry_t *entry, uint32_t site)
{
    return UNLIKELY(entry->stage_mask >> site % 64 & 1);
}

/* Returns the index of the stage that `site` ends, or entry->stage_count if that is new. */
UCSPROF_HOT size_t ucsprof_entry_find_stage(const ucsprof_inflight_entry_t *entry, uint32_t site)
{
    size_t count = entry->stage_count;

    for (size_t index = 0; ucsprof_entry_may_have_stage(entry, site) && index < count; index++) {
        if (entry->stage_sites[index] == site) {
            return index;
        }
    }
    return count;
}

/* `index` is entry->stage_count, and below UCSPROF_STAGES_PER_ENTRY. */
UCSPROF_HOT void ucsprof_entry_append_stage(ucsprof_inflight_entry_t *entry, size_t index,
                                            uint32_t site, uint64_t ticks)
{
    entry->stage_mask |= UINT64_C(1) << site % 64;
    entry->stage_sites[index] = site;
    entry->stage_ticks[index] = ticks;
    entry->stage_count = (uint16_t)(index + 1);
}

/* `index` is from ucsprof_entry_find_stage(), and below UCSPROF_STAGES_PER_ENTRY. */
UCSPROF_HOT void ucsprof_entry_add_to_stage(ucsprof_inflight_entry_t *entry, size_t index,
                                            uint32_t site, uint64_t ticks)
{
    if (index != entry->stage_count) {
        entry->stage_ticks[index] += ticks;
    } else {
        ucsprof_entry_append_stage(entry, index, site, ticks);
    }
}

/* Adds `ticks` to the stage that `site` ends, through further entries if needed. Beyond 65 stages,
 * the last is UCSPROF_SITE_OTHER. */
void ucsprof_request_add_stage(ucsprof_inflight_client_t *client, ucsprof_inflight_entry_t *entry,
                               uint32_t site, uint64_t ticks);

/* Adds the finished request to the totals, checks its trigger, and frees `entry`. */
void ucsprof_request_finish(ucsprof_thread_context_t *context, ucsprof_inflight_entry_t *entry);

/* The same for the fast path. It also exits the context, so that the caller can tail-call it. */
void ucsprof_request_finish_and_exit(ucsprof_thread_context_t *context,
                                     ucsprof_inflight_entry_t *entry);

#pragma GCC visibility pop

#endif
