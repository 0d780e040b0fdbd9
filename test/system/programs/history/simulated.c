/* Records known calls at known times of a simulated clock. */
#include "runtime/cases.h"
#include "simulated_clock.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

static pthread_barrier_t barrier;

static void record_scope(const char *name, uint64_t ns)
{
    ucsprof_site_t *site = ucsprof_site(UCS_PROFILE_TYPE_SCOPE, name, "", 0, "", "");

    ucsprof_enter(site);
    simulated_time += ns;
    ucsprof_leave(site);
}

/* Each of `second` % 3 + 2 rounds records every kind, with durations that depend on `second`. */
static void record_kinds(uint64_t second)
{
    uint64_t ns = (second % 50 + 1) * US;
    ucsprof_span_t span;

    set_second(second);
    for (uint64_t round = 0; round < second % 3 + 2; round++) {
        UCS_PROFILE_CODE ("scope") {
            simulated_time += ns;
        }
        UCS_PROFILE_SPAN_START(&span, "span", 0);
        simulated_time += 2 * ns;
        UCS_PROFILE_SPAN_STOP(&span, 0);
        UCS_PROFILE_REQUEST_NEW(&simulated_time, "request", 1U << round);
        simulated_time += 3 * ns;
        UCS_PROFILE_REQUEST_EVENT(&simulated_time, "stage", 0);
        simulated_time += ns;
        UCS_PROFILE_REQUEST_FREE(&simulated_time);
        UCS_PROFILE_COUNTER("integer", (int64_t)(10 * second + round) - 100);
        UCS_PROFILE_COUNTER("double", (double)second - (double)round / 2);
        UCS_PROFILE_SAMPLE("sample");
    }
    set_second(second);
    simulated_time += SECOND / 2;
    UCS_PROFILE_FRAME("frame");
}

static void *record_seconds(void *)
{
    for (uint64_t second = 0; second < parse_argument(0); second++) {
        record_kinds(second);
        pthread_barrier_wait(&barrier);
    }
    return nullptr;
}

/* SECONDS THREADS exit|kill */
CASE(kinds)
{
    pthread_barrier_init(&barrier, nullptr, (unsigned)parse_argument(1));
    run_threads(record_seconds, parse_argument(1));
    set_second(parse_argument(0));
    if (argument_is(2, "kill")) {
        raise(SIGKILL);
    }
}

/* SECONDS STEP: 8 names are called every STEP seconds, and each second in the last 1,000. The name
 * "rare" is called at the start, in the middle and at the end. */
CASE(long_run)
{
    uint64_t end = parse_argument(0);

    for (uint64_t second = 0; second < end; second++) {
        set_second(second);
        for (char name[] = "a";
             name[0] <= 'h' && (second % parse_argument(1) == 0 || second >= end - 1000);
             name[0]++) {
            record_scope(name, (second % 50 + 1) * US);
        }
        if (second == 0 || second == end / 2 || second == end - 1) {
            record_scope("rare", MS);
        }
    }
}

/* Flushes and compacts until it is killed. SLEEP_US: the real time of a second. */
static void *record_forever(void *)
{
    char name[16];

    for (uint64_t second = 0;; second += 7) {
        record_kinds(second);
        for (unsigned i = 0; i < 100; i++) {
            snprintf(name, sizeof(name), "site%u", i);
            REPEAT(3, record_scope(name, (second % 1000 + i) * US));
        }
        if (pthread_barrier_wait(&barrier) != 0 && second == 700) {
            puts("ready");
            fflush(stdout);
        }
        if (second > 700 && parse_argument(0) != 0) {
            usleep((useconds_t)parse_argument(0));
        }
    }
    return nullptr;
}

CASE(forever)
{
    pthread_barrier_init(&barrier, nullptr, 2);
    run_threads(record_forever, 2);
}

static void *record_one_second(void *second)
{
    set_second((uintptr_t)second);
    REPEAT(3, record_scope("scope", (uintptr_t)second == 300 ? 20 * MS : 10 * US));
    record_scope("once", (uintptr_t)second < 5 ? 100 * MS : US);
    record_scope("late", (uintptr_t)second < 5            ? 100 * MS
                         : (uintptr_t)second % 900 == 300 ? MS
                                                          : US);
    return nullptr;
}

