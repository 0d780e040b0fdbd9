/* The slowest call of each period of one accumulator. The periods cover the run, and get longer
 * with age, so no early call can displace a recent one. Quiet periods are merged before those with
 * an incident. Periods are in seconds of the history. */
#ifndef UCSPROF_RUNTIME_BUFFERS_PERIOD_CALLS_H
#define UCSPROF_RUNTIME_BUFFERS_PERIOD_CALLS_H

#include "runtime/buffers/items.h"

#pragma GCC visibility push(hidden)

constexpr unsigned UCSPROF_PERIOD_COUNT = 12;

/* Oldest first. A period lasts until the next one begins. */
typedef struct {
    uint32_t count;
    uint32_t begins[UCSPROF_PERIOD_COUNT];
    ucsprof_slowest_call_t *calls[UCSPROF_PERIOD_COUNT]; /* allocated on first use */
} ucsprof_period_calls_t;

/* Begins a period at `second`, for an accumulator that has slowest calls. If *periods is nullptr,
 * it is first allocated, with a period from `first_second` that has the slowest call so far.
 * Signals must be blocked. */
void ucsprof_period_calls_start(ucsprof_period_calls_t **periods, ucsprof_items_t *items,
                                const ucsprof_accumulator_t *accumulator, uint32_t first_second,
                                uint32_t second);

/* Keeps `call` if it is the slowest of the latest period. `periods` may be nullptr. */
void ucsprof_period_calls_offer(ucsprof_period_calls_t *periods, ucsprof_items_t *items,
                                uint32_t site, const ucsprof_slowest_call_t *call);

/* Invalidates the calls, and keeps the periods. `periods` may be nullptr. */
void ucsprof_period_calls_clear(const ucsprof_period_calls_t *periods);

/* Makes *target, an item with `key` that it allocates if that is nullptr, a valid copy of `call`.
 */
void ucsprof_slowest_call_store(ucsprof_slowest_call_t **target, ucsprof_items_t *items,
                                uint64_t key, const ucsprof_slowest_call_t *call);

#pragma GCC visibility pop

#endif
