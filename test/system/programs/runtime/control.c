/* A program that controls and queries its own profiler. */
#include "cases.h"

CASE(started_in_code)
{
    ucsprof_settings_t settings = {.size = sizeof(settings), .mode = "wrong", .file = "own.prof"};

    for (int pass = 0; pass < 2; pass++) {
        REQUIRE(ucsprof_is_on() == pass);
        REPEAT(10, UCS_PROFILE_SAMPLE("sample"));
        REQUIRE(ucsprof_dump("snapshot.prof") == (pass ? 0 : -ENODATA));
        if (pass == 0) {
            REQUIRE(ucsprof_start(&settings) == -EINVAL);
            settings.mode = " Accum ";
        }
        REQUIRE(ucsprof_start(&settings) == (pass ? -EALREADY : 0));
    }
}

/* What a library does on every path, whether or not its user profiles. */
CASE(every_function)
{
    ucsprof_measurement_t measurement = {.size = sizeof(measurement)};
    ucsprof_track_t *track = ucsprof_track_create(nullptr, nullptr);
    ucsprof_site_t *site =
        ucsprof_site(UCS_PROFILE_TYPE_SCOPE, nullptr, nullptr, 0, nullptr, nullptr);
    ucsprof_span_t span = {};

    errno = EDOM;
    REQUIRE(site != nullptr && ucsprof_track_switch(track) == 0);
    ucsprof_enter(site);
    ucsprof_leave(site);
    ucsprof_span_stop(&span, 0);
    ucsprof_volume(1);
    ucsprof_thread_name(nullptr);
    REQUIRE(ucsprof_track_destroy(track) == 0);
    ucsprof_pause();
    ucsprof_resume();
    ucsprof_reset();
    REQUIRE(ucsprof_measure("missing", &measurement) < 0);
    REQUIRE(ucsprof_dump("missing/snapshot.prof") < 0);
    REQUIRE(errno == EDOM);
}

CASE(paused)
{
    char request;

    report_value("on", ucsprof_is_on());
    record_scopes("at_start", 1);
    ucsprof_resume();
    REQUIRE(ucsprof_is_on());
    UCS_PROFILE_REQUEST_NEW(&request, "request", 0);
    UCS_PROFILE_SCOPE_BEGIN();
    OUTER("open_at_pause", UCS_PROFILE_CODE ("open_at_pause", ucsprof_pause(); spin(MS)));
    REQUIRE(!ucsprof_is_on());
    record_scopes("while_paused", 5);
    UCS_PROFILE_SCOPE_END("pair_open_at_pause");
    UCS_PROFILE_REQUEST_FREE(&request);
    UCS_PROFILE_SCOPE_BEGIN();
    UCS_PROFILE_CODE ("open_at_resume", ucsprof_resume(); record_scopes("resumed", 2))
        ;
    UCS_PROFILE_SCOPE_END("pair_open_at_resume");
}

static pthread_barrier_t barrier;

static void *record_before(void *waits)
{
    record_scopes("before", 100);
    if (waits != nullptr) {
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
    }
    return nullptr;
}

CASE(reset)
{
    ucsprof_measurement_t measurement = {.size = sizeof(measurement)};
    pthread_t idle;

    pthread_barrier_init(&barrier, nullptr, 2);
    idle = start_thread(record_before, 1);
    pthread_barrier_wait(&barrier);
    join_thread(start_thread(record_before, 0));
    UCS_PROFILE_CODE ("both", spin(20 * MS))
        ;
    UCS_PROFILE_CODE ("open") {
        record_scopes("before", 10000);
        REQUIRE(ucsprof_reset() == 0);
        REQUIRE(ucsprof_measure("before", &measurement) < 0);
        record_scopes("after", 3);
    }
    OUTER("both", UCS_PROFILE_CODE ("both", spin(MS)));
    pthread_barrier_wait(&barrier);
    join_thread(idle);
}

