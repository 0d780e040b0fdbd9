/* A process for profile_ctl to control. It answers each line of its input with one of its own:
 *
 *     call COUNT US NAME    that many scopes, each of that many microseconds
 *     request COUNT US      the same for requests
 *     data COUNT VALUE      that many scopes of 1,000 bytes, which set a counter to VALUE
 *     load THREADS          starts threads that record as fast as they can
 *     reset                 calls ucsprof_reset()
 *     leave                 the main thread ends, and another reads on
 *     fork                  a child records and answers with its pid; then both wait
 *     undumpable            stops being dumpable; root first becomes another user
 *     rounds                only answers
 *
 * The answer is how many rounds the load has made. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <ucsprof/profile.h>
#include <unistd.h>

constexpr uid_t NOBODY = 65534;

static uint64_t round_count;

static int64_t get_time_ns(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1'000'000'000) + time.tv_nsec;
}

static void spin_for(long us)
{
    for (int64_t end = get_time_ns() + us * 1000; get_time_ns() < end;) {
    }
}

static void *generate_load(void *unused)
{
    for (uint64_t round = 0;; round++) {
        UCS_PROFILE_CODE ("outer") {
            UCS_PROFILE_CODE ("inner") {
                UCS_PROFILE(UCS_PROFILE_TYPE_SAMPLE, "round", 0, round);
            }
        }
        __atomic_fetch_add(&round_count, 1, __ATOMIC_RELAXED);
    }
    return unused;
}

static void start_thread(void *(*run)(void *))
{
    pthread_t thread;

    pthread_create(&thread, nullptr, run, nullptr);
    pthread_detach(thread);
}

static void execute_command(const char *line)
{
    char *rest = strchrnul(line, ' ');
    long count = strtol(rest, &rest, 10);
    long us = strtol(rest, &rest, 10);

    for (long i = 0; i < count; i++) {
        if (strncmp(line, "call ", 5) == 0) {
            UCS_PROFILE_CODE (rest + 1) {
                spin_for(us);
            }
        } else if (strncmp(line, "request ", 8) == 0) {
            UCS_PROFILE_REQUEST_NEW(&count, "query", 0);
            spin_for(us);
            UCS_PROFILE_REQUEST_FREE(&count);
        } else if (strncmp(line, "data ", 5) == 0) {
            UCS_PROFILE_CODE ("copy") {
                UCS_PROFILE_VOLUME(1000);
                UCS_PROFILE_COUNTER("level", us);
            }
        } else {
            start_thread(generate_load);
        }
    }
    if (strcmp(line, "reset") == 0) {
        ucsprof_reset();
    }
}

static void fork_and_wait(void)
{
    if (fork() == 0) {
        UCS_PROFILE_SAMPLE("child");
        printf("%d\n", getpid());
        fflush(stdout);
    }
    pause();
}

static void *read_commands(void *)
{
    static char line[8192];

    for (;;) {
        printf("%llu\n", (unsigned long long)__atomic_load_n(&round_count, __ATOMIC_RELAXED));
        fflush(stdout);
        if (fgets(line, sizeof(line), stdin) == nullptr) {
            exit(0);
        }
        *strchrnul(line, '\n') = '\0';
        if (strcmp(line, "leave") == 0) {
            start_thread(read_commands);
            pthread_exit(nullptr);
        }
        if (strcmp(line, "fork") == 0) {
            fork_and_wait();
        }
        if (strcmp(line, "undumpable") == 0 &&
            ((geteuid() == 0 && setuid(NOBODY) != 0) || prctl(PR_SET_DUMPABLE, 0) != 0)) {
            exit(1);
        }
        execute_command(line);
    }
}

int main(int argc, char **argv)
{
    if (argc < 2 || strcmp(argv[1], "idle") != 0) {
        UCS_PROFILE_SAMPLE("start");
    }
    read_commands(nullptr);
    return 1;
}
