/* Replaces clock_gettime() in the program and the library, for PROFILE_CLOCK=monotonic. Each thread
 * has its own time, which passes only when the thread says so. */
#ifndef UCSPROF_TEST_SIMULATED_CLOCK_H
#define UCSPROF_TEST_SIMULATED_CLOCK_H

#include <stdint.h>
#include <time.h>

constexpr uint64_t SECOND = 1'000'000'000;

/* Both are later than any real clock, so that a reader takes no end time from that. The real time
 * is the start of a day. */
constexpr uint64_t MONOTONIC_START = 100'000'000 * SECOND;
constexpr uint64_t REAL_START = UINT64_C(25'000) * 86'400 * SECOND;

/* In ns since the start. */
static thread_local uint64_t simulated_time;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time)
{
    /* The library needs two sync points that differ. */
    static uint64_t start_up_readings;
    uint64_t ns = simulated_time ?: __atomic_add_fetch(&start_up_readings, 1, __ATOMIC_RELAXED);

    ns += clock == CLOCK_REALTIME ? REAL_START : MONOTONIC_START;
    *time = (struct timespec){(time_t)(ns / SECOND), (long)(ns % SECOND)};
    return 0;
}

/* Moves the thread to 1 ms into `second`. */
static inline void set_second(uint64_t second)
{
    simulated_time = second * SECOND + SECOND / 1000;
}

#endif
