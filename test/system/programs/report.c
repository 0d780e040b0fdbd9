/* Usage: report CASE [NUMBER]
 * Workloads for the HTML report, with counts and minimum durations that the tests know. */
#include "dispatch.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucsprof/profile.h>
#include <unistd.h>

#define REQUEST_COUNT 200

static void spin_us(uint64_t us)
{
    for (uint64_t end = ucsprof_now() + us * 1000; ucsprof_now() < end;) {
    }
}

static void sleep_ms(long ms)
{
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1'000'000}, nullptr);
}

static pthread_barrier_t barrier;
static int request;

/* Request 150 waits 100 ms for its disk. */
static void *serve(void *unused)
{
    UCS_PROFILE_THREAD_NAME("server");
    for (int i = 0; i < REQUEST_COUNT; i++) {
        pthread_barrier_wait(&barrier);
        UCS_PROFILE_REQUEST_EVENT(&request, "accepted", 0);
        UCS_PROFILE_CODE ("handle") {
            UCS_PROFILE_ARG("number", i);
            UCS_PROFILE_PHASE("parse");
            spin_us(20);
            UCS_PROFILE_REQUEST_EVENT(&request, "parsed", 0);
            UCS_PROFILE_PHASE("fetch");
            UCS_PROFILE_CODE ("disk") {
                UCS_PROFILE_VOLUME(4096);
                i == 150 ? sleep_ms(100) : spin_us(60);
            }
            UCS_PROFILE_REQUEST_EVENT(&request, "fetched", 0);
        }
        UCS_PROFILE_COUNTER("queue", i % 50);
        pthread_barrier_wait(&barrier);
    }
    return unused;
}

CASE(server)
{
    pthread_t thread;

    UCS_PROFILE_THREAD_NAME("client");
    pthread_barrier_init(&barrier, nullptr, 2);
    pthread_create(&thread, nullptr, serve, nullptr);
    for (int i = 0; i < REQUEST_COUNT; i++) {
        UCS_PROFILE_REQUEST_NEW(&request, "get", 64U << i % 3);
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
        UCS_PROFILE_REQUEST_FREE(&request);
    }
    pthread_join(thread, nullptr);
}

/* One of each kind of record. */
CASE(all_kinds)
{
    ucsprof_track_t *track = ucsprof_track_create("fibers", "one");
    ucsprof_span_t first;
    ucsprof_span_t second;

    UCS_PROFILE_THREAD_NAME("main");
    UCS_PROFILE_COLOR("paint", 0xc01020);
    UCS_PROFILE_MARKER("loading", UCS_PROFILE_REACH_LASTING);
    UCS_PROFILE_SPAN_START(&first, "upload", 0);
    sleep_ms(5);
    UCS_PROFILE_SPAN_START(&second, "download", 0);
    for (int i = 0; i < 4; i++) {
        UCS_PROFILE_FRAME("frame");
        UCS_PROFILE_COUNTER("load", i * 1.5);
        UCS_PROFILE_CODE ("paint") {
            UCS_PROFILE_ARG("file", "a.png");
            UCS_PROFILE_ARG("layer", i);
            sleep_ms(10);
        }
    }
    UCS_PROFILE_SPAN_STOP(&first, 2048);
    UCS_PROFILE_MARKER("ready", UCS_PROFILE_REACH_GLOBAL);
    UCS_PROFILE_MARKER("running", UCS_PROFILE_REACH_LASTING);
    ucsprof_track_switch(track);
    UCS_PROFILE_CODE ("resumed") {
        sleep_ms(5);
        ucsprof_track_switch(nullptr);
        UCS_PROFILE_SAMPLE("tick");
        sleep_ms(20);
        ucsprof_track_switch(track);
    }
    ucsprof_track_destroy(track);
    UCS_PROFILE_SPAN_STOP(&second, 0);
}

CASE(markup)
{
    const char *name = "</script><img src=x onerror=\"document.title='taken'\"><!--\xff\n";

    UCS_PROFILE_THREAD_NAME("<img src=x>");
    UCS_PROFILE_REQUEST_NEW(&request, name, 0);
    UCS_PROFILE_CODE (name) {
        UCS_PROFILE_ARG(name, name);
        UCS_PROFILE_COUNTER(name, 1);
        sleep_ms(1);
        UCS_PROFILE_REQUEST_EVENT(&request, name, 0);
    }
    UCS_PROFILE_REQUEST_FREE(&request);
}

