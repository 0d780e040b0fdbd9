/* The events of docs/guarantees.md, at sites whose calls the fast clock leaves untimed. */
#include "cases.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/time.h>

constexpr unsigned HOT_CALL_COUNT = 500'000;
constexpr unsigned BATCH_SIZE = 100'000;

static ucsprof_span_t spans[BATCH_SIZE];

static void *finish_spans(void *unused)
{
    for (unsigned i = 0; i < BATCH_SIZE; i++) {
        UCS_PROFILE_SPAN_STOP(&spans[i], 0);
    }
    return unused;
}

static void start_spans(void)
{
    for (unsigned i = 0; i < BATCH_SIZE; i++) {
        UCS_PROFILE_SPAN_START(&spans[i], "span", 0);
    }
}

CASE(spans_stop_on_another_thread)
{
    OUTER("span", start_spans(); usleep(20'000); join_thread(start_thread(finish_spans, 0)));
}

/* Spans of 1 to 10 us, and in their middle one of 3 ms. */
CASE(submitted_spans)
{
    for (uint64_t i = 0; i < HOT_CALL_COUNT; i++) {
        uint64_t duration = (i % 10 + 1) * US + (i == HOT_CALL_COUNT / 2 ? 3 * MS : 0);
        uint64_t end = now_ns();

        UCS_PROFILE_SPAN_SUBMIT("span", end - duration, end, 8);
    }
}

static void *free_requests(void *unused)
{
    for (unsigned i = 0; i < 5000; i++) {
        UCS_PROFILE_REQUEST_FREE(&spans[i]);
    }
    return unused;
}

/* One burst of long requests, after another site has made the thread hot. */
CASE(requests_end_on_another_thread)
{
    REPEAT(10 * HOT_CALL_COUNT, record_call(0));
    for (unsigned i = 0; i < 5000; i++) {
        UCS_PROFILE_REQUEST_NEW(&spans[i], "request", 0);
    }
    join_thread(start_thread(free_requests, 0));
}

CASE(requests_start_between_scrapes)
{
    REPEAT(HOT_CALL_COUNT, UCS_PROFILE_REQUEST_NEW(spans, "request", 0);
           UCS_PROFILE_REQUEST_FREE(spans));
    await_test();
    for (unsigned i = 0; i < 10'000; i++) {
        UCS_PROFILE_REQUEST_NEW(&spans[i], "request", 0);
    }
    await_test();
}

static void record_names(unsigned first, unsigned count)
{
    char name[32];

    for (unsigned i = first; i < first + count; i++) {
        snprintf(name, sizeof(name), "name %u", i);
        UCS_PROFILE_SAMPLE(name);
    }
}

CASE(span_across_eviction)
{
    char name[] = "span";

    record_names(0, 5000);
    for (unsigned i = 0; i < 20'000; i++) {
        UCS_PROFILE_SPAN_STOP(&spans[i % 10], 0);
        UCS_PROFILE_SPAN_START(&spans[i % 10], name, 0);
    }
    for (unsigned round = 1; round <= 3; round++) {
        record_names(round * 10'000, 10'000);
        REQUIRE(ucsprof_reset() == 0);
    }
    finish_spans(nullptr);
}

static NOINLINE void record_pair(const char *name, uint64_t ns)
{
    UCS_PROFILE_SCOPE_BEGIN();
    if (ns > 0) {
        spin(ns);
    }
    UCS_PROFILE_SCOPE_END(name);
}

CASE(rare_end_name)
{
    REPEAT(HOT_CALL_COUNT, record_pair("common", 0));
    record_pair("rare", 10 * US);
}

CASE(slow_pair)
{
    REPEAT(HOT_CALL_COUNT, record_pair("pair", 0));
    record_pair("pair", 300 * US);
}

/* With no call of its own site above it, the outermost call is the first, and so it is timed. */
static NOINLINE void recurse(unsigned depth)
{
    UCS_PROFILE_SCOPE("recursion");

    if (depth > 0) {
        recurse(depth - 1);
        recurse(depth - 1);
    }
}

CASE(timed_outermost_call)
{
    recurse(20);
}

static NOINLINE uint64_t record_frame_and_get_total(bool should_measure)
{
    ucsprof_measurement_t measurement = {.size = sizeof(measurement)};

    UCS_PROFILE_FRAME("frame");
    REQUIRE(!should_measure || ucsprof_measure("frame", &measurement) == 0);
    return measurement.total_ns;
}

/* The total drops when a timed frame begins, since its sample will stand for the untimed ones. */
CASE(reset_name_in_timed_frame)
{
    uint64_t previous_total = 0;

    REPEAT(HOT_CALL_COUNT, record_frame_and_get_total(false));
    for (unsigned i = 0; i < 10'000; i++) {
        uint64_t start = now_ns();
        uint64_t total = record_frame_and_get_total(true);

        if (total < previous_total) {
            REQUIRE(ucsprof_reset_name("frame") == 0);
            record_frame_and_get_total(false);
            report_value("frame", now_ns() - start);
            return;
        }
        previous_total = total;
    }
}

static void *record_and_exit(void *unused)
{
    REPEAT(20'000, record_call(0));
    return unused;
}

/* Each thread's untimed calls move as it exits and as it is retired. */
CASE(threads_come_and_go)
{
    REPEAT(parse_argument(0), join_thread(start_thread(record_and_exit, 0)));
}

static bool is_recording_done;

static void *record_until_done(void *unused)
{
    record_and_exit(unused);
    record_names(0, 3000);
    __atomic_store_n(&is_recording_done, true, __ATOMIC_RELEASE);
    spin(parse_argument(0) * US);
    return unused;
}

/* Takes a snapshot while a thread exits. Its many sites make the snapshot slow. */
CASE(dump_during_thread_exit)
{
    pthread_t thread = start_thread(record_until_done, 0);

    while (!__atomic_load_n(&is_recording_done, __ATOMIC_ACQUIRE)) {
    }
    REQUIRE(ucsprof_dump("dump") == 0);
    join_thread(thread);
}

static NOINLINE pid_t run_job(bool should_fork)
{
    UCS_PROFILE_SCOPE("job");
    pid_t pid = !should_fork ? -1 : argument_is(0, "fork") ? fork() : _Fork();

    if (pid == 0) {
        REPEAT(HOT_CALL_COUNT, record_call(0));
        record_names(0, 10);
        UCS_PROFILE_PHASE("phase");
    }
    return pid;
}

/* The child ends the parent's untimed scope, whose id is another site's there. */
CASE(fork_in_untimed_scope)
{
    pid_t pid;

    REPEAT(HOT_CALL_COUNT, run_job(false));
    pid = run_job(true);
    if (pid != 0) {
        await_child(pid);
    }
}

static NOINLINE void record_leaf(void)
{
    UCS_PROFILE_SCOPE("leaf");
    UCS_PROFILE_SAMPLE("sample");
}

static NOINLINE void descend(unsigned depth, bool should_record_leaf)
{
    UCS_PROFILE_SCOPE("call");

    if (depth > 0) {
        descend(depth - 1, should_record_leaf);
    } else if (should_record_leaf) {
        UCS_PROFILE_SCOPE("cold");
    }
}

/* With a full disk, hot calls reach depths that have no frames or nodes yet. */
CASE(new_paths_on_full_disk)
{
    static const char zeros[4096];
    int fd = open("disk/filler", O_WRONLY | O_CREAT, 0600);

    descend(0, true);
    REPEAT(4 * HOT_CALL_COUNT - 1, descend(0, false));
    while (write(fd, zeros, sizeof(zeros)) > 0) {
    }
    record_names(0, 20'000);
    descend(99, true);
    REQUIRE(unlink("disk/filler") == 0 && close(fd) == 0);
}

static volatile uint64_t handler_count;

static void record_in_handler(int)
{
    handler_count++;
    record_leaf();
}

CASE(signals)
{
    uint64_t count = 0;

    REQUIRE(sigaction(SIGALRM, &(struct sigaction){.sa_handler = record_in_handler}, nullptr) == 0);
    REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, nullptr) == 0);
    for (; handler_count < 3000; count++) {
        UCS_PROFILE_CODE ("outer", record_leaf())
            ;
    }
    signal(SIGALRM, SIG_IGN);
    report_value("outer", count);
    report_value("handler", handler_count);
}

static ucsprof_track_t *tracks[2];

static void *alternate_tracks(void *unused)
{
    for (unsigned i = 0; i < HOT_CALL_COUNT / 2; i++) {
        REQUIRE(ucsprof_track_switch(tracks[0]) == 0);
        UCS_PROFILE_CODE ("outer") {
            REQUIRE(ucsprof_track_switch(tracks[1]) == 0);
            record_leaf();
            REQUIRE(ucsprof_track_switch(tracks[0]) == 0);
        }
    }
    return unused;
}

CASE(tracks_change_threads)
{
    tracks[0] = ucsprof_track_create("fibers", "first");
    tracks[1] = ucsprof_track_create("fibers", "second");
    REPEAT(2, join_thread(start_thread(alternate_tracks, 0)));
    REQUIRE(ucsprof_track_destroy(tracks[0]) == 0);
}

/* Each change comes while an untimed scope is open. */
CASE(controlled_from_outside)
{
    for (unsigned i = 1; i <= 5 * HOT_CALL_COUNT; i++) {
        UCS_PROFILE_SCOPE("outer");

        record_leaf();
        if (i % HOT_CALL_COUNT == 0 && i < 5 * HOT_CALL_COUNT) {
            await_test();
        }
    }
}

/* One request in 50 is large, and has a stage of its own. */
CASE(rare_stage)
{
    unsigned seed = 1;

    for (unsigned i = 0; i < 2 * HOT_CALL_COUNT; i++) {
        bool is_large = rand_r(&seed) % 50 == 0;

        UCS_PROFILE_REQUEST_NEW(&seed, "request", is_large ? 4096 : 8);
        if (is_large) {
            spin(US);
            UCS_PROFILE_REQUEST_EVENT(&seed, "retry", 0);
        }
        UCS_PROFILE_REQUEST_FREE(&seed);
    }
}
