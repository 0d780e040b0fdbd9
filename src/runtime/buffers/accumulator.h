/* Accumulators: a thread context's count, times, histogram and slowest calls for one key. `items`
 * is the arena that owns the accumulator. Durations are in ticks. */
#ifndef UCSPROF_RUNTIME_BUFFERS_ACCUMULATOR_H
#define UCSPROF_RUNTIME_BUFFERS_ACCUMULATOR_H

#include "runtime/buffers/histogram.h"

#pragma GCC visibility push(hidden)

ucsprof_accumulator_t *ucsprof_accumulator_create(ucsprof_items_t *items, uint64_t key);

/* Finds or creates the accumulator. Returns nullptr if there is no space. */
UCSPROF_HOT ucsprof_accumulator_t *ucsprof_accumulator_get(ucsprof_items_t *items, uint64_t key)
{
    ucsprof_accumulator_t *accumulator = ucsprof_items_find(items, key);

    return LIKELY(accumulator != nullptr) ? accumulator : ucsprof_accumulator_create(items, key);
}

UCSPROF_HOT uint64_t ucsprof_make_site_key(uint32_t site)
{
    return ucsprof_make_key(UCSPROF_ACCUMULATOR_OF_SITE, 0, site, 0);
}

/* Returns the histogram's count that accumulator->last is yet to be added to, or nullptr. It may be
 * written to only if the threshold is not 0. */
UCSPROF_HOT uint64_t *ucsprof_accumulator_find_last_bucket(const ucsprof_accumulator_t *accumulator)
{
    uint64_t last = accumulator->last;

    return LIKELY(last < UCSPROF_SHORT_LIMIT) || last != UCSPROF_NO_VALUE
               ? ucsprof_histogram_find_bucket(accumulator, last)
               : nullptr;
}

/* True if a fast path may add `duration`. If it is short, the histogram then has the short groups.
 */
UCSPROF_HOT bool ucsprof_accumulator_is_usual(const ucsprof_accumulator_t *accumulator,
                                              uint64_t duration)
{
    return LIKELY(duration < accumulator->threshold) && LIKELY(duration >= accumulator->min);
}

/* Adds `duration` to the distribution, but not to the count or the total. Returns false, and
 * changes nothing, if ucsprof_accumulator_add() is needed. */
UCSPROF_HOT bool ucsprof_accumulator_try_add_at(ucsprof_accumulator_t *accumulator,
                                                uint64_t *last_bucket, uint64_t duration)
{
    if (UNLIKELY(!ucsprof_accumulator_is_usual(accumulator, duration))) {
        /* A slow path that reads the clock again would never see a duration this short. */
        if (duration >= accumulator->threshold ||
            (duration < UCSPROF_SHORT_LIMIT && !ucsprof_histogram_has_short_groups(accumulator))) {
            return false;
        }
        accumulator->min = duration;
    }
    ++*last_bucket;
    accumulator->last = duration;
    return true;
}

/* Adds `weight` calls of `duration` to the distribution, but not to the count or the total. If
 * `duration` reaches the threshold, the caller then calls ucsprof_accumulator_rank(). */
void ucsprof_accumulator_add(ucsprof_items_t *items, ucsprof_accumulator_t *accumulator,
                             uint64_t duration, uint64_t weight);

/* Raises the maximum of the run and of the history's open interval to `duration`. Returns the
 * highest threshold that keeps both exact. */
uint64_t ucsprof_accumulator_update_max(ucsprof_accumulator_t *accumulator, uint64_t duration);

/* Keeps `call` if it is among the slowest of the run or of its period, and updates the maximum and
 * the threshold. Ignores its key and is_valid. */
void ucsprof_accumulator_rank(ucsprof_items_t *items, ucsprof_accumulator_t *accumulator,
                              const ucsprof_slowest_call_t *call);

/* Adds everything but the slowest calls of `source`, which belongs to another arena. */
void ucsprof_accumulator_merge(ucsprof_items_t *items, ucsprof_accumulator_t *accumulator,
                               const ucsprof_accumulator_t *source);

/* Discards the accumulator's data. */
void ucsprof_accumulator_clear(ucsprof_accumulator_t *accumulator);

UCSPROF_HOT void ucsprof_amounts_add(ucsprof_amounts_t *amounts, const ucsprof_amounts_t *addend)
{
    amounts->volume += addend->volume;
    amounts->allocations += addend->allocations;
    amounts->allocated += addend->allocated;
}

#pragma GCC visibility pop

#endif