/* A third of the way through `count` steps, one takes 200 ms, in five parts. */
CASE(outlier)
{
    long count = (long)parse_argument(0);

    for (long i = 0; i < count; i++) {
        UCS_PROFILE_CODE ("step") {
            for (int part = 0; i == count / 3 && part < 5; part++) {
                UCS_PROFILE_CODE ("stall") {
                    UCS_PROFILE_NAMED_CALL_VOID("nothing", spin_us, 0);
                    sleep_ms(40);
                }
            }
            if (i % 4 == 0) {
                UCS_PROFILE_COUNTER("level", i == count / 8 * 4 ? 1000 : i % 7);
            }
        }
    }
}

CASE(sites)
{
    long count = (long)parse_argument(0);

    for (long i = 0; i < count; i++) {
        char name[32];

        snprintf(name, sizeof(name), "site_%ld", i);
        UCS_PROFILE_CODE (name) {
            if (i == count / 2) {
                sleep_ms(50);
            }
        }
    }
}

/* Names that do not compress. */
CASE(long_names)
{
    long count = (long)parse_argument(0);

    for (long i = 0; i < count; i++) {
        char name[4000] = {};

        for (size_t offset = 0; offset < sizeof(name) - 1; offset++) {
            name[offset] = (char)('0' + random() % 75);
        }
        UCS_PROFILE_CODE (name) {
        }
    }
}

/* `count` names of requests, each with 16 sizes. */
CASE(requests)
{
    for (uint64_t i = 0; i < 16 * parse_argument(0); i++) {
        char name[32];

        snprintf(name, sizeof(name), "request_%d", (int)(i / 16));
        UCS_PROFILE_REQUEST_NEW(&request, name, 1U << i % 16);
        UCS_PROFILE_REQUEST_EVENT(&request, "sent", 0);
        UCS_PROFILE_REQUEST_FREE(&request);
    }
}

static void descend(long depth)
{
    UCS_PROFILE_FUNCTION();

    if (depth > 1) {
        descend(depth - 1);
    }
}

/* 1,000 levels of calls, then `count` spans and requests at once, of which only the spans end. */
CASE(deep_and_wide)
{
    long count = (long)parse_argument(0);
    ucsprof_span_t *spans = calloc((size_t)count, sizeof(*spans));

    descend(1000);
    for (long i = 0; i < count; i++) {
        UCS_PROFILE_SPAN_START(&spans[i], "copy", 0);
        UCS_PROFILE_REQUEST_NEW(&spans[i], "stuck", 0);
    }
    for (long i = 0; i < count; i++) {
        UCS_PROFILE_SPAN_STOP(&spans[i], 0);
    }
    free(spans);
}

/* Dies in job > wait, with one request "put" and `count` older requests "queued" open. */
CASE(killed)
{
    static char queued[2000];

    for (uint64_t i = 0; i < parse_argument(0); i++) {
        UCS_PROFILE_REQUEST_NEW(&queued[i], "queued", 0);
    }
    UCS_PROFILE_SCOPE("job");

    UCS_PROFILE_NAMED_CALL_VOID("setup", sleep_ms, 5);
    UCS_PROFILE_REQUEST_NEW(&request, "put", 0);
    UCS_PROFILE_REQUEST_EVENT(&request, "posted", 0);
    UCS_PROFILE_CODE ("wait") {
        sleep_ms(30);
        UCS_PROFILE_SAMPLE("alive");
        raise(SIGKILL);
    }
}

/* 40 calls of `us` each. */
CASE(work)
{
    long us = (long)parse_argument(0);

    for (int i = 0; i < 40; i++) {
        UCS_PROFILE_NAMED_CALL_VOID("compute", spin_us, (uint64_t)us);
        UCS_PROFILE_NAMED_CALL_VOID(us > 500 ? "retry" : "cache", spin_us, 1);
    }
}

#define PARKED_THREAD_COUNT 30

