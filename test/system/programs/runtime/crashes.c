/* Processes that crash, are killed, or exit while threads record. */
#include "cases.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

static void end_process(void)
{
    static const struct rlimit no_core;

    setrlimit(RLIMIT_CORE, &no_core);
    if (argument_is(0, "_exit")) {
        _exit(0);
    } else if (argument_is(0, "exec")) {
        execlp("true", "true", nullptr);
    } else if (argument_is(0, "abort")) {
        abort();
    } else if (argument_is(0, "fault")) {
        signal(SIGSEGV, SIG_DFL);
        *(volatile char *)mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    }
    raise((int)parse_argument(0));
}

static void *record_on_thread(void *unused)
{
    record_scopes("on_thread", 200);
    return unused;
}

CASE(sudden)
{
    UCS_PROFILE_SCOPE("outer");
    UCS_PROFILE_REQUEST_NEW(&cases, "request", 0);
    UCS_PROFILE_REQUEST_EVENT(&cases, "stage", 0);
    join_thread(start_thread(record_on_thread, 0));
    record_scopes("done", 5000);
    OUTER("slow", UCS_PROFILE_CODE ("slow", spin(20 * MS)));
    UCS_PROFILE_CODE ("inner") {
        spin(20 * MS);
        UCS_PROFILE_SAMPLE("last");
        end_process();
    }
}

CASE(hang)
{
    record_scopes("done", 10);
    UCS_PROFILE_CODE ("stuck") {
        await_test();
    }
}

CASE(short_sleep)
{
    record_scopes("done", 10);
    UCS_PROFILE_CODE ("sleep") {
        usleep(500);
        raise(SIGKILL);
    }
}

/* Per thread, in a file that outlives the process: finished scopes, samples and requests. */
static volatile uint64_t (*completed)[3];

static void *record_and_count(void *argument)
{
    static const char *const names[2][3] = {{"scope0", "sample0", "request0"},
                                            {"scope1", "sample1", "request1"}};
    uintptr_t self = (uintptr_t)argument;

    for (uint64_t i = parse_argument(0); i > 0; i--) {
        UCS_PROFILE_CODE (names[self][0]) {
            UCS_PROFILE_SAMPLE(names[self][1]);
            completed[self][1]++;
        }
        completed[self][0]++;
        UCS_PROFILE_REQUEST_NEW(completed[self], names[self][2], 0);
        UCS_PROFILE_REQUEST_FREE(completed[self]);
        completed[self][2]++;
    }
    return nullptr;
}

CASE(count_until_killed)
{
    int fd = open("completed", O_RDWR | O_CREAT | O_TRUNC, 0600);

    REQUIRE(ftruncate(fd, 2 * sizeof(*completed)) == 0);
    completed = mmap(nullptr, 2 * sizeof(*completed), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    report_value("waiting", 1);
    run_threads(record_and_count, 2);
}

static void *fill_ring(void *unused)
{
    for (uint64_t i = 0; i < parse_argument(0); i++) {
        UCS_PROFILE_REQUEST_NEW(&i, "numbered", (uint32_t)i);
        UCS_PROFILE_REQUEST_FREE(&i);
    }
    return unused;
}

static ssize_t record_after_the_end(void *, const char *, size_t size)
{
    record_scopes("too_late", 1'000'000);
    report_value("late", 1);
    return (ssize_t)size;
}

/* exit() flushes streams after its handlers, so these scopes come when the profile is finished. */
CASE(large_rings)
{
    FILE *late = fopencookie(nullptr, "w", (cookie_io_functions_t){.write = record_after_the_end});

    REQUIRE(late != nullptr && fputc('.', late) != EOF);
    record_scopes("forgotten", 50000);
    REQUIRE(ucsprof_reset() == 0);
    join_thread(start_thread(fill_ring, 0));
    fill_ring(nullptr);
    await_test();
}

static void *record_after_delay(void *unused)
{
    usleep(20000);
    return record_on_thread(unused);
}

/* The process ends with its last thread, which must not be one of the library's. */
CASE(main_ends_first)
{
    record_scopes("main", 100);
    start_thread(record_after_delay, 0);
    pthread_exit(nullptr);
}

static void *record_forever(void *unused)
{
    for (;;) {
        UCS_PROFILE_SCOPE("busy");
        record_scopes("inner", 3);
    }
    return unused;
}

static void *start_threads_forever(void *unused)
{
    for (;;) {
        join_thread(start_thread(record_on_thread, 0));
    }
    return unused;
}

CASE(exit_under_load)
{
    record_scopes("main", 100);
    REPEAT(2, pthread_detach(start_thread(record_forever, 0)));
    pthread_detach(start_thread(start_threads_forever, 0));
    usleep(parse_argument(0));
}
