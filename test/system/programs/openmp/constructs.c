/* OpenMP constructs with counts and waits that the tests know. Usage: constructs CASE
 *
 * Each case aborts unless it computes what it does without a profiler. */
#include <assert.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucsprof/profile.h>
#include <unistd.h>

constexpr int THREAD_COUNT = 3;

static void sleep_ms(int milliseconds)
{
    UCS_PROFILE_SCOPE("sleep");
    usleep(milliseconds * 1000);
}

static void add_one(int *sum)
{
    UCS_PROFILE_SCOPE("iteration");
    __atomic_fetch_add(sum, 1, __ATOMIC_RELAXED);
}

static void run_static_loops(int region_count)
{
    int sum = 0;

    for (int region = 0; region < region_count; region++) {
#pragma omp parallel for num_threads(2) /* STATIC_REGION */
        for (int i = 0; i < 8; i++) {
            add_one(&sum);
        }
    }
    assert(sum == 8 * region_count);
}

static void run_regions(void)
{
    run_static_loops(5);
}

static void run_hot_regions(void)
{
    run_static_loops(3000);
}

static void run_worksharing(void)
{
    volatile unsigned long long end = 10;
    unsigned long long unsigned_end = end;
    int sum = 0;
    int next = 0;

#pragma omp parallel for schedule(dynamic) num_threads(THREAD_COUNT)
    for (int i = 0; i < 10; i++) {
        add_one(&sum);
    }
#pragma omp parallel num_threads(THREAD_COUNT)
    {
#pragma omp for schedule(guided) nowait
        for (unsigned long long i = 0; i < unsigned_end; i++) {
            add_one(&sum);
        }
#pragma omp for schedule(runtime)
        for (int i = 0; i < 10; i++) {
            add_one(&sum);
        }
#pragma omp for ordered schedule(dynamic)
        for (int i = 0; i < 10; i++) {
            add_one(&sum);
#pragma omp ordered
            {
                assert(next == i);
                next++;
            }
        }
#pragma omp sections
        {
#pragma omp section
            add_one(&sum);
#pragma omp section
            add_one(&sum);
        }
        sleep_ms(0);
    }
    assert(sum == 42);
}

/* The program is idle after the region, while LLVM's workers are still in its final barrier. */
static void run_barriers(void)
{
#pragma omp parallel num_threads(THREAD_COUNT)
    {
        sleep_ms(omp_get_thread_num() == 1 ? 100 : 0);
#pragma omp barrier
        sleep_ms(omp_get_thread_num() == 0 ? 50 : 0);
    }
    usleep(300000);
#pragma omp parallel num_threads(THREAD_COUNT)
    sleep_ms(0);
}

static void run_locks(void)
{
    omp_lock_t lock;
    omp_nest_lock_t nest_lock;

    omp_init_lock(&lock);
    omp_init_nest_lock(&nest_lock);
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier /* a thread that starts late would find the lock free */
        omp_set_lock(&lock);
        sleep_ms(60);
        omp_unset_lock(&lock);
#pragma omp barrier
#pragma omp critical(named)
        sleep_ms(60);
#pragma omp masked
        omp_set_lock(&lock);
#pragma omp barrier
        assert(omp_get_thread_num() == 0 || !omp_test_lock(&lock));
        omp_set_nest_lock(&nest_lock);
        omp_set_nest_lock(&nest_lock);
        omp_unset_nest_lock(&nest_lock);
        omp_unset_nest_lock(&nest_lock);
    }
    omp_unset_lock(&lock);
    omp_destroy_lock(&lock);
    omp_destroy_nest_lock(&nest_lock);
}

/* These tasks run in the region's final barrier. */
static void run_final_tasks(void)
{
#pragma omp parallel num_threads(THREAD_COUNT)
#pragma omp masked
    for (int i = 0; i < 12; i++) {
#pragma omp task /* SLEEPING_TASK */
        sleep_ms(20);
    }
}

