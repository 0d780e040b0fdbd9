/* Loads of the records that UCX has too. An operation is a scope, or else one record. */
#include "load.h"

#include <err.h>
#include <sched.h>
#include <stdlib.h>

#define REQUEST_SIZE 192

LOAD(empty)
{
    EACH_OPERATION (i) {
        SCOPE("empty", (void)0);
    }
}

LOAD(sample)
{
    EACH_OPERATION (i) {
        UCS_PROFILE_SAMPLE("sample");
    }
}

[[gnu::noinline]] static void descend(long depth)
{
    SCOPE("descend", depth > 1 ? descend(depth - 1) : (void)0);
}

#define DEPTH_LOAD(depth)                     \
    LOAD(depth_##depth)                       \
    {                                         \
        for (; count > 0; count -= (depth)) { \
            descend(depth);                   \
        }                                     \
    }

DEPTH_LOAD(10)
DEPTH_LOAD(100)
DEPTH_LOAD(10000)

/* A pool of requests that start, reach a stage and are freed in batches, three records each. */
static void cycle_requests(long count, long in_flight)
{
    char *pool = (char *)malloc(in_flight * REQUEST_SIZE);

    if (pool == nullptr) {
        err(1, "malloc");
    }
    for (long left = count / 3; left > 0; left -= in_flight) {
        char *end = pool + (left < in_flight ? left : in_flight) * REQUEST_SIZE;

        for (char *request = pool; request < end; request += REQUEST_SIZE) {
            UCS_PROFILE_REQUEST_NEW(request, "send", 4096);
        }
        for (char *request = pool; request < end; request += REQUEST_SIZE) {
            UCS_PROFILE_REQUEST_EVENT(request, "posted", 0);
        }
        for (char *request = pool; request < end; request += REQUEST_SIZE) {
            UCS_PROFILE_REQUEST_FREE(request);
        }
    }
    free(pool);
}

LOAD(requests_1)
{
    cycle_requests(count, 1);
}

LOAD(requests_100)
{
    cycle_requests(count, 100);
}

LOAD(requests_100000)
{
    cycle_requests(count, 100000);
}

#define EXCHANGE_BATCH 1000

/* A spinning barrier for two threads, because a futex wake-up would dominate a batch's time. */
static void wait_for_other_thread(void)
{
    static unsigned long arrivals;
    unsigned long ticket = __atomic_fetch_add(&arrivals, 1, __ATOMIC_ACQ_REL);

    while (__atomic_load_n(&arrivals, __ATOMIC_ACQUIRE) <= (ticket | 1)) {
        sched_yield();
    }
}

/* For exactly two threads. Each starts a batch of requests, and completes the other's batch. */
LOAD(requests_exchanged)
{
    static char pools[2][EXCHANGE_BATCH][REQUEST_SIZE];
    static unsigned call_count;
    unsigned own = __atomic_fetch_add(&call_count, 1, __ATOMIC_RELAXED) % 2;

    for (; count > 0; count -= 3L * EXCHANGE_BATCH) {
        for (int i = 0; i < EXCHANGE_BATCH; i++) {
            UCS_PROFILE_REQUEST_NEW(&pools[own][i][0], "send", 4096);
        }
        wait_for_other_thread();
        for (int i = 0; i < EXCHANGE_BATCH; i++) {
            UCS_PROFILE_REQUEST_EVENT(&pools[1 - own][i][0], "posted", 0);
            UCS_PROFILE_REQUEST_FREE(&pools[1 - own][i][0]);
        }
        wait_for_other_thread();
    }
}

/* The two clock reads of a scope with PROFILE_CLOCK=monotonic. */
LOAD(monotonic_reads)
{
    struct timespec time;

    EACH_OPERATION (i) {
        clock_gettime(CLOCK_MONOTONIC, &time);
        clock_gettime(CLOCK_MONOTONIC, &time);
    }
}

/* A chain of `steps` dependent multiplications, of about a nanosecond each. */
static inline uint64_t multiply(uint64_t value, int steps)
{
    for (int step = 0; step < steps; step++) {
        value *= value | 3;
        __asm__ __volatile__("" : "+r"(value));
    }
    return value;
}

static void record_work(long count, int steps)
{
    uint64_t value = 1;

    EACH_OPERATION (i) {
        SCOPE("work", value = multiply(value, steps));
    }
}

LOAD(work_100)
{
    record_work(count, 100);
}

LOAD(work_1000)
{
    record_work(count, 1000);
}

/* Some percent of the timed calls of "work" contain a timed call of a child. */
LOAD(nested_work)
{
    uint64_t value = 1;

    EACH_OPERATION (i) {
        SCOPE("work", {
            SCOPE("first", value = multiply(value, 500));
            SCOPE("second", value = multiply(value, 500));
        });
    }
}

LOAD(request_work_1000)
{
    uint64_t value = 1;

    EACH_OPERATION (i) {
        UCS_PROFILE_REQUEST_NEW(&count, "work", 0);
        value = multiply(value, 1000);
        UCS_PROFILE_REQUEST_EVENT(&count, "computed", 0);
        UCS_PROFILE_REQUEST_FREE(&count);
    }
}
