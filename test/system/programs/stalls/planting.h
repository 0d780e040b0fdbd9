/* What the programs that plant stalls share. */
#ifndef UCSPROF_TEST_PLANTING_H
#define UCSPROF_TEST_PLANTING_H

#include "runtime/cases.h"

#include <semaphore.h>
#include <sys/prctl.h>

constexpr unsigned NOBODY = 65534;

/* Enough fast calls for each planted one to be unusual. */
constexpr unsigned FAST_CALLS_PER_STALL = 50;

/* Call it before the first record. The working directory must be writable for everybody. */
static inline void become_ordinary_user(void)
{
    if (geteuid() == 0 && setgid(NOBODY) == 0) {
        REQUIRE(setuid(NOBODY) == 0 && prctl(PR_SET_DUMPABLE, 1) == 0);
    }
}

static inline void sleep_ns(uint64_t ns)
{
    struct timespec time = {(time_t)(ns / (1000 * MS)), (long)(ns % (1000 * MS))};

    while (nanosleep(&time, &time) != 0) {
    }
}

/* Runs in user mode for `ns` of CPU time, nearly all of it in this function. */
[[maybe_unused, gnu::no_sanitize("thread")]] NOINLINE static void burn_cpu(uint64_t ns)
{
    uint64_t end = read_clock(CLOCK_THREAD_CPUTIME_ID) + ns;

    while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end) {
        for (volatile unsigned i = 0; i < 50000; i = i + 1) {
        }
    }
}

static inline void wait_for_semaphore(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0) {
    }
}

/* The scope "work", which calls stall() unless that is nullptr. */
NOINLINE static void do_work(void (*stall)(void))
{
    UCS_PROFILE_SCOPE("work");
    if (stall != nullptr) {
        stall();
    }
}

static inline void warm_up(uint64_t call_count)
{
    REPEAT(call_count, do_work(nullptr));
}

#endif
