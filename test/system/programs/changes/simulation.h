/* A clock that moves only when the program sets it, and seeded random variates. The program must
 * run with PROFILE_CLOCK=monotonic. Its real time starts at 2027-01-08 14:00:00 UTC. */
#ifndef UCSPROF_TEST_CHANGES_SIMULATION_H
#define UCSPROF_TEST_CHANGES_SIMULATION_H

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

constexpr uint64_t NS_PER_SECOND = 1'000'000'000;
constexpr uint64_t START_TIME = 1000 * NS_PER_SECOND;
constexpr time_t REAL_TIME_OFFSET = 1'799'416'800 - 1000;

static uint64_t now = START_TIME;

/* Replaces clock_gettime(), also for libucsprof. */
int read_clock(clockid_t clock, struct timespec *time) __asm__("clock_gettime");

int read_clock(clockid_t clock, struct timespec *time)
{
    time->tv_sec = (time_t)(now / NS_PER_SECOND) + (clock == CLOCK_REALTIME ? REAL_TIME_OFFSET : 0);
    time->tv_nsec = (long)(now % NS_PER_SECOND);
    return 0;
}

static inline double draw_normal(void)
{
    return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
}

/* A factor with median 1, whose logarithm has the standard deviation `sigma`. */
static inline double draw_lognormal(double sigma)
{
    return exp(sigma * draw_normal());
}

/* The time between two events of a Poisson process with `rate`. */
static inline double draw_exponential(double rate)
{
    return -log(1 - drand48()) / rate;
}

#endif
