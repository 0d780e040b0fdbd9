/* Many threads: short-lived, concurrent, and with a reused thread id. */
#include "cases.h"

#include <signal.h>

static pthread_barrier_t all_alive;

static void *record_briefly(void *unused)
{
    record_scopes("brief", 3);
    return unused;
}

static void *record_last(void *unused)
{
    UCS_PROFILE_SAMPLE("newest");
    return unused;
}

CASE(short_lived)
{
    UCS_PROFILE_SAMPLE("main");
    for (int half = 0; half < 2; half++) {
        REPEAT(parse_argument(0) / 8, run_threads(record_briefly, 4));
        report_sizes("VmRSS");
    }
    join_thread(start_thread(record_last, 0));
}

static void *record_among_many(void *index)
{
    UCS_PROFILE_SCOPE("alive");
    UCS_PROFILE(UCS_PROFILE_TYPE_SAMPLE, "self", gettid(), 0);
    pthread_barrier_wait(&all_alive);
    record_scopes("work", 1 + (uintptr_t)index % 4);
    return nullptr;
}

CASE(long_lived)
{
    pthread_barrier_init(&all_alive, nullptr, parse_argument(0));
    run_threads(record_among_many, parse_argument(0));
}

static void *leave_a_scope_open(void *unused)
{
    report_value("tid", (uint64_t)gettid());
    UCS_PROFILE_SCOPE_END("stray");
    record_scopes("work", 2);
    UCS_PROFILE_SCOPE_BEGIN();
    return unused;
}

/* Runs as the first process of a pid namespace, where it may choose the next id. */
CASE(same_id)
{
    REQUIRE(getpid() == 1);
    for (int i = 0; i < 3; i++) {
        FILE *last = fopen("/proc/sys/kernel/ns_last_pid", "w");

        if (last == nullptr || fputs("499", last) < 0 || fclose(last) != 0) {
            return;
        }
        join_thread(start_thread(leave_a_scope_open, 0));
        while (tgkill(1, 500, 0) == 0) {
            usleep(100);
        }
    }
}

static void *count_until_stopped(void *unused)
{
    uint64_t i = 0;

    while (!is_stopped()) {
        UCS_PROFILE(UCS_PROFILE_TYPE_SAMPLE, "number", 0, ++i);
    }
    report_value("number", i);
    return unused;
}

/* Writes parse_argument(0) snapshots. */
CASE(dump_under_load)
{
    pthread_t thread = start_thread(count_until_stopped, 0);
    char path[32];

    UCS_PROFILE_SAMPLE("main");
    for (int i = 0; i < (int)parse_argument(0); i++) {
        REPEAT(30, run_threads(record_briefly, 4));
        snprintf(path, sizeof(path), "dump%d", i);
        REQUIRE(ucsprof_dump(path) == 0);
    }
    stop_and_join(thread);
}

constexpr unsigned SHARING_THREAD_COUNT = 4;
constexpr size_t SMALL_STACK_SIZE = 1U << 20;

static NOINLINE void record_below(size_t depth)
{
    volatile char buffer[1 + depth];

    buffer[0] = 0;
    record_scopes("inner", 2 + buffer[0]);
}

static void *record_at_two_depths(void *resets)
{
    for (uintptr_t round = 0; round <= (uintptr_t)resets; round++) {
        if (pthread_barrier_wait(&all_alive) != 0 && resets) {
            REQUIRE(ucsprof_reset() == 0);
        }
        pthread_barrier_wait(&all_alive);
        for (size_t i = 0; i < 5000; i++) {
            UCS_PROFILE_CODE ("outer", record_below(i / 1000 % 2 * SMALL_STACK_SIZE / 2))
                ;
        }
    }
    return nullptr;
}

/* Each stack has a MiB of address space in common with its neighbor, and serves two threads. */
CASE(adjacent_stacks)
{
    char *stacks = aligned_alloc(SMALL_STACK_SIZE, (SHARING_THREAD_COUNT + 1) * SMALL_STACK_SIZE);
    pthread_t threads[SHARING_THREAD_COUNT];
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_barrier_init(&all_alive, nullptr, SHARING_THREAD_COUNT);
    for (uintptr_t round = 0; round < 2; round++) {
        for (unsigned i = 0; i < SHARING_THREAD_COUNT; i++) {
            pthread_attr_setstack(&attributes, stacks + (4 * i + 1) * SMALL_STACK_SIZE / 4,
                                  SMALL_STACK_SIZE);
            REQUIRE(pthread_create(&threads[i], &attributes, record_at_two_depths,
                                   (void *)(1 - round)) == 0);
        }
        for (unsigned i = 0; i < SHARING_THREAD_COUNT; i++) {
            join_thread(threads[i]);
        }
    }
    free(stacks);
}
