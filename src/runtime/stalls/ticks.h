/* The watchdog keeps all times in ticks, and converts the kernel's durations with these. */
#ifndef UCSPROF_RUNTIME_STALLS_TICKS_H
#define UCSPROF_RUNTIME_STALLS_TICKS_H

#include "runtime/state/clock.h"

#pragma GCC visibility push(hidden)

static inline uint64_t ucsprof_ms_to_ticks(uint64_t ms)
{
    return ms * LOAD(ucsprof_timebase.ticks_per_ms);
}

static inline uint64_t ucsprof_ns_to_ticks(uint64_t ns)
{
    return (uint64_t)((double)ns / ucsprof_timebase_get_ns_per_tick(&ucsprof_timebase));
}

/* Returns 0 if `subtrahend` is the larger. */
static inline uint64_t ucsprof_subtract_saturating(uint64_t minuend, uint64_t subtrahend)
{
    return minuend > subtrahend ? minuend - subtrahend : 0;
}

#pragma GCC visibility pop

#endif
