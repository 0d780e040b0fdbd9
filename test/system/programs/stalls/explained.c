/* Stalls with known stacks, holders and queues, for the tests of how the tools explain them. */
#include "dispatch.h"

#include <ucsprof/profile.h>

#include <alloca.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

/* A build with another name has another build id, and the same code. */
#ifndef INNER_FUNCTION
#define INNER_FUNCTION inner_function
#endif

#ifdef __clang__
#define OWN_FRAME [[gnu::noinline, clang::disable_tail_calls]]
#else
#define OWN_FRAME [[gnu::noipa, gnu::optimize("no-optimize-sibling-calls")]]
#endif

constexpr long STALL_NS = 120'000'000;
constexpr int BACKLOG_SIZE = 200;

static pthread_mutex_t index_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t journal_mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_ready;
static pthread_barrier_t barrier;
static int requests[BACKLOG_SIZE + 1];

static long read_cpu_time(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

[[gnu::always_inline]] static inline void inlined_loop(void)
{
    for (int i = 0; i < 1'000'000; i++) {
        __asm__ volatile("");
    }
}

OWN_FRAME static void compute(long duration)
{
    for (long end = read_cpu_time() + duration; read_cpu_time() < end;) {
        inlined_loop();
    }
}

OWN_FRAME static void block(long duration)
{
    struct timespec time = {.tv_sec = 0, .tv_nsec = duration};

    // NOLINTNEXTLINE(bugprone-signal-handler): a plain system call.
    nanosleep(&time, nullptr); /* the line of block() */
}

static void handle_signal(int)
{
    block(STALL_NS);
}

OWN_FRAME static void INNER_FUNCTION(const char *action)
{
    if (strcmp(action, "compute") == 0) {
        compute(STALL_NS);
    } else if (strcmp(action, "signal") == 0) {
        signal(SIGUSR1, handle_signal);
        raise(SIGUSR1);
    } else {
        block(STALL_NS);
    }
}

/* Its frame has a size that only the frame pointer gives, and holds `text`. */
OWN_FRAME static void dynamic_function(const char *action, const char *text)
{
    char *copy = (char *)alloca(strlen(text) + 600);

    strcpy(copy, text); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
    __asm__ volatile("" : : "r"(copy) : "memory");
    INNER_FUNCTION(action);
    __asm__ volatile("" : : "r"(copy) : "memory");
}

OWN_FRAME static void outer_function(const char *action)
{
    dynamic_function(action, getenv("STACK_TEXT") ?: "");
}

/* A call through a pointer has no target that an unwinder can check. */
static void (*volatile call_outer)(const char *action) = outer_function;

/* stack block|compute|signal */
CASE(stack)
{
    UCS_PROFILE_SCOPE("work");

    call_outer(arguments[0]);
}

static pthread_t start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;

    pthread_create(&thread, nullptr, function, argument);
    return thread;
}

static void *hold_index(void *)
{
    UCS_PROFILE_THREAD_NAME("indexer");
    UCS_PROFILE_SCOPE("maintain");

    pthread_mutex_lock(&index_mutex);
    {
        UCS_PROFILE_SCOPE("rebuild_index");

        sem_post(&is_ready);
        block(STALL_NS);
    }
    pthread_mutex_unlock(&index_mutex);
    return nullptr;
}

/* One thread serves the request, and waits for a mutex between two of its stages. */
CASE(lock)
{
    UCS_PROFILE_THREAD_NAME("reader");
    UCS_PROFILE_SAMPLE("started");
    pthread_t holder = start_thread(hold_index, nullptr);

    sem_wait(&is_ready);
    UCS_PROFILE_REQUEST_NEW(requests, "query", 0);
    {
        UCS_PROFILE_SCOPE("lookup");

        pthread_mutex_lock(&index_mutex);
        pthread_mutex_unlock(&index_mutex);
    }
    UCS_PROFILE_REQUEST_EVENT(requests, "found", 0);
    UCS_PROFILE_REQUEST_FREE(requests);
    pthread_join(holder, nullptr);
}

static void *compact_then_serve(void *)
{
    UCS_PROFILE_THREAD_NAME("worker");
    {
        UCS_PROFILE_SCOPE("compact");

        sem_post(&is_ready);
        block(STALL_NS);
    }
    pthread_barrier_wait(&barrier);
    UCS_PROFILE_REQUEST_EVENT(requests, "taken", 0);
    UCS_PROFILE_REQUEST_FREE(requests);
    return nullptr;
}

static void *stall_unrelated(void *)
{
    UCS_PROFILE_SCOPE("unrelated");

    block(2 * STALL_NS);
    return nullptr;
}

/* The request waits for a worker that is stalled, while a third thread has a longer stall. */
CASE(queue)
{
    pthread_t bystander = start_thread(stall_unrelated, nullptr);
    pthread_t worker = start_thread(compact_then_serve, nullptr);

    sem_wait(&is_ready);
    UCS_PROFILE_REQUEST_NEW(requests, "job", 0);
    pthread_barrier_wait(&barrier);
    pthread_join(worker, nullptr);
    pthread_join(bystander, nullptr);
}

static void *serve_backlog(void *)
{
    UCS_PROFILE_THREAD_NAME("worker");
    pthread_barrier_wait(&barrier);
    for (int i = 0; i <= BACKLOG_SIZE; i++) {
        UCS_PROFILE_SCOPE("serve");

        UCS_PROFILE_REQUEST_FREE(&requests[i]);
        block(300'000);
    }
    return nullptr;
}

/* The last request waits behind many others, none of which is slow to serve. */
CASE(backlog)
{
    pthread_t worker = start_thread(serve_backlog, nullptr);

    for (int i = 0; i < BACKLOG_SIZE; i++) {
        UCS_PROFILE_REQUEST_NEW(&requests[i], "early", 0);
    }
    UCS_PROFILE_REQUEST_NEW(&requests[BACKLOG_SIZE], "late", 0);
    pthread_barrier_wait(&barrier);
    pthread_join(worker, nullptr);
}

static void *lock_index_first(void *)
{
    UCS_PROFILE_THREAD_NAME("forward");
    UCS_PROFILE_SCOPE("commit");

    pthread_mutex_lock(&index_mutex);
    pthread_barrier_wait(&barrier);
    sem_post(&is_ready);
    pthread_mutex_lock(&journal_mutex);
    return nullptr;
}

static void *lock_journal_first(void *)
{
    UCS_PROFILE_THREAD_NAME("backward");
    UCS_PROFILE_SCOPE("replay");

    pthread_mutex_lock(&journal_mutex);
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(&index_mutex);
    return nullptr;
}

static void *wait_behind_deadlock(void *)
{
    UCS_PROFILE_THREAD_NAME("bystander");
    UCS_PROFILE_SCOPE("lookup");

    sem_wait(&is_ready);
    pthread_mutex_lock(&index_mutex);
    return nullptr;
}

/* Two threads deadlock, a third waits for one of them, and this one reads a pipe in no scope. */
CASE(deadlock)
{
    int ends[2];
    char byte;

    UCS_PROFILE_THREAD_NAME("main");
    UCS_PROFILE_SAMPLE("started");
    start_thread(lock_index_first, nullptr);
    start_thread(lock_journal_first, nullptr);
    start_thread(wait_behind_deadlock, nullptr);
    if (pipe(ends) != 0 || read(ends[0], &byte, 1) < 0) {
        abort();
    }
}

int main(int argc, char **argv)
{
    sem_init(&is_ready, 0, 0);
    pthread_barrier_init(&barrier, nullptr, 2);
    return run_case(argc, argv);
}
