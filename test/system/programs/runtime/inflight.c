/* Requests in flight, and one slow call among very many fast ones. */
#include "cases.h"

#include <semaphore.h>

/* parse_argument(0) requests at once, of which the last parse_argument(1) are never freed. */
CASE(many)
{
    for (uint64_t i = 1; i <= parse_argument(0); i++) {
        UCS_PROFILE_REQUEST_NEW(i * 64, "request", 0);
    }
    for (uint64_t i = 1; i <= parse_argument(0); i++) {
        UCS_PROFILE_REQUEST_EVENT(i * 64, "stage", 0);
    }
    for (uint64_t i = 1; i <= parse_argument(0) - parse_argument(1); i++) {
        UCS_PROFILE_REQUEST_FREE(i * 64);
    }
    report_value("memory", read_status_bytes("VmHWM"));
}

CASE(leak)
{
    for (uint64_t i = 1; i <= parse_argument(0); i++) {
        UCS_PROFILE_REQUEST_NEW(i * 64, "leaked", 0);
    }
    REPEAT(1000, UCS_PROFILE_REQUEST_NEW(8, "healthy", 0); UCS_PROFILE_REQUEST_FREE(8));
}

static sem_t semaphores[2];
static char request;

static void *serve(void *unused)
{
    for (int i = 0; i < 200; i++) {
        sem_wait(&semaphores[1]);
        UCS_PROFILE_REQUEST_EVENT(&request, "picked", 0);
        report_value("worked", spin(i == 20 || i == 30 ? 40 * MS : 100 * US));
        UCS_PROFILE_REQUEST_EVENT(&request, "worked", 0);
        UCS_PROFILE_REQUEST_FREE(&request);
        sem_post(&semaphores[0]);
    }
    return unused;
}

/* One address, used 200 times, begun on this thread and finished on another. */
CASE(handed_over)
{
    pthread_t server;

    sem_init(&semaphores[0], 0, 0);
    sem_init(&semaphores[1], 0, 0);
    server = start_thread(serve, 0);
    for (int i = 0; i < 200; i++) {
        OUTER("outer", UCS_PROFILE_REQUEST_NEW(&request, "request", 0); sem_post(&semaphores[1]);
              sem_wait(&semaphores[0]));
    }
    join_thread(server);
}

static pthread_barrier_t barrier;

/* Each of four threads finishes the requests that its neighbour began. */
static void *exchange_requests(void *index)
{
    uintptr_t own = 1 + (uintptr_t)index;
    uintptr_t other = 1 + own % 4;

    for (int round = 0; round < 10; round++) {
        for (uintptr_t i = 0; i < 1000; i++) {
            UCS_PROFILE_REQUEST_NEW(own + i * 8, "request", 0);
        }
        pthread_barrier_wait(&barrier);
        for (uintptr_t i = 0; i < 1000; i++) {
            UCS_PROFILE_REQUEST_EVENT(other + i * 8, "stage", 0);
            UCS_PROFILE_REQUEST_FREE(other + i * 8);
        }
        pthread_barrier_wait(&barrier);
    }
    return nullptr;
}

CASE(contended)
{
    pthread_barrier_init(&barrier, nullptr, 4);
    run_threads(exchange_requests, 4);
}

CASE(never_freed)
{
    UCS_PROFILE_REQUEST_NEW(&request, "unfreed", 0);
    spin(10 * MS);
    OUTER("again", UCS_PROFILE_REQUEST_NEW(&request, "again", 0); spin(MS);
          UCS_PROFILE_REQUEST_FREE(&request));
}

CASE(many_stages)
{
    char name[16];

    UCS_PROFILE_REQUEST_NEW(&request, "request", 0);
    for (int i = 0; i < 40; i++) {
        snprintf(name, sizeof(name), "stage%d", i % 20);
        report_value(name, spin(50 * US));
        UCS_PROFILE_REQUEST_EVENT(&request, name, 0);
    }
    UCS_PROFILE_REQUEST_FREE(&request);
}

static void call(bool slow)
{
    UCS_PROFILE_SCOPE("call");
    if (slow) {
        UCS_PROFILE_CODE ("first_child", spin(20 * MS))
            ;
        UCS_PROFILE_CODE ("second_child", spin(30 * MS))
            ;
    }
}

CASE(slow_then_fast)
{
    UCS_PROFILE_SCOPE("main");
    REPEAT(100000, call(false));
    OUTER("slow", call(true));
    REPEAT(parse_argument(0), call(false));
}

static void record_event(const void *address, unsigned index)
{
    if (index == 0) {
        UCS_PROFILE_REQUEST_EVENT(address, "a", 0);
    } else if (index == 1) {
        UCS_PROFILE_REQUEST_EVENT(address, "b", 7);
    } else if (index == 2) {
        UCS_PROFILE_REQUEST_EVENT(address, "c", 0);
    } else {
        UCS_PROFILE_REQUEST_EVENT(address, "d", 0);
    }
}

/* Runs of requests with equal stages, whose order, repetitions, size and duration vary. */
static void record_varied_requests(unsigned count)
{
    unsigned seed = 1;
    unsigned pattern = 0;

    for (unsigned i = 0; i < count; i++) {
        pattern = rand_r(&seed) % 4 == 0 ? (unsigned)rand_r(&seed) : pattern;
        UCS_PROFILE_REQUEST_NEW(&seed, "request", pattern % 3 * 100);
        for (unsigned k = 0; k < pattern % 7; k++) {
            if (rand_r(&seed) % 16 == 0) {
                spin(2 * US);
            }
            record_event(&seed, pattern >> (8 + 2 * k) & 3);
        }
        UCS_PROFILE_REQUEST_FREE(&seed);
    }
}

CASE(varied)
{
    record_varied_requests(2000);
    REQUIRE(ucsprof_reset() == 0);
    record_varied_requests(parse_argument(0));
}
