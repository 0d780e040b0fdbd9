/* The ticker thread. */
#include "runtime/buffers/ticker.h"

#include "runtime/buffers/thread_slots.h"
#include "runtime/state/background_thread.h"
#include "runtime/state/clock.h"

#include <sys/prctl.h>

constexpr unsigned MAX_IDLE_TICKS = 8;

/* A late tick, and those after it. */
constexpr unsigned UNTRUSTED_TICK_COUNT = 6;

ucsprof_ticker_t ucsprof_ticker;
UCSPROF_WIPE_ON_FORK(ucsprof_ticker);

void ucsprof_ticker_keep_awake(ucsprof_ticker_t *ticker)
{
    if (LOAD(ticker->idle_count) != 0 &&
        __atomic_exchange_n(&ticker->idle_count, 0, __ATOMIC_SEQ_CST) >= MAX_IDLE_TICKS) {
        ucsprof_futex_wake(&ticker->idle_count);
    }
}

/* `awake_count` is the number of ticks since the thread has started or slept. */
static void publish_tick(ucsprof_ticker_t *ticker, uint64_t awake_count)
{
    uint64_t now = ucsprof_read_ticks();
    ucsprof_tick_t tick = {.time = now, .interval = now - ticker->time};
    uint32_t untrusted_count = ticker->untrusted_count - (ticker->untrusted_count > 0);

    if (tick.interval > UCSPROF_MAX_TICK_INTERVAL_US * LOAD(ucsprof_timebase.ticks_per_ms) / 1000) {
        untrusted_count = awake_count > 0 ? UNTRUSTED_TICK_COUNT : 1;
    }
    tick.is_trusted = untrusted_count == 0;
    STORE(ticker->untrusted_count, untrusted_count);
    if (awake_count >= 2 && now > ticker->previous_time + ticker->max_double_interval) {
        STORE(ticker->max_double_interval, now - ticker->previous_time);
    }
    STORE(ticker->previous_time, ticker->time);
    STORE(ticker->interval, tick.interval);
    STORE(ticker->time, now);
    __atomic_add_fetch(&ticker->count, 1, __ATOMIC_SEQ_CST);
    ucsprof_slots_invalidate(&tick);
}

static void *run_ticker(void *argument)
{
    ucsprof_ticker_t *ticker = argument;

    prctl(PR_SET_NAME, "ucsprof-ticker");
    ucsprof_background_thread_request_short_slice();
    /* Without static thread-local storage, untimed calls go through the library. */
    if (ucsprof_slots_get_pointer_offset() == ticker->pointers_offset) {
        STORE(UCSPROF_ABI_.offsets.pointers, ticker->pointers_offset);
    }
    for (uint64_t awake_count = 0;;) {
        /* Counted before the tick, so that a thread that handles the last tick wakes this one. */
        bool should_sleep =
            __atomic_add_fetch(&ticker->idle_count, 1, __ATOMIC_SEQ_CST) >= MAX_IDLE_TICKS;

        publish_tick(ticker, awake_count);
        awake_count = should_sleep ? 0 : awake_count + 1;
        if (!should_sleep) {
            nanosleep(&(struct timespec){.tv_nsec = UCSPROF_FAST_TICK_NS}, nullptr);
        }
        while (should_sleep && LOAD(ticker->idle_count) != 0) {
            ucsprof_futex_wait(&ticker->idle_count, MAX_IDLE_TICKS, UCSPROF_SECOND);
            if (LOAD(ticker->idle_count) != 0 && ucsprof_background_thread_should_exit()) {
                return nullptr;
            }
        }
    }
}

void ucsprof_ticker_start(ucsprof_ticker_t *ticker)
{
    if (!ticker->is_started && ucsprof_hot.clock == UCSPROF_CLOCK_SAMPLED && ucsprof_slots_open()) {
        ticker->is_started = true;
        ticker->pointers_offset = ucsprof_slots_get_pointer_offset();
        ucsprof_background_thread_start(run_ticker, ticker,
                                        "PROFILE_CLOCK=fast, so every call is timed");
    }
}
