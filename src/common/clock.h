/* Reads the cycle counter and the system clocks. This is the processor-specific part. */
#ifndef UCSPROF_COMMON_CLOCK_H
#define UCSPROF_COMMON_CLOCK_H

#include <stdint.h>
#include <time.h>

/* Simultaneous readings of the three clocks. */
typedef struct {
    uint64_t ticks;
    uint64_t monotonic;
    uint64_t realtime;
} ucsprof_sync_point_t;

/* The kernel selects the clocksource of this name only if the cycle counter has a constant rate
 * and is synchronized across CPUs. */
#if defined(__x86_64__)
#define UCSPROF_CYCLES_SOURCE "tsc"
#elif defined(__aarch64__)
#define UCSPROF_CYCLES_SOURCE "arch_sys_counter"
#endif

constexpr uint64_t UCSPROF_SECOND = 1'000'000'000; /* in ns */

static inline uint64_t ucsprof_timespec_to_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * UCSPROF_SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t ucsprof_read_clock_ns(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return ucsprof_timespec_to_ns(time);
}

[[gnu::always_inline]] static inline uint64_t ucsprof_read_cycles(void)
{
#if defined(__x86_64__)
    uint64_t low;
    uint64_t high;

    /* Unlike __rdtsc(), this is no compiler barrier, so loaded values stay in registers. */
    __asm__ __volatile__("rdtsc" : "=a"(low), "=d"(high));
    return high << 32 | low;
#elif defined(__aarch64__)
    uint64_t ticks;

    /* Without the isb, the counter may be read before the code that it times has run. */
    __asm__ __volatile__("isb; mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return ucsprof_read_clock_ns(CLOCK_MONOTONIC);
#endif
}

/* Reads the three clocks as close together as possible. Ticks are from the cycle counter if
 * `cycles` is true, and else monotonic ns. */
ucsprof_sync_point_t ucsprof_read_sync_point(bool cycles);

/* Returns 1 if `last` is not later than `first`. */
double ucsprof_get_ns_per_tick(const ucsprof_sync_point_t *first, const ucsprof_sync_point_t *last);

#endif
