/* Usage: edge_cases CASE [COUNT]
 * Records the edge cases of the exports. */
#include "dispatch.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <ucsprof/profile.h>
#include <unistd.h>

static long count;

CASE(steps)
{
    UCS_PROFILE_SCOPE("run");
    for (long i = 0; i < count; i++) {
        UCS_PROFILE_SCOPE("step");
        UCS_PROFILE_CODE ("part") {
        }
    }
}

CASE(die)
{
    ucsprof_span_t span;
    UCS_PROFILE_SCOPE("stuck");

    UCS_PROFILE_ARG("fd", 3);
    UCS_PROFILE_REQUEST_NEW(&count, "unanswered", 0);
    UCS_PROFILE_SPAN_START(&span, "unstopped", 0);
    steps();
    UCS_PROFILE_SCOPE_BEGIN();
    raise(SIGKILL);
}

CASE(deep)
{
    UCS_PROFILE_SCOPE("level");
    if (--count > 0) {
        deep();
    }
}

CASE(names)
{
    static const char *const texts[] = {"q\"uote\\", "new\nline", "semi;colon", "bad\xff", "try 2"};

    for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++) {
        UCS_PROFILE_SCOPE(texts[i]);
        UCS_PROFILE_THREAD_NAME(texts[1]);
        usleep(1000);
    }
}

/* In each round three spans overlap, and the first outlasts the others. */
CASE(overlaps)
{
    ucsprof_span_t spans[3];

    for (long round = 0; round < count; round++) {
        for (int i = 0; i < 3; i++) {
            UCS_PROFILE_SPAN_START(&spans[i], "span", 0);
            usleep(1);
        }
        for (int i = 1; i <= 3; i++) {
            UCS_PROFILE_SPAN_STOP(&spans[i % 3], 0);
            usleep(1);
        }
    }
}

static void *free_and_wrap(void *request)
{
    UCS_PROFILE_REQUEST_FREE(request);
    steps();
    return nullptr;
}

CASE(lose_free)
{
    pthread_t thread;

    UCS_PROFILE_REQUEST_NEW(&count, "answered", 0);
    pthread_create(&thread, nullptr, free_and_wrap, &count);
    pthread_join(thread, nullptr);
}

static void *record_brief_scope(void *result)
{
    UCS_PROFILE_SCOPE("brief");
    return result;
}

CASE(threads)
{
    pthread_t thread;

    for (long i = 0; i < count; i++) {
        pthread_create(&thread, nullptr, record_brief_scope, nullptr);
        pthread_join(thread, nullptr);
    }
}

/* One slow call among enough to wrap the ring. Each has a request at the same address. */
CASE(outlier)
{
    UCS_PROFILE_SCOPE("all");
    for (long i = 0; i < count; i++) {
        UCS_PROFILE_SCOPE("call");
        UCS_PROFILE_REQUEST_NEW(&count, "ask", i + 1);
        if (i == count / 4) {
            UCS_PROFILE_CODE ("stall") {
                usleep(50000);
            }
        }
        for (int stage = 0; stage < 10; stage++) {
            UCS_PROFILE_REQUEST_EVENT(&count, "wait", i + 1);
        }
        UCS_PROFILE_REQUEST_FREE(&count);
    }
}

CASE(unfreed)
{
    for (long i = 1; i <= count; i++) {
        UCS_PROFILE(UCS_PROFILE_TYPE_REQUEST_NEW, "leaked", 0, 64 * i);
    }
}

/* A counter is 5 before a pause of 20 ms, and 7 from 5 ms after it. */
CASE(pause_counter)
{
    UCS_PROFILE_COUNTER("depth", 5);
    usleep(1000);
    ucsprof_pause();
    UCS_PROFILE_COUNTER("depth", 6);
    usleep(20000);
    ucsprof_resume();
    usleep(5000);
    UCS_PROFILE_COUNTER("depth", 7);
}

/* exporting.EXTREME_INTEGERS has the same values. */
CASE(integers)
{
    static const uint64_t elements[] = {UINT64_MAX - 1};
    UCS_PROFILE_SCOPE("integers");

    UCS_PROFILE_ARG("arg_uint64", UINT64_MAX);
    UCS_PROFILE_ARG("arg_int64", INT64_MIN);
    UCS_PROFILE_ARG("arg_odd", (INT64_C(1) << 53) + 1);
    UCS_PROFILE_ARG("arg_uint32", UINT32_MAX);
    UCS_PROFILE_ARG("arg_int8", (int8_t)INT8_MIN);
    UCS_PROFILE_ARRAY("array_uint64", elements, 1);
    UCS_PROFILE_COUNTER("counter_uint64", UINT64_MAX);
    UCS_PROFILE_COUNTER("counter_int64", INT64_MIN + 1);
    UCS_PROFILE_COUNTER("counter_odd", (INT64_C(1) << 53) + 1);
}

CASE(mixed_counter)
{
    UCS_PROFILE_COUNTER("mixed", 0.5);
    UCS_PROFILE_COUNTER("mixed", INT64_MAX - 2);
}

CASE(shared_type)
{
    UCS_PROFILE_EVENT_TYPE("first", 4000);
    UCS_PROFILE_EVENT_TYPE("second", 4000);
    UCS_PROFILE_EVENT_TYPE("alone", 4001);
    UCS_PROFILE_COUNTER("first", 1);
    UCS_PROFILE_COUNTER("second", 2);
    UCS_PROFILE_COUNTER("alone", 3);
    UCS_PROFILE_COUNTER("alone", 4);
}

int main(int argc, char **argv)
{
    count = argc > 2 ? atol(argv[2]) : 0;
    return run_case(argc, argv);
}
