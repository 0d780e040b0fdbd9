/* Records while disk space, file size or memory runs out. */
#include "cases.h"

#include <fcntl.h>
#include <sys/resource.h>

/* Needs several megabytes in any mode. */
static void record_many_names(void)
{
    char name[128];

    errno = EDOM;
    for (int i = 0; i < 20000; i++) {
        snprintf(name, sizeof(name), "name%0100d", i);
        record_scopes(name, 1);
    }
    REQUIRE(errno == EDOM);
    report_value("finished", 1);
}

CASE(many_names)
{
    record_scopes("early", 100);
    record_many_names();
}

/* Another file fills the remaining disk space. */
CASE(disk_filled)
{
    static const char page[4096];
    int fd = open(arguments[0], O_WRONLY | O_CREAT, 0600);

    record_scopes("early", 100);
    for (int pages = 0; write(fd, page, sizeof(page)) > 0; pages++) {
        REQUIRE(pages < 20000);
    }
    record_many_names();
}

CASE(no_memory)
{
    struct rlimit limit;
    struct rlimit none;

    record_scopes("early", parse_argument(0));
    getrlimit(RLIMIT_AS, &limit);
    none = (struct rlimit){read_status_bytes("VmSize"), limit.rlim_max};
    REQUIRE(setrlimit(RLIMIT_AS, &none) == 0);
    record_many_names();
}

CASE(wait_between)
{
    record_scopes("early", 100);
    await_test();
    record_scopes("late", 200);
}

static bool has_ended;

static void *dump_repeatedly(void *unused)
{
    uint64_t failed = 0;

    while (!__atomic_load_n(&has_ended, __ATOMIC_RELAXED)) {
        failed += ucsprof_dump("dump") != 0;
    }
    report_value("failed", failed);
    return unused;
}

/* Closes a descriptor that a snapshot is using. Its number is reused for the file "other" or, as
 * the ring grows, to the live file. */
CASE(close_during_dumps)
{
    pthread_t dumper;

    record_scopes("step", 100000);
    dumper = start_thread(dump_repeatedly, 0);
    for (int round = 0; round < 200; round++) {
        closefrom(3);
        REPEAT(round % 2 * parse_argument(0), REQUIRE(open("other", O_RDWR | O_CREAT, 0600) >= 0));
        record_scopes("step", 10000);
    }
    __atomic_store_n(&has_ended, true, __ATOMIC_RELAXED);
    join_thread(dumper);
}

CASE(close_and_wait)
{
    record_scopes("early", 100);
    closefrom(3);
    await_test();
}

static void *stream_scopes(void *unused)
{
    for (uint64_t i = 0; i < parse_argument(1); i++) {
        UCS_PROFILE_SCOPE("step");
    }
    return unused;
}

/* parse_argument(0) threads of parse_argument(1) scopes each. */
CASE(stream)
{
    run_threads(stream_scopes, parse_argument(0));
    report_value("memory", read_status_bytes("VmHWM"));
    await_test();
}

CASE(stream_threads)
{
    REPEAT(parse_argument(0), join_thread(start_thread(stream_scopes, 0)));
}
