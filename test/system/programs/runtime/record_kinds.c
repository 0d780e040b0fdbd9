/* Phases, spans, data, counters, markers, frames and thread names. */
#include "cases.h"

#include <math.h>

CASE(phases)
{
    for (int i = 0; i < 2; i++) {
        OUTER(
            "job", UCS_PROFILE_CODE ("job") {
                spin(MS);
                OUTER("read", UCS_PROFILE_PHASE("read"); spin(2 * MS); record_scopes("helper", 1);
                      UCS_PROFILE_VOLUME(10); UCS_PROFILE_PHASE("write"));
                spin(3 * MS);
            });
    }
    UCS_PROFILE_SCOPE_BEGIN();
    UCS_PROFILE_PHASE("only");
    UCS_PROFILE_SCOPE_END("pair");
}

static void *stop_span(void *span)
{
    UCS_PROFILE_SPAN_STOP((ucsprof_span_t *)span, 1300);
    return nullptr;
}

CASE(spans)
{
    ucsprof_span_t first;
    ucsprof_span_t second;
    ucsprof_span_t copy;
    uint64_t start = now_ns();

    UCS_PROFILE_SPAN_START(&first, "first", 1000);
    spin(MS);
    OUTER("second", {
        UCS_PROFILE_SPAN_START(&second, "second", 0);
        spin(2 * MS);
        copy = first;
        join_thread(start_thread(stop_span, (uintptr_t)&copy));
        report_value("first", now_ns() - start);
        spin(4 * MS);
        UCS_PROFILE_SPAN_STOP(&second, 0);
    });
    UCS_PROFILE_SPAN_STOP(&second, 0);
    UCS_PROFILE_SPAN_START(&first, "unstopped", 0);
}

/* As the first record, and from before profiling began. */
CASE(submitted)
{
    uint64_t end = now_ns();

    UCS_PROFILE_SPAN_SUBMIT("past", end - 700 * MS, end - 200 * MS, 4096);
}

CASE(volumes)
{
    REPEAT(
        3, UCS_PROFILE_CODE ("outer") {
            UCS_PROFILE_VOLUME(UINT64_C(5) << 30);
            UCS_PROFILE_CODE ("inner", UCS_PROFILE_VOLUME(7))
                ;
            UCS_PROFILE_VOLUME(1);
        });
    UCS_PROFILE_SCOPE_BEGIN();
    UCS_PROFILE_VOLUME(11);
    UCS_PROFILE_SCOPE_END("pair");
}

CASE(data)
{
    static char large[10000];
    static const int16_t shorts[] = {-1, 2, 3};
    static const double doubles[] = {0.5, -2};
    char text[] = "copied";
    struct {
        int64_t wide : 40;
    } bits = {-7};

    UCS_PROFILE_SCOPE("scope");
    memset(large, 'x', sizeof(large) - 1);
    UCS_PROFILE_ARG("negative", INT64_MIN);
    UCS_PROFILE_ARG("unsigned", UINT64_MAX);
    UCS_PROFILE_ARG("small", (signed char)-3);
    UCS_PROFILE_ARG("zero", 0);
    UCS_PROFILE_ARG("bits", bits.wide);
    UCS_PROFILE_ARG("real", 2.5F);
    UCS_PROFILE_ARG("pointer", (void *)0xabc0);
    UCS_PROFILE_ARG("text", text);
    UCS_PROFILE_ARG("empty", "");
    UCS_PROFILE_ARG("null", (const char *)nullptr);
    UCS_PROFILE_ARG("long_text", large);
    UCS_PROFILE_BLOB("blob", "\x01\x00\xff", 3);
    UCS_PROFILE_BLOB("long_blob", large, sizeof(large));
    UCS_PROFILE_ARRAY("shorts", shorts, 3);
    UCS_PROFILE_ARRAY("doubles", doubles, 2);
    memset(text, '-', sizeof(text) - 1);
}

static void *count_to(void *value)
{
    UCS_PROFILE_COUNTER("shared", (intptr_t)value);
    return nullptr;
}

CASE(counters)
{
    static const int values[] = {5, -9, 12, 3};

    for (int i = 0; i < 4; i++) {
        UCS_PROFILE_COUNTER("integer", values[i]);
        UCS_PROFILE_COUNTER("double", values[i] / 4.0);
        UCS_PROFILE_COUNTER("large", (INT64_C(1) << 62) + values[i]);
        UCS_PROFILE_COUNTER("with_nan", i == 0 ? NAN : (double)values[i]);
    }
    count_to((void *)1);
    join_thread(start_thread(count_to, 8));
    count_to((void *)4);
}

CASE(markers)
{
    UCS_PROFILE_MARKER("global", UCS_PROFILE_REACH_GLOBAL);
    UCS_PROFILE_MARKER("process", UCS_PROFILE_REACH_PROCESS);
    OUTER("loading", {
        UCS_PROFILE_MARKER("loading", UCS_PROFILE_REACH_LASTING);
        spin(MS);
        UCS_PROFILE_MARKER("thread", UCS_PROFILE_REACH_THREAD);
        spin(MS);
        UCS_PROFILE_MARKER("serving", UCS_PROFILE_REACH_LASTING);
    });
}

CASE(frames)
{
    static const uint64_t lengths[] = {MS, 8 * MS, 3 * MS};
    static ucsprof_measurement_t frame;
    uint64_t before = now_ns();

    UCS_PROFILE_FRAME("frame");
    for (int i = 0; i < 3; i++) {
        uint64_t next;

        spin(lengths[i]);
        next = now_ns();
        UCS_PROFILE_FRAME("frame");
        report_value("frame", now_ns() - before);
        before = next;
    }
    frame.size = sizeof(frame);
    REQUIRE(ucsprof_measure("frame", &frame) == 0);
    report_value("last", frame.last_ns);
    report_value("average", frame.avg_ns);
    report_value("max", frame.max_ns);
}

static void *name_thread(void *index)
{
    if (index == nullptr) {
        pthread_setname_np(pthread_self(), "system");
        UCS_PROFILE_SAMPLE("by_system");
    } else if (index == (void *)1) {
        UCS_PROFILE_SAMPLE("by_system_later");
        pthread_setname_np(pthread_self(), "renamed");
    } else {
        UCS_PROFILE_THREAD_NAME("a name longer than the system allows");
        UCS_PROFILE_SAMPLE("by_call");
    }
    return nullptr;
}

CASE(thread_names)
{
    run_threads(name_thread, 3);
}

static void *outlive_last_record(void *unused)
{
    UCS_PROFILE_SAMPLE("only");
    spin(5 * MS);
    return unused;
}

CASE(lifetime)
{
    OUTER("thread", join_thread(start_thread(outlive_last_record, 0)));
    spin(5 * MS);
}

/* Scopes, each with the kind of record that the argument names. */
CASE(uncounted_records)
{
    ucsprof_track_t *track = ucsprof_track_create("group", "track");

    for (unsigned i = 0; i < 200000; i++) {
        UCS_PROFILE_CODE ("scope") {
            if (argument_is(0, "volume")) {
                UCS_PROFILE_VOLUME(1);
            } else if (argument_is(0, "argument")) {
                UCS_PROFILE_ARG("key", i);
            }
        }
        if (argument_is(0, "track")) {
            ucsprof_track_switch(track);
            ucsprof_track_switch(nullptr);
        }
    }
}