static int compute_fibonacci(int n)
{
    int a;
    int b;

    if (n < 2) {
        return n;
    }
#pragma omp task shared(a)
    a = compute_fibonacci(n - 1);
#pragma omp task shared(b) if (n > 4)
    b = compute_fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

static void run_recursive_tasks(void)
{
#pragma omp parallel num_threads(THREAD_COUNT)
#pragma omp single
    assert(compute_fibonacci(12) == 144);
}

/* The runtime reads or writes the arguments of these tasks and regions. */
static void run_task_kinds(void)
{
    int sum = 0;
    int reduced = 0;

#pragma omp parallel num_threads(THREAD_COUNT) reduction(task, + : reduced)
#pragma omp single
    {
        omp_event_handle_t event;

#pragma omp taskloop num_tasks(4) reduction(+ : sum)
        for (int i = 0; i < 8; i++) {
            add_one(&sum);
        }
#pragma omp task in_reduction(+ : reduced)
        add_one(&reduced);
#pragma omp task detach(event) shared(sum) depend(out : sum)
        add_one(&sum);
        omp_fulfill_event(event);
#pragma omp task untied shared(sum) depend(inout : sum)
        {
            sum++;
#pragma omp taskyield
            add_one(&sum);
        }
#pragma omp taskwait
    }
    assert(sum == 11 && reduced == 1);
}

static void run_nested_regions(void)
{
    int sum = 0;

    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2) /* serialized */
    add_one(&sum);
    assert(sum == 4);
}

static void run_league(void)
{
    int sum = 0;

#pragma omp teams num_teams(2)
#pragma omp distribute parallel for
    for (int i = 0; i < 8; i++) {
        add_one(&sum);
    }
    assert(sum == 8);
    run_static_loops(1);
}

/* Needs OMP_CANCELLATION=true. LLVM's runtime can hang if one region has both cancellations. */
static void run_cancellation(void)
{
#pragma omp parallel num_threads(THREAD_COUNT)
    {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 1000; i++) {
#pragma omp cancel for if (i == 5)
        }
    }
#pragma omp parallel num_threads(THREAD_COUNT)
    {
#pragma omp cancel parallel if (omp_get_thread_num() == 1)
#pragma omp barrier
        abort();
    }
    run_static_loops(1);
}

static void *run_thread(void *)
{
    UCS_PROFILE_SCOPE("thread");
    run_static_loops(2);
    return nullptr;
}

static void run_two_primaries(void)
{
    pthread_t threads[2];

    for (int i = 0; i < 2; i++) {
        pthread_create(&threads[i], nullptr, run_thread, nullptr);
    }
    for (int i = 0; i < 2; i++) {
        pthread_join(threads[i], nullptr);
    }
}

/* Prints the tid of thread 2, which takes `own_ms` in each call, where the others take 20 ms. */
static void run_shares(int own_ms, bool has_barrier)
{
    pid_t tid = 0;

    for (int call = 0; call < 10; call++) {
#pragma omp parallel num_threads(THREAD_COUNT)
        {
            if (omp_get_thread_num() == 2) {
                tid = gettid();
            }
            usleep(1000 * (omp_get_thread_num() == 2 ? own_ms : 20));
            if (has_barrier) {
#pragma omp barrier
            }
        }
    }
    printf("%d\n", tid);
}

static void run_varying_teams(void)
{
    for (int size = 1; size <= THREAD_COUNT; size++) {
#pragma omp parallel num_threads(size)
        sleep_ms(5);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"regions", run_regions},
                 {"hot_regions", run_hot_regions},
                 {"worksharing", run_worksharing},
                 {"barriers", run_barriers},
                 {"locks", run_locks},
                 {"final_tasks", run_final_tasks},
                 {"recursive_tasks", run_recursive_tasks},
                 {"task_kinds", run_task_kinds},
                 {"nested", run_nested_regions},
                 {"league", run_league},
                 {"cancellation", run_cancellation},
                 {"two_primaries", run_two_primaries},
                 {"varying_teams", run_varying_teams}};

    UCS_PROFILE_SCOPE("solver");
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    assert(argc == 4 && strcmp(argv[1], "shares") == 0);
    run_shares(atoi(argv[2]), atoi(argv[3]));
    return 0;
}