static void *copy(void *ms)
{
    uint64_t inner = 0;

    OUTER(
        "copy", UCS_PROFILE_CODE ("copy") {
            inner = spin((uintptr_t)ms * MS);
            UCS_PROFILE_VOLUME(1024);
        });
    report_value("inner", inner);
    return nullptr;
}

CASE(measured)
{
    ucsprof_measurement_t copies = {.size = sizeof(copies)};

    copy((void *)1);
    join_thread(start_thread(copy, 9));
    copy((void *)2);
    report_value("result", (uint64_t)-ucsprof_measure("copy", &copies));
    report_value("count", copies.count);
    report_value("total", copies.total_ns);
    report_value("min", copies.min_ns);
    report_value("max", copies.max_ns);
    report_value("last", copies.last_ns);
    report_value("volume", copies.volume);
    REQUIRE(ucsprof_measure("missing", &copies) == -ENOENT || copies.count == 0);
    if (argument_is(0, "report")) {
        REQUIRE(ucsprof_report(STDERR_FILENO) == 0);
    }
}

/* One request of each size class. */
CASE(measured_requests)
{
    ucsprof_measurement_t found = {.size = sizeof(found)};

    for (int bits = 0; bits <= 32; bits++) {
        UCS_PROFILE_REQUEST_NEW(&found, "request", (uint32_t)((UINT64_C(1) << bits) - 1));
        spin(10 * US);
        UCS_PROFILE_REQUEST_FREE(&found);
    }
    REQUIRE(ucsprof_measure("request", &found) == 0);
    report_value("count", found.count);
    report_value("total", found.total_ns);
}

static void overload(int depth)
{
    if (depth % 2 == 0) {
        UCS_PROFILE_CODE ("overload", spin(MS); depth > 0 ? overload(depth - 1) : (void)0)
            ;
    } else {
        UCS_PROFILE_CODE ("overload", spin(MS); overload(depth - 1))
            ;
    }
}

/* Submits the spans of 1 to 2000 us whose length is odd if `first` is 0, and else even. */
static void *submit_spans(void *first)
{
    for (uint64_t us = (uintptr_t)first + 1; us <= 2000; us += 2) {
        uint64_t end = now_ns();

        UCS_PROFILE_SPAN_SUBMIT("span", end - us * US, end, 0);
    }
    return nullptr;
}

CASE(percentiles)
{
    ucsprof_measurement_t result = {.size = sizeof(result)};
    ucsprof_measurement_t old_layout = {.size = offsetof(ucsprof_measurement_t, p50_ns),
                                        .p50_ns = 7};

    record_call(3 * MS);
    run_threads(submit_spans, 2);
    REQUIRE(ucsprof_measure("span", &result) == 0 && result.count == 2000);
    REQUIRE(ucsprof_measure("span", &old_layout) == 0 && old_layout.p50_ns == 7);
    report_value("p50_ns", result.p50_ns);
    report_value("p90_ns", result.p90_ns);
    report_value("p99_ns", result.p99_ns);
    report_value("p999_ns", result.p999_ns);
}

/* Pauses twice before a reset and parse_argument(0) times after it. A repeated call changes
 * nothing. */
CASE(repeated_pauses)
{
    for (uint64_t i = 0; i < 2 + parse_argument(0); i++) {
        REQUIRE(i != 2 || ucsprof_reset() == 0);
        record_call(2 * US);
        REPEAT(2, ucsprof_pause());
        spin(2 * US);
        REPEAT(2, ucsprof_resume());
    }
}

CASE(overloads)
{
    ucsprof_measurement_t found = {.size = sizeof(found)};

    OUTER("overload", overload(5));
    REQUIRE(ucsprof_measure("overload", &found) == 0 && found.count == 6);
    report_value("total", found.total_ns);
}

static void *record_repeatedly(void *unused)
{
    REPEAT(30000, UCS_PROFILE_CODE ("outer", record_scopes("inner", 2)));
    return unused;
}