/* COUNT: a thread for each second, so that the oldest are retired. */
CASE(short_threads)
{
    for (uint64_t second = 0; second < parse_argument(0); second++) {
        join_thread(start_thread(record_one_second, second));
    }
    set_second(parse_argument(0));
}

static void record_range(uint64_t first, uint64_t end)
{
    for (uint64_t second = first; second < end; second++) {
        set_second(second);
        REPEAT(2, record_scope("a", second < 2000 ? MS : US), record_scope("b", US));
    }
}

/* all|name|fork: in second 2,000, between two calls of each name. */
CASE(reset)
{
    pid_t child = 0;

    record_range(0, 2001);
    if (argument_is(0, "fork") && (child = fork()) != 0) {
        await_child(child);
        return;
    }
    if (!argument_is(0, "fork")) {
        REQUIRE((argument_is(0, "all") ? ucsprof_reset() : ucsprof_reset_name("a")) == 0);
    }
    record_scope("a", US);
    record_scope("b", US);
    record_range(2001, parse_argument(1));
}

/* The live file cannot grow in seconds 10 to 20,000. */
CASE(full_disk)
{
    struct rlimit limit;

    REQUIRE(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    record_range(0, 10);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 16, limit.rlim_max}) == 0);
    record_range(10, 20'000);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    record_range(20'000, 20'100);
}

/* More names than get a cursor, each called in three seconds. */
CASE(many_names)
{
    char name[16];

    for (uint64_t second = 0; second < 3; second++) {
        set_second(second);
        for (unsigned i = 0; i < parse_argument(0); i++) {
            snprintf(name, sizeof(name), "site%u", i);
            record_scope(name, US);
        }
    }
}

static void record_query(uint64_t ns, uint64_t id)
{
    UCS_PROFILE_REQUEST_NEW(&barrier, "request", 0);
    UCS_PROFILE_CODE ("query") {
        UCS_PROFILE_ARG("id", id);
        simulated_time += ns;
    }
    UCS_PROFILE_REQUEST_FREE(&barrier);
}

/* An hour of calls of 10 us, with 20 calls of 40 ms in second 0, of 9 ms in second 1,000, and of
 * 2 ms in second 3,500. The last of each 20 is 1 us slower, and has the second as its argument. */
CASE(incidents)
{
    for (uint64_t second = 0; second < 3600; second++) {
        uint64_t ns = second == 0 ? 40 * MS : second == 1000 ? 9 * MS : second == 3500 ? 2 * MS : 0;

        set_second(second);
        if (ns != 0) {
            REPEAT(19, record_query(ns, 1));
            record_query(ns + US, 7'000'000 + second);
        }
        REPEAT(100, record_query(10 * US, 1));
    }
}

#ifdef __x86_64__

#include <x86intrin.h>

constexpr uint64_t TRAP_FLAG = 0x100;

static int live_fd;

static void copy_if_changed(int)
{
    static char contents[2][1 << 18];
    static unsigned copy_count;
    char *content = contents[copy_count % 2];
    int saved_errno = errno;
    ssize_t size = pread(live_fd, content, sizeof(contents[0]), 0);
    char name[32];
    int fd;

    if (memcmp(contents[0], contents[1], (size_t)size) != 0) {
        snprintf(name, sizeof(name), "copy%u", copy_count++);
        fd = open(name, O_WRONLY | O_CREAT, 0600);
        REQUIRE(write(fd, content, (size_t)size) == size && close(fd) == 0);
    }
    errno = saved_errno;
}

/* Copies the live file after each instruction of a call that flushes. Second N has N + 2 calls. */
CASE(each_instruction)
{
    for (uint64_t second = 0; second < 3; second++) {
        set_second(second);
        REPEAT(second + 2, record_scope("scope", (second + 1) * US));
    }
    REQUIRE((live_fd = open(find_live_file(), O_RDONLY)) >= 0);
    sigaction(SIGTRAP, &(struct sigaction){.sa_handler = copy_if_changed}, nullptr);
    set_second(3);
    __writeeflags(__readeflags() | TRAP_FLAG);
    record_scope("scope", 4 * US);
    __writeeflags(__readeflags() & ~TRAP_FLAG);
}

#endif
