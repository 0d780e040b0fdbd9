/* Hands call paths to other threads. Usage: thread_pool CASE JOB_COUNT */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucsprof/profile.h>
#include <unistd.h>

constexpr int WORKER_COUNT = 3;

typedef struct {
    ucsprof_path_t *path;
    void (*run)(void);
} job_t;

static int job_count;

static void *run_worker(void *argument)
{
    const job_t *job = argument;

    UCS_PROFILE_SCOPE("worker");
    for (int i = 0; i < job_count; i++) {
        ucsprof_path_enter(job->path);
        job->run();
        ucsprof_path_leave(job->path);
    }
    {
        UCS_PROFILE_SCOPE("cleanup");
    }
    return nullptr;
}

static void run_in_pool(ucsprof_path_t *path, void (*run)(void))
{
    pthread_t threads[WORKER_COUNT];
    job_t job = {path, run};

    for (int i = 0; i < WORKER_COUNT; i++) {
        pthread_create(&threads[i], nullptr, run_worker, &job);
    }
    for (int i = 0; i < WORKER_COUNT; i++) {
        pthread_join(threads[i], nullptr);
    }
}

static void run_empty_job(void)
{
    UCS_PROFILE_SCOPE("job");
}

static void run_sleeping_job(void)
{
    UCS_PROFILE_SCOPE("job");
    usleep(20000);
}

static void run_spawning_job(void)
{
    UCS_PROFILE_SCOPE("spawn");
    run_in_pool(ucsprof_path_current(), run_empty_job);
}

static void solve(void (*run)(void))
{
    UCS_PROFILE_SCOPE("solver");
    {
        UCS_PROFILE_SCOPE("step");
        run_in_pool(ucsprof_path_current(), run);
    }
}

static ucsprof_path_t *capture_at_depth(int depth)
{
    UCS_PROFILE_SCOPE("level");
    return depth > 1 ? capture_at_depth(depth - 1) : ucsprof_path_current();
}

/* Under the fast clock, nearly all of these scopes are untimed. */
static void capture_in_hot_scopes(void)
{
    ucsprof_path_t *first = capture_at_depth(2);

    for (int i = 0; i < 200000; i++) {
        if (capture_at_depth(2) != first || ucsprof_path_current() != nullptr) {
            abort();
        }
    }
    run_in_pool(first, run_empty_job);
}

static void capture_many_paths(void)
{
    UCS_PROFILE_SCOPE("solver");
    for (int i = 0; i < 40000; i++) {
        char name[16];

        snprintf(name, sizeof(name), "n%d", i % 200);
        ucsprof_enter(ucsprof_site(UCS_PROFILE_TYPE_SCOPE, name, nullptr, 0, nullptr, nullptr));
        snprintf(name, sizeof(name), "n%d", i / 200);
        ucsprof_enter(ucsprof_site(UCS_PROFILE_TYPE_SCOPE, name, nullptr, 0, nullptr, nullptr));
        ucsprof_path_t *path = ucsprof_path_current();
        ucsprof_leave(nullptr);
        ucsprof_leave(nullptr);
        if (i == 39999) {
            run_in_pool(path, run_empty_job);
        }
    }
}

static void solve_in_child(void)
{
    capture_at_depth(3);
    if (fork() == 0) {
        solve(run_empty_job);
        exit(0);
    }
    wait(nullptr);
}

int main(int, char **argv)
{
    job_count = atoi(argv[2]);
    if (strcmp(argv[1], "empty") == 0) {
        solve(run_empty_job);
        ucsprof_report(STDOUT_FILENO);
    } else if (strcmp(argv[1], "sleep") == 0) {
        solve(run_sleeping_job);
    } else if (strcmp(argv[1], "chain") == 0) {
        solve(run_spawning_job);
    } else if (strcmp(argv[1], "null") == 0) {
        run_in_pool(ucsprof_path_current(), run_empty_job);
    } else if (strcmp(argv[1], "deep") == 0) {
        run_in_pool(capture_at_depth(300), run_empty_job);
    } else if (strcmp(argv[1], "hot") == 0) {
        capture_in_hot_scopes();
    } else if (strcmp(argv[1], "many") == 0) {
        capture_many_paths();
    } else {
        solve_in_child();
    }
    return 0;
}