static void *query_until_stopped(void *unused)
{
    ucsprof_measurement_t outer = {.size = sizeof(outer)};

    while (!is_stopped()) {
        REQUIRE(ucsprof_measure("outer", &outer) != 0 || outer.count <= 60000);
        REQUIRE(ucsprof_reset() == 0);
    }
    return unused;
}

CASE(reset_under_load)
{
    pthread_t thread;

    record_scopes("first", 1);
    thread = start_thread(query_until_stopped, 0);
    run_threads(record_repeatedly, 2);
    stop_and_join(thread);
    REQUIRE(ucsprof_reset() == 0);
    run_threads(record_repeatedly, 2);
}

/* A long pause, with calls that must track the nesting depth even while paused. */
CASE(long_pause)
{
    ucsprof_site_t *site = ucsprof_site(UCS_PROFILE_TYPE_SCOPE, "entered", "", 0, "", nullptr);
    ucsprof_track_t *track = ucsprof_track_create("group", "track");

    UCS_PROFILE_SCOPE("outer");
    OUTER("wall", REPEAT(10000, record_call(0)));
    record_scopes("before", 3);
    REQUIRE(ucsprof_track_switch(track) == 0);
    record_scopes("before", 3);
    REQUIRE(ucsprof_track_switch(nullptr) == 0);
    ucsprof_pause();
    for (int i = 0; i < 10000; i++) {
        REQUIRE(ucsprof_track_switch(i % 2 ? nullptr : track) == 0);
        ucsprof_enter(site);
        UCS_PROFILE_SCOPE_BEGIN();
        spin(50 * US);
        UCS_PROFILE_SCOPE_END("pair");
        ucsprof_leave(site);
    }
    ucsprof_resume();
    OUTER("wall", record_call(10 * MS));
    REQUIRE(ucsprof_track_destroy(track) == 0);
}

static void report_exit_time(void)
{
    report_value("after", now_ns());
}

CASE(reset_in_scope)
{
    UCS_PROFILE_SCOPE("outer");

    record_call(20 * MS);
    report_value("before", now_ns());
    REQUIRE(ucsprof_reset() == 0);
    record_call(2 * MS);
    atexit(report_exit_time);
}

static NOINLINE void record_each_kind(uint64_t *evaluation_count)
{
    ucsprof_span_t span;

    UCS_PROFILE_SCOPE("scope");
    UCS_PROFILE(UCS_PROFILE_TYPE_SAMPLE, "sample", ++*evaluation_count, 0);
    UCS_PROFILE(UCS_PROFILE_TYPE_PHASE, "phase", ++*evaluation_count, 0);
    UCS_PROFILE(UCS_PROFILE_TYPE_SCOPE_BEGIN, "", ++*evaluation_count, 0);
    UCS_PROFILE(UCS_PROFILE_TYPE_SCOPE_END, "pair", ++*evaluation_count, 0);
    UCS_PROFILE_REQUEST_NEW(&span, "request", ++*evaluation_count);
    UCS_PROFILE_REQUEST_EVENT(&span, "stage", ++*evaluation_count);
    UCS_PROFILE_REQUEST_FREE(&span);
    UCS_PROFILE_COUNTER("counter", ++*evaluation_count);
    UCS_PROFILE_ARG("argument", ++*evaluation_count);
    UCS_PROFILE_VOLUME(++*evaluation_count);
}

/* A macro evaluates its arguments only if it calls the library. */
CASE(paused_calls)
{
    uint64_t counts[4] = {};

    record_each_kind(&counts[0]);
    ucsprof_pause();
    REPEAT(50000, record_each_kind(&counts[1]));
    REPEAT(100, record_each_kind(&counts[2]));
    ucsprof_resume();
    record_each_kind(&counts[3]);
    report_value("before", counts[0]);
    report_value("paused", counts[2]);
    report_value("after", counts[3]);
}
