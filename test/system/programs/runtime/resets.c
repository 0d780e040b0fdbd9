/* Resets: of one name, from another process, and with many run-time names. */
#include "cases.h"

#include <signal.h>

static pthread_barrier_t barrier;
static uint64_t name_count;

static void record_pairs(uint64_t count)
{
    REPEAT(count, UCS_PROFILE_SCOPE("other"); record_call(0));
}

static void record_requests(uint64_t count)
{
    REPEAT(count, UCS_PROFILE_REQUEST_NEW(&count, "request", 1); UCS_PROFILE_REQUEST_FREE(&count));
}

/* Is idle during the reset, and records `count` more calls after it. */
static void *record_around_reset(void *count)
{
    record_pairs(100'000);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    record_pairs((uintptr_t)count);
    pthread_barrier_wait(&barrier);
    pause();
    return nullptr;
}

static void *record_once(void *)
{
    record_pairs(1);
    return nullptr;
}

/* Arguments: the number of threads that exit before the reset, and "exit" or "kill". */
CASE(reset_name)
{
    ucsprof_measurement_t measurement = {.size = sizeof(measurement)};

    pthread_barrier_init(&barrier, nullptr, 3);
    start_thread(record_around_reset, 0);
    start_thread(record_around_reset, 30'000);
    REPEAT(parse_argument(0), run_threads(record_once, 1));
    record_call(50 * MS);
    record_requests(100'000);
    pthread_barrier_wait(&barrier);
    REQUIRE(ucsprof_reset_name("call") == 0 && ucsprof_reset_name("request") == 0);
    REQUIRE(ucsprof_measure("call", &measurement) == -ENOENT);
    report_value("reset_time", now_ns());
    pthread_barrier_wait(&barrier);
    record_requests(7);
    pthread_barrier_wait(&barrier);
    report_value("end_time", now_ns());
    REQUIRE(ucsprof_measure("call", &measurement) == 0 && measurement.count == 30'000);
    if (argument_is(1, "kill")) {
        raise(SIGKILL);
    }
}

static void record_recursively(int depth)
{
    UCS_PROFILE_SCOPE("named");
    UCS_PROFILE_SCOPE_BEGIN();
    if (depth == 0) {
        spin(20 * MS);
    } else {
        record_recursively(depth - 1);
        REQUIRE(ucsprof_reset_name("named") == 0 && ucsprof_reset_name("unnamed") == 0);
    }
    UCS_PROFILE_SCOPE_END("unnamed");
}

CASE(reset_name_of_open_scope)
{
    record_recursively(0);
    OUTER("named", record_recursively(1));
}

/* --- From another process --- */

static void *await_barrier_in_scope(void *)
{
    record_pairs(100'000);
    {
        UCS_PROFILE_SCOPE("waiter");
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
    }
    return nullptr;
}

/* The test resets it at await_test(). The next record is a scope's "begin" or "end". */
CASE(reset_from_outside)
{
    pthread_t waiter;

    pthread_barrier_init(&barrier, nullptr, 2);
    run_threads(record_once, 3);
    waiter = start_thread(await_barrier_in_scope, 0);
    record_pairs(100'000);
    pthread_barrier_wait(&barrier);
    {
        UCS_PROFILE_SCOPE("open");
        spin(100 * MS);
        report_value("before_reset", now_ns());
        await_test();
        if (argument_is(0, "begin")) {
            record_call(0);
        }
    }
    report_value("after_reset", now_ns());
    pthread_barrier_wait(&barrier);
    join_thread(waiter);
    record_pairs(50'000);
}

/* --- Run-time names --- */

static const char *format_name(char buffer[static 64], const char *prefix, uint64_t index)
{
    snprintf(buffer, 64, "%s %" PRIu64, prefix, index);
    return buffer;
}

static void record_names(const char *prefix, uint64_t first, uint64_t count)
{
    char buffer[64];

    for (uint64_t i = first; i < first + count; i++) {
        record_scopes(format_name(buffer, prefix, i), 1);
    }
}

static void *stay_idle(void *)
{
    record_call(0);
    pthread_barrier_wait(&barrier);
    pause();
    return nullptr;
}

/* With another thread, ucsprof_reset() leaves the sweep for later. */
static void start_idle_thread(void)
{
    pthread_barrier_init(&barrier, nullptr, 2);
    start_thread(stay_idle, 0);
    pthread_barrier_wait(&barrier);
}

/* Arguments: the rounds, the new names in each, and "alone" or "threaded". */
CASE(new_names_in_each_round)
{
    uint64_t count = parse_argument(1);

    if (argument_is(2, "threaded")) {
        start_idle_thread();
    }
    for (uint64_t round = 0; round < parse_argument(0); round++) {
        record_names("name", round * count, count);
        REQUIRE(ucsprof_reset() == 0);
    }
    record_names("late", 0, 1);
    report_sizes("VmHWM");
}

/* Reports the anonymous memory before a reset, and once that has fallen by half or 5 s are over. */
CASE(memory_after_reset)
{
    uint64_t before;

    if (argument_is(0, "threaded")) {
        start_idle_thread();
    }
    record_names("name", 0, 200'000);
    before = read_status_bytes("RssAnon");
    REQUIRE(ucsprof_reset() == 0);
    for (int i = 0; i < 500 && read_status_bytes("RssAnon") > before / 2; i++) {
        record_call(0);
        usleep(10'000);
    }
    report_value("before", before);
    report_value("after", read_status_bytes("RssAnon"));
}

/* Everything that has a run-time name is open across three resets. */
CASE(open_across_eviction)
{
    static ucsprof_site_t location = {.file = "", .function = ""};
    ucsprof_site_t *permanent;
    ucsprof_span_t span;
    char name[64];

    record_names("name", 0, 5000);
    permanent = ucsprof_site(UCS_PROFILE_TYPE_SAMPLE, format_name(name, "permanent", 0), nullptr, 0,
                             nullptr, nullptr);
    ucsprof_record(permanent, 0, 0);
    UCS_PROFILE_SPAN_START(&span, format_name(name, "span", 0), 0);
    UCS_PROFILE_REQUEST_NEW(&span, format_name(name, "request", 0), 1);
    UCS_PROFILE_REQUEST_EVENT(&span, format_name(name, "stage", 0), 0);
    UCS_PROFILE_CODE (format_name(name, "scope", 0)) {
        UCS_PROFILE_SCOPE_BEGIN();
        UCS_PROFILE_CODE (format_name(name, "filtered", 0)) {
            ucsprof_enter(ucsprof_site_named(&location, UCS_PROFILE_TYPE_SCOPE, "entered"));
            for (uint64_t round = 1; round <= 3; round++) {
                record_names("name", round * 10'000, 10'000);
                REQUIRE(ucsprof_reset() == 0);
            }
            record_names("late", 0, 2);
            record_pairs(100'000);
            ucsprof_leave(ucsprof_site_named(&location, UCS_PROFILE_TYPE_SCOPE, "entered"));
        }
        UCS_PROFILE_SCOPE_END("unnamed");
    }
    UCS_PROFILE_REQUEST_FREE(&span);
    UCS_PROFILE_SPAN_STOP(&span, 0);
    ucsprof_record(permanent, 0, 0);
}

/* Records the scope "outer I" around "inner I", for ever new I. */
static void *record_nested_names(void *thread)
{
    char name[64];

    for (uint64_t i = (uintptr_t)thread << 32; !is_stopped(); i++) {
        UCS_PROFILE_SCOPE(format_name(name, "outer", i));
        record_names("inner", i, 1);
        __atomic_add_fetch(&name_count, 2, __ATOMIC_RELAXED);
    }
    return nullptr;
}

CASE(evict_while_recording)
{
    ucsprof_measurement_t measurement = {.size = sizeof(measurement)};
    pthread_t threads[4];

    for (uintptr_t i = 0; i < 4; i++) {
        threads[i] = start_thread(record_nested_names, i);
    }
    for (uint64_t round = 0; round <= parse_argument(0); round++) {
        uint64_t end = __atomic_load_n(&name_count, __ATOMIC_RELAXED) + 10'000;

        REQUIRE(ucsprof_reset() == 0);
        while (__atomic_load_n(&name_count, __ATOMIC_RELAXED) < end) {
            REQUIRE(ucsprof_measure("absent", &measurement) == -ENOENT);
            usleep(500);
        }
    }
    for (int i = 0; i < 4; i++) {
        stop_and_join(threads[i]);
    }
}

/* A scope of a fiber without a track has lost its frame when the resets free other names. */
CASE(suspended_across_eviction)
{
    static ucsprof_site_t location = {.file = "", .function = ""};
    static ucsprof_scope_t token;

    record_names("name", 0, 5000);
    {
        UCS_PROFILE_SCOPE("scheduler");
        ucsprof_scope_begin(ucsprof_site_named(&location, UCS_PROFILE_TYPE_SCOPE, "fiber"), &token);
    }
    for (uint64_t round = 1; round <= 3; round++) {
        record_names("name", round * 5000, 5000);
        REQUIRE(ucsprof_reset() == 0);
    }
    record_names("late", 0, 2000);
    ucsprof_scope_end(&token);
}
