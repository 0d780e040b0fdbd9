/* PROFILE_CLOCK=fast: the library's use of the inline code in <ucsprof/untimed.h>. It serves the
 * kinds of record that have none, the plain functions, and programs whose inline code is off. */
#ifndef UCSPROF_RUNTIME_RECORD_UNTIMED_H
#define UCSPROF_RUNTIME_RECORD_UNTIMED_H

#include "runtime/buffers/context_cache.h"

#include <ucsprof/untimed.h>

/* Returns the calling thread's slot if it lets a site with `check` skip the slow path. */
UCSPROF_HOT ucsprof_thread_slot_t *ucsprof_find_slot(const ucsprof_thread_context_t *context,
                                                     uint64_t check)
{
    ucsprof_thread_slot_t *slot = context ? context->sampling.slot : nullptr;

    return slot != nullptr && check < LOAD(slot->limit) ? slot : nullptr;
}

/* A failed attempt leaves the countdown negative. If the slow path then drops the record, enough of
 * those would wrap it around. */
UCSPROF_HOT void ucsprof_restore_countdown(ucsprof_thread_slot_t *slot, uint64_t site)
{
    uint64_t *countdown = &slot->table->countdowns[site];
    uint64_t value = LOAD(*countdown);

    /* A signal handler may start the next countdown, and use it, in between. */
    if ((int16_t)value < 0) {
        COMPARE_EXCHANGE(*countdown, &value, value >> 16 << 16);
    }
}

/* Counts an untimed record. `slot` is from ucsprof_find_slot(). */
UCSPROF_HOT bool ucsprof_try_count_untimed(ucsprof_thread_slot_t *slot, uint64_t check)
{
    if (slot == nullptr) {
        return false;
    }
    if (LIKELY(ucsprof_count_down_(slot->table, check))) {
        return true;
    }
    ucsprof_restore_countdown(slot, check);
    return false;
}

#endif
