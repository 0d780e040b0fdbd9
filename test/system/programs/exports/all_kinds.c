/* Records each kind of record a known number of times, and prints how long "outer" took at most. */
#include <ucsprof/profile.h>

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

UCS_PROFILE_DOMAIN("all_kinds");

static void scopes(void)
{
    UCS_PROFILE_SCOPE("outer");
    for (int i = 0; i < 3; i++) {
        UCS_PROFILE_SCOPE("inner");
        UCS_PROFILE_CODE ("leaf") {
            usleep(2000);
        }
    }
    UCS_PROFILE_SCOPE_BEGIN();
    UCS_PROFILE(UCS_PROFILE_TYPE_SAMPLE, "tick", 7, 9);
    usleep(1000);
    UCS_PROFILE_SCOPE_END("named late");
}

static void phases(void)
{
    UCS_PROFILE_SCOPE("job");
    UCS_PROFILE_PHASE("load");
    usleep(1000);
    UCS_PROFILE_PHASE("solve");
    usleep(3000);
}

static void data(void)
{
    static const int16_t numbers[] = {-1, 2, 300};
    static const double large[1000] = {0.5};
    UCS_PROFILE_SCOPE("data");

    UCS_PROFILE_ARG("signed", -7);
    UCS_PROFILE_ARG("real", 2.5);
    UCS_PROFILE_ARG("text", "a \"b\"\n\xff");
    UCS_PROFILE_ARG("pointer", (void *)0x1234);
    UCS_PROFILE_ARRAY("numbers", numbers, 3);
    UCS_PROFILE_ARRAY("large", large, 1000);
    UCS_PROFILE_BLOB("blob", "\x01\xab", 2);
    UCS_PROFILE_ARG("signed", 8);
    UCS_PROFILE_VOLUME(4096);
}

static void instants(void)
{
    for (int i = 0; i < 3; i++) {
        UCS_PROFILE_COUNTER("queue", 10 * i - 5);
        UCS_PROFILE_COUNTER("load factor", 0.25 * i);
        UCS_PROFILE_FRAME("frame");
        UCS_PROFILE_MARKER(i == 1 ? "busy" : "calm", UCS_PROFILE_REACH_LASTING);
        usleep(1000);
    }
    UCS_PROFILE_COUNTER("undefined", NAN);
    UCS_PROFILE_MARKER("for all", UCS_PROFILE_REACH_GLOBAL);
    UCS_PROFILE_MARKER("for process", UCS_PROFILE_REACH_PROCESS);
    UCS_PROFILE_MARKER("for thread", UCS_PROFILE_REACH_THREAD);
}

static void spans(void)
{
    ucsprof_span_t first;
    ucsprof_span_t second;

    for (int i = 0; i < 2; i++) {
        UCS_PROFILE_SPAN_START(&first, "transfer", 100);
        usleep(1000);
        UCS_PROFILE_SPAN_START(&second, "overlap", 0);
        UCS_PROFILE_SPAN_STOP(&first, 164);
        usleep(1000);
        UCS_PROFILE_SPAN_STOP(&second, 0);
    }
}

static void *serve(void *requests)
{
    UCS_PROFILE_THREAD_NAME("server");
    for (int i = 0; i < 2; i++) {
        UCS_PROFILE_SCOPE("serve");
        usleep(1000);
        UCS_PROFILE_REQUEST_EVENT((char *)requests + i, "served", 0);
    }
    return nullptr;
}

/* Two at a time, and twice at the same addresses. */
static void requests(void)
{
    char addresses[2] = {};
    pthread_t server;

    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 2; i++) {
            UCS_PROFILE_REQUEST_NEW(addresses + i, "send", 512);
        }
        pthread_create(&server, nullptr, serve, addresses);
        pthread_join(server, nullptr);
        for (int i = 0; i < 2; i++) {
            UCS_PROFILE_REQUEST_FREE(addresses + i);
        }
    }
}

static void tracks(void)
{
    ucsprof_track_t *fiber = ucsprof_track_create("fibers", "first");

    ucsprof_track_switch(fiber);
    UCS_PROFILE_CODE ("on fiber") {
        usleep(1000);
        ucsprof_track_switch(nullptr);
        usleep(5000);
        ucsprof_track_switch(fiber);
    }
    ucsprof_track_switch(nullptr);
    ucsprof_track_destroy(fiber);
}

int main(void)
{
    uint64_t start;

    UCS_PROFILE_THREAD_NAME("client");
    UCS_PROFILE_COLOR("job", 0xb00000);
    UCS_PROFILE_EVENT_TYPE("job", 4000);
    UCS_PROFILE_LABEL("job", 2, "solve");
    UCS_PROFILE_EVENT_TYPE("tick", 4001);
    UCS_PROFILE_LABEL("tick", 7, "seventh");
    start = ucsprof_now();
    scopes();
    printf("%" PRIu64 "\n", ucsprof_now() - start);
    phases();
    data();
    instants();
    spans();
    requests();
    tracks();
    return 0;
}
