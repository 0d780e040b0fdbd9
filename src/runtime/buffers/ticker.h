/* PROFILE_CLOCK=fast: a thread that invalidates every thread slot once a millisecond. A call that
 * is open at a tick therefore ends in the library, which finds the long ones among untimed calls.
 * The thread sleeps while no call is untimed. */
#ifndef UCSPROF_RUNTIME_BUFFERS_TICKER_H
#define UCSPROF_RUNTIME_BUFFERS_TICKER_H

#include "runtime/base/atomics.h"
#include "runtime/base/fork_local.h"

#include <stdint.h>

#pragma GCC visibility push(hidden)

/* A tick that comes later than this after the previous one is late. */
constexpr unsigned UCSPROF_MAX_TICK_INTERVAL_US = 1200;

/* Fork-local. Times are in ticks of the process's clock. */
typedef struct UCSPROF_PAGE_ALIGNED {
    uint32_t count;
    uint32_t idle_count;          /* a futex: ticks since ucsprof_ticker_keep_awake() */
    uint64_t time;                /* of the latest tick, or 0 */
    uint64_t interval;            /* between the last two ticks */
    uint64_t previous_time;       /* of the tick before the latest */
    uint64_t max_double_interval; /* the longest two intervals in a row, apart from sleeps */
    intptr_t pointers_offset;     /* in the thread that started the ticker */
    /* 0 if the latest tick is a fair sample of its interval. A late one is not, since it comes when
     * the scheduler lets it. Neither are the next few that happen to be on time. */
    uint32_t untrusted_count;
    bool is_started;
} ucsprof_ticker_t;

extern ucsprof_ticker_t ucsprof_ticker;

/* Starts the thread if the clock needs it and it is not running. Needs a signal guard. */
void ucsprof_ticker_start(ucsprof_ticker_t *ticker);

/* Call it after each tick for as long as calls are untimed. */
void ucsprof_ticker_keep_awake(ucsprof_ticker_t *ticker);

/* True if two ticks have come since `time`. An untimed span is then timed at its stop. */
UCSPROF_HOT bool ucsprof_ticker_has_ticked_twice(const ucsprof_ticker_t *ticker, uint64_t time)
{
    return UNLIKELY(LOAD(ticker->previous_time) > time);
}

#pragma GCC visibility pop

#endif
