/* A service that crashes, is restarted, forks, or has its output changed under it. */
#include "cases.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

/* Records parse_argument(0) steps. With the second argument "crash", dies inside a scope. */
CASE(serve)
{
    record_scopes("step", parse_argument(0));
    if (argument_is(1, "crash")) {
        UCS_PROFILE_SCOPE("crashing");
        /* Pid 1 ignores its own SIGKILL. */
        _exit(1);
    }
}

/* One command for many runs: records as many steps as $STEPS says, and dies after await_test(). */
CASE(crash_after_wait)
{
    record_scopes("step", strtoull(getenv("STEPS") ?: "0", nullptr, 10));
    await_test();
    _exit(1);
}

/* Records parse_argument(0) slow calls, and waits for the trigger file of each. Then as `serve`. */
CASE(trigger)
{
    for (uint64_t i = 1; i <= parse_argument(0); i++) {
        char path[64];

        snprintf(path, sizeof(path), "run.trigger-%" PRIu64 ".prof", i);
        record_call(6 * MS);
        while (access(path, F_OK) != 0) {
            usleep(1000);
        }
        /* The writer thread arms the trigger again after the rename. */
        usleep(50'000);
    }
    if (argument_is(1, "crash")) {
        _exit(1);
    }
}

/* Records parse_argument(0) scopes before await_test(), and as many after it. */
CASE(record_around_wait)
{
    record_scopes("early", parse_argument(0));
    await_test();
    record_scopes("late", parse_argument(0));
}

CASE(dump_to)
{
    report_value("error", (uint64_t)-ucsprof_dump(arguments[0]));
}

/* Forks parse_argument(0) children, one after another, that record one scope and skip exit
 * handlers. */
CASE(fork_server)
{
    for (uint64_t i = 0; i < parse_argument(0); i++) {
        pid_t child = fork();

        if (child == 0) {
            record_scopes("serve", 1);
            _exit(0);
        }
        await_child(child);
    }
    await_test();
}

static void *record_after_recovery(void *unused)
{
    record_scopes("after_recovery", 100'000);
    return unused;
}

static void fill_disk(const char *path)
{
    static char block[1 << 16];
    int fd = open(path, O_WRONLY | O_CREAT, 0600);

    /* A copy-on-write file system frees its reservations as it writes back. */
    for (size_t size = sizeof(block); size >= 4096; size /= 2) {
        while (write(fd, block, size) > 0) {
        }
        syncfs(fd);
    }
    REQUIRE(errno == ENOSPC && close(fd) == 0);
}

/* Fills the disk with the file arguments[0] for a while, then records on a new thread. */
CASE(temporary_full_disk)
{
    record_scopes("before", 1);
    fill_disk(arguments[0]);
    record_scopes("while_full", 500'000);
    REQUIRE(unlink(arguments[0]) == 0);
    /* Keeps the ring wrapping at the moment when the file can grow again. */
    for (uint64_t start = now_ns(); now_ns() - start < 200 * MS; usleep(1000)) {
        record_scopes("while_resuming", 2000);
    }
    join_thread(start_thread(record_after_recovery, 0));
    record_scopes("last", 500'000);
}

/* The same, but the disk is already full at the first record. */
CASE(start_on_full_disk)
{
    fill_disk(arguments[0]);
    for (uint64_t start = now_ns(); now_ns() - start < 300 * MS;) {
        record_scopes("while_full", 1);
    }
    REQUIRE(unlink(arguments[0]) == 0);
    usleep(200'000);
    OUTER("run", record_after_recovery(nullptr));
}

/* Runs the shell command arguments[0], fills the disk, and rewrites every page of the ring. */
CASE(rewrite_on_full_disk)
{
    record_scopes("before", 1'000'000);
    REQUIRE(system(arguments[0]) == 0); // NOLINT(bugprone-command-processor)
    fill_disk("disk/filler");
    record_scopes("while_full", 1'000'000);
    REQUIRE(unlink("disk/filler") == 0);
    sync();
}

static void *count_calls(void *unused)
{
    uint64_t count = 0;

    for (; !is_stopped(); count++) {
        record_call(0);
    }
    report_value("calls", count);
    return unused;
}

static void *record_while_full(void *unused)
{
    record_scopes("while_full", 1'000'000);
    return unused;
}

/* The same, but another thread records throughout, and the disk stays full. */
CASE(crash_on_full_disk)
{
    pthread_t thread;

    record_scopes("before", 1'000'000);
    REQUIRE(system(arguments[0]) == 0); // NOLINT(bugprone-command-processor)
    fill_disk("disk/filler");
    thread = start_thread(count_calls, 0);
    record_while_full(nullptr);
    join_thread(start_thread(record_while_full, 0));
    stop_and_join(thread);
    _exit(0);
}

static void *repeat_request(void *unused)
{
    int request;

    record_scopes("fill_ring", 600'000);
    report_value("ready", 1);
    for (;;) {
        UCS_PROFILE_REQUEST_NEW(&request, "get", 1);
        UCS_PROFILE_NAMED_CALL("handle", usleep, 500);
        UCS_PROFILE_REQUEST_FREE(&request);
    }
    return unused;
}

/* Four threads with full rings each repeat a short scope inside a request. */
CASE(short_requests)
{
    REPEAT(4, start_thread(repeat_request, 0));
    pause();
}

CASE(hang)
{
    UCS_PROFILE_SCOPE("blocked");
    await_test();
}
