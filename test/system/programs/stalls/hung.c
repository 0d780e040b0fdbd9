/* Processes that hang until the test kills them. Each prints the tids of its threads. */
#include "stalls/planting.h"

static pthread_mutex_t mutexes[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t barrier;

NOINLINE static void lock_both(uintptr_t first)
{
    report_value(first == 0 ? "first" : "second", (uint64_t)gettid());
    pthread_mutex_lock(&mutexes[first]);
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(&mutexes[1 - first]);
}

static void *transfer(void *)
{
    UCS_PROFILE_SCOPE("transfer");
    lock_both(0);
    return nullptr;
}

static void *audit(void *)
{
    UCS_PROFILE_SCOPE("audit");
    lock_both(1);
    return nullptr;
}

static void *audit_without_macros(void *)
{
    lock_both(1);
    return nullptr;
}

/* The main thread ends up reading stdin, outside any scope. */
static void start_deadlock(void *(*second)(void *))
{
    record_scopes("start", 1);
    report_value("main", (uint64_t)gettid());
    pthread_barrier_init(&barrier, nullptr, 3);
    start_thread(transfer, 0);
    start_thread(second, 0);
    pthread_barrier_wait(&barrier);
    await_test();
}

CASE(deadlock)
{
    start_deadlock(audit);
}

CASE(deadlock_without_macros)
{
    start_deadlock(audit_without_macros);
}

static void take_nap(void)
{
    sleep_ns(100 * MS);
}

static void wait_for_test(void)
{
    await_test();
}

/* One finished stall, and one that is still open. */
CASE(second_stall)
{
    warm_up(100'000);
    do_work(take_nap);
    warm_up(100'000);
    do_work(wait_for_test);
}
