/* Splits a thread context's accumulators into intervals of one second. format/live_history.h has
 * the layout.
 *
 * When a second ends, the context closes the intervals that are open, which takes a few stores for
 * each. That sends the next record of each accumulator down the slow path, which flushes only that
 * accumulator. Every function needs the context entered, or finished and the lock held. */
#ifndef UCSPROF_RUNTIME_BUFFERS_HISTORY_CURSOR_H
#define UCSPROF_RUNTIME_BUFFERS_HISTORY_CURSOR_H

#include "format/live_history.h"
#include "runtime/buffers/countdowns.h"
#include "runtime/buffers/period_calls.h"

#pragma GCC visibility push(hidden)

typedef struct ucsprof_cursor {
    ucsprof_live_cursor_t live;
    ucsprof_checkpoint_t *checkpoint; /* the valid one */
    ucsprof_accumulator_t *accumulator;
    struct ucsprof_cursor *next; /* in the list of active cursors */
    bool is_active;
    uint32_t ref;
    ucsprof_flushed_group_t *groups;       /* in order of index */
    const ucsprof_live_sampler_t *sampler; /* if it counts untimed calls for the accumulator */
    ucsprof_period_calls_t *period_calls;  /* nullptr until the first flush */
} ucsprof_cursor_t;

/* The history state of one thread context. Without `accum` it stays zeroed. */
typedef struct {
    ucsprof_live_context_t *live; /* of the owner, as are the next three */
    ucsprof_items_t *items;
    const ucsprof_countdowns_t *countdowns;
    uint32_t serial;
    uint32_t cursor_count;
    ucsprof_cursor_t *active; /* those whose accumulators can change without the slow path */
} ucsprof_history_t;

UCSPROF_HOT ucsprof_cursor_t *
ucsprof_accumulator_get_cursor(const ucsprof_accumulator_t *accumulator)
{
    return UCSPROF_IS_TAG(accumulator->history_word) ? nullptr : accumulator->history;
}

/* Closes the open intervals if their second has ended at `now`. Returns the time at which to call
 * it again. Both are in ticks. */
uint64_t ucsprof_history_advance(ucsprof_history_t *history, uint64_t now);

void ucsprof_history_open_slow(ucsprof_history_t *history, ucsprof_accumulator_t *accumulator);

/* Makes the current second the interval of `accumulator`. A slow path calls it after it has
 * prepared the context, and before it changes the accumulator. */
UCSPROF_HOT void ucsprof_history_open(ucsprof_history_t *history,
                                      ucsprof_accumulator_t *accumulator)
{
    const ucsprof_cursor_t *cursor = ucsprof_accumulator_get_cursor(accumulator);

    if (UNLIKELY(cursor == nullptr || cursor->checkpoint->state != UCSPROF_INTERVAL_OPEN)) {
        ucsprof_history_open_slow(history, accumulator);
    }
}

/* Says that `sampler` counts the untimed calls of `accumulator`, which may be nullptr. */
UCSPROF_HOT void ucsprof_history_set_sampler(const ucsprof_accumulator_t *accumulator,
                                             const ucsprof_live_sampler_t *sampler)
{
    ucsprof_cursor_t *cursor = accumulator ? ucsprof_accumulator_get_cursor(accumulator) : nullptr;

    if (cursor != nullptr) {
        cursor->sampler = sampler;
    }
}

/* Flushes every accumulator of a finished context, so that it can be retired. Returns false if
 * there is no space. */
bool ucsprof_history_flush_all(ucsprof_history_t *history);

/* Offers the slowest calls of `source` to the periods of `accumulator`, in a retired context whose
 * history is `history`. They all count for `second`, in which their thread context finished. */
void ucsprof_history_retire_calls(ucsprof_history_t *history, ucsprof_accumulator_t *accumulator,
                                  const ucsprof_accumulator_t *source, uint32_t second);

/* For a reset, after which the context's items may be freed. */
void ucsprof_history_deactivate_all(ucsprof_history_t *history);

/* Invalidates the period calls of `accumulator`. Any thread may call it, under the lock. */
void ucsprof_history_discard_calls(const ucsprof_accumulator_t *accumulator);

/* Discards the cursor's data, for an accumulator that is being cleared. */
void ucsprof_history_clear(ucsprof_accumulator_t *accumulator);

#pragma GCC visibility pop

#endif
