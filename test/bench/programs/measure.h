/* The clocks of the benchmark programs, which are independent of the code that they measure. */
#ifndef UCSPROF_BENCH_MEASURE_H
#define UCSPROF_BENCH_MEASURE_H

#include <stdint.h>
#include <time.h>

static inline double now_ns(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* The cheapest clock read that this machine has. */
static inline uint64_t read_ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;

    __asm__ __volatile__("isb; mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return (uint64_t)now_ns(CLOCK_MONOTONIC);
#endif
}

/* Makes the compiler compute a value that nothing uses. */
#define KEEP(value) __asm__ __volatile__("" : : "r"(value) : "memory")

#endif
