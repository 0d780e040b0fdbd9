/* What the runtime's test programs share, in C and C++. `program CASE ARGUMENT...` runs one CASE(),
 * which prints its own measurements, the reference values, as lines of `key integer`. */
#ifndef UCSPROF_TEST_CASES_H
#define UCSPROF_TEST_CASES_H

#include "dispatch.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <ucsprof/profile.h>
#include <unistd.h>

// NOLINTBEGIN(modernize-use-nullptr): also compiled as C11.

#define US       UINT64_C(1000)
#define MS       (1000 * US)
#define NOINLINE __attribute__((noinline))

#define REQUIRE(condition) require(condition, #condition, __LINE__)

#define REPEAT(times, ...)                                              \
    for (uint64_t remaining_ = (times); remaining_ > 0; remaining_--) { \
        __VA_ARGS__;                                                    \
    }                                                                   \
    (void)0

/* Reports the duration of the statements as `key`: an upper bound for any scope in them. */
#define OUTER(key, ...) OUTER_FROM(UCSPROF_UNIQUE_(before_), key, __VA_ARGS__)
#define OUTER_FROM(before, key, ...)            \
    do {                                        \
        uint64_t before = now_ns();             \
        __VA_ARGS__;                            \
        report_value(key, now_ns() - (before)); \
    } while (0)

static bool stopped;

static inline void require(bool is_true, const char *condition, int line)
{
    if (!is_true) {
        fprintf(stderr, "line %d: requirement %s failed (errno %d)\n", line, condition, errno);
        _exit(99);
    }
}

static inline bool argument_is(int index, const char *text)
{
    return strcmp(arguments[index], text) == 0;
}

static inline uint64_t read_clock(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000 * MS + (uint64_t)time.tv_nsec;
}

static inline uint64_t now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

/* Busy-waits for at least `ns`, and returns the elapsed time. */
static inline uint64_t spin(uint64_t ns)
{
    uint64_t start = now_ns();
    uint64_t elapsed;

    do {
        elapsed = now_ns() - start;
    } while (elapsed < ns);
    return elapsed;
}

/* Unbuffered, so that the line survives SIGKILL and a forked child does not repeat it. */
static inline void report_value(const char *key, uint64_t value)
{
    char line[200];
    int size = snprintf(line, sizeof(line), "%s %" PRIu64 "\n", key, value);

    REQUIRE(write(STDOUT_FILENO, line, (size_t)size) == size);
}

/* A field of /proc/self/status, such as VmHWM, in bytes. */
static inline uint64_t read_status_bytes(const char *field)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[200];
    uint64_t bytes = 0;

    REQUIRE(status != NULL);
    while (fgets(line, sizeof(line), status) != NULL) {
        if (strncmp(line, field, strlen(field)) == 0) {
            bytes = 1024 * strtoull(line + strlen(field) + 1, NULL, 10);
        }
    }
    fclose(status);
    return bytes;
}

/* The path of this process's live file, which must be in the working directory. */
static inline const char *find_live_file(void)
{
    static char path[64];
    glob_t matches;

    snprintf(path, sizeof(path), ".ucsprof-%d-*.live", getpid());
    REQUIRE(glob(path, 0, NULL, &matches) == 0 && matches.gl_pathc == 1);
    snprintf(path, sizeof(path), "%s", matches.gl_pathv[0]);
    globfree(&matches);
    return path;
}

/* Reports the live file's disk usage as "file", and `field` of /proc/self/status as "memory". */
static inline void report_sizes(const char *field)
{
    struct stat file;

    REQUIRE(stat(find_live_file(), &file) == 0);
    report_value("file", (uint64_t)file.st_blocks * 512);
    report_value("memory", read_status_bytes(field));
}

/* Waits until the test sends a byte or closes the pipe. */
static inline void await_test(void)
{
    char byte;

    report_value("waiting", 1);
    REQUIRE(read(STDIN_FILENO, &byte, 1) >= 0);
}

static inline pthread_t start_thread(void *(*run)(void *), uintptr_t argument)
{
    pthread_t thread;

    REQUIRE(pthread_create(&thread, NULL, run, (void *)argument) == 0);
    return thread;
}

static inline void join_thread(pthread_t thread)
{
    REQUIRE(pthread_join(thread, NULL) == 0);
}

static inline bool is_stopped(void)
{
    return __atomic_load_n(&stopped, __ATOMIC_RELAXED);
}

/* For a thread that runs until is_stopped(). */
static inline void stop_and_join(pthread_t thread)
{
    __atomic_store_n(&stopped, true, __ATOMIC_RELAXED);
    join_thread(thread);
}

/* Runs `count` threads at once, each with its index as the argument. */
static inline void run_threads(void *(*run)(void *), uint64_t count)
{
    pthread_t *threads = (pthread_t *)calloc(count, sizeof(*threads));

    for (uint64_t i = 0; i < count; i++) {
        threads[i] = start_thread(run, i);
    }
    for (uint64_t i = 0; i < count; i++) {
        join_thread(threads[i]);
    }
    free(threads);
}

/* Records one scope "call" that lasts at least `ns`. It is empty if `ns` is 0. */
static inline void record_call(uint64_t ns)
{
    UCS_PROFILE_SCOPE("call");
    if (ns > 0) {
        spin(ns);
    }
}

static inline void await_child(pid_t child)
{
    int status = -1;

    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    REQUIRE(status == 0);
}

/* Records `times` empty scopes. */
static inline void record_scopes(const char *name, uint64_t times)
{
    REPEAT(times, UCS_PROFILE_SCOPE(name));
}

int main(int argc, char **argv) // NOLINT(misc-definitions-in-headers)
{
    return run_case(argc, argv);
}

// NOLINTEND(modernize-use-nullptr)

#endif