/* Each thread records once. Thread 12 also serves the request. */
static void *run_worker(void *argument)
{
    int index = (int)(intptr_t)argument;
    char name[16];

    snprintf(name, sizeof(name), "worker %d", index);
    UCS_PROFILE_THREAD_NAME(name);
    UCS_PROFILE_CODE (name) {
        sleep_ms(index == 12 ? 30 : index == 25 ? 20 : index == 3 ? 10 : 0);
        if (index == 12) {
            UCS_PROFILE_REQUEST_EVENT(&request, "served", 0);
        }
    }
    pthread_barrier_wait(&barrier);
    pause();
    return nullptr;
}

/* More threads than fit on the screen. They start one after the other, and never exit. */
CASE(many_threads)
{
    UCS_PROFILE_THREAD_NAME("client");
    pthread_barrier_init(&barrier, nullptr, 2);
    UCS_PROFILE_REQUEST_NEW(&request, "get", 0);
    for (intptr_t i = 0; i < PARKED_THREAD_COUNT; i++) {
        pthread_t thread;

        pthread_create(&thread, nullptr, run_worker, (void *)i);
        pthread_barrier_wait(&barrier);
    }
    UCS_PROFILE_REQUEST_FREE(&request);
}

/* The counter is 5 for 40 ms, then recording is paused for 80 ms, then it is 9 for 40 ms. */
CASE(paused)
{
    UCS_PROFILE_COLOR("depth", 0xc01020);
    UCS_PROFILE_COUNTER("depth", 5);
    UCS_PROFILE_NAMED_CALL_VOID("before", sleep_ms, 40);
    ucsprof_pause();
    UCS_PROFILE_COUNTER("depth", 1);
    sleep_ms(80);
    ucsprof_resume();
    UCS_PROFILE_COUNTER("depth", 9);
    UCS_PROFILE_NAMED_CALL_VOID("after", sleep_ms, 40);
}

/* Integers that a double cannot hold. */
CASE(integers)
{
    UCS_PROFILE_CODE ("scope") {
        UCS_PROFILE_ARG("min", INT64_MIN + 1);
        UCS_PROFILE_ARG("max", UINT64_MAX);
        UCS_PROFILE_COUNTER("signed", INT64_C(9007199254740993));
        sleep_ms(2);
        UCS_PROFILE_COUNTER("signed", INT64_MIN + 1);
        UCS_PROFILE_COUNTER("unsigned", UINT64_MAX - 2);
        sleep_ms(2);
    }
}

#define LONG_PREFIX                                                                          \
    "storage::replication::detail::ConnectionPool<std::basic_string<char, std::char_traits<" \
    "char>, std::allocator<char>>, storage::RetryPolicy<storage::ExponentialBackoff>>::"

/* Two long names that differ at the end, and sites of one name in different directories. */
CASE(similar_names)
{
    UCS_PROFILE_NAMED_CALL_VOID(LONG_PREFIX "acquire", sleep_ms, 20);
    UCS_PROFILE_NAMED_CALL_VOID(LONG_PREFIX "release", sleep_ms, 10);
    for (int i = 0; i < 6; i++) {
#line 10 "src/network/queue.c"
        UCS_PROFILE_NAMED_CALL_VOID("lock", sleep_ms, 10);
    }
    for (int i = 0; i < 2; i++) {
#line 20 "src/storage/cache.c"
        UCS_PROFILE_NAMED_CALL_VOID("lock", spin_us, 1);
    }
    for (int i = 0; i < 3; i++) {
#line 30 "src/network/queue.c"
        UCS_PROFILE_REQUEST_NEW(&request, "put", 0);
        UCS_PROFILE_REQUEST_EVENT(&request, "sent", 0);
        UCS_PROFILE_REQUEST_FREE(&request);
    }
    for (int i = 0; i < 2; i++) {
#line 40 "src/storage/cache.c"
        UCS_PROFILE_REQUEST_NEW(&request, "put", 0);
        UCS_PROFILE_REQUEST_EVENT(&request, "stored", 0);
        UCS_PROFILE_REQUEST_FREE(&request);
    }
}

int main(int argc, char **argv)
{
    return run_case(argc, argv);
}
