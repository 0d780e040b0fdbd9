/* Usage: first_hits threads|signals|forks
 * Calls each of 2,048 functions for the first time, at the worst moments. */
#include "adapters/common.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

// clang-format off
#define EIGHT(f, n)   f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define EIGHT2(f, n)  EIGHT(f, n##0) EIGHT(f, n##1) EIGHT(f, n##2) EIGHT(f, n##3) \
                      EIGHT(f, n##4) EIGHT(f, n##5) EIGHT(f, n##6) EIGHT(f, n##7)
#define EIGHT3(f, n)  EIGHT2(f, n##0) EIGHT2(f, n##1) EIGHT2(f, n##2) EIGHT2(f, n##3) \
                      EIGHT2(f, n##4) EIGHT2(f, n##5) EIGHT2(f, n##6) EIGHT2(f, n##7)
#define ALL(f)        EIGHT3(f, f0) EIGHT3(f, f1) EIGHT3(f, f2) EIGHT3(f, f3)
#define DEFINE(name)  static void name(void) { KEEP(0); }
#define ADDRESS(name) name,

ALL(DEFINE)
static void (*const functions[])(void) = {ALL(ADDRESS)};
// clang-format on

#define COUNT (int)(sizeof(functions) / sizeof(*functions))

static int called;

NO_INSTRUMENT static void *call_all(void *unused)
{
    for (int i = 0; i < COUNT; i++) {
        functions[i]();
    }
    return unused;
}

UNINSTRUMENTED_CASE(threads)
{
    pthread_t each[4];
    for (int i = 0; i < 4; i++) {
        CHECK(pthread_create(&each[i], nullptr, call_all, nullptr) == 0);
    }
    for (int i = 0; i < 4; i++) {
        pthread_join(each[i], nullptr);
    }
}

NO_INSTRUMENT static void call_next(int)
{
    int next = __atomic_load_n(&called, __ATOMIC_RELAXED);
    if (next < COUNT) {
        functions[next]();
        __atomic_store_n(&called, next + 1, __ATOMIC_RELAXED);
    }
}

/* Stays inside malloc, with blocks too big for its lock-free caches. The signal stack is as small
 * as programs make it, with a guard below. */
NO_INSTRUMENT static void *allocate(void *unused)
{
    size_t size = sysconf(_SC_MINSIGSTKSZ) + 16384;
    char *memory =
        (char *)mmap(nullptr, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + 16384;
    CHECK(mprotect(memory, size, PROT_READ | PROT_WRITE) == 0);
    stack_t old;
    CHECK(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = size}, &old) == 0);
    __atomic_store_n(&called, 0, __ATOMIC_RELAXED);
    while (__atomic_load_n(&called, __ATOMIC_RELAXED) < COUNT) {
        void *block = malloc(5000);
        KEEP(block);
        free(block);
    }
    sigaltstack(&old, nullptr);
    return unused;
}

UNINSTRUMENTED_CASE(signals)
{
    pthread_t thread;
    struct sigaction action = {.sa_handler = call_next, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, nullptr);
    called = COUNT + 1;
    CHECK(pthread_create(&thread, nullptr, allocate, nullptr) == 0);
    while (__atomic_load_n(&called, __ATOMIC_RELAXED) != COUNT) {
        pthread_kill(thread, SIGUSR1);
        usleep(20);
    }
    pthread_join(thread, nullptr);
}

FUNCTION static void in_child(void)
{
    KEEP(0);
}

NO_INSTRUMENT static void *call_all_once(void *unused)
{
    call_all(nullptr);
    __atomic_store_n(&called, COUNT, __ATOMIC_RELAXED);
    return unused;
}

/* The other thread does little but have functions named, so most forks catch it at that. */
UNINSTRUMENTED_CASE(forks)
{
    pthread_t thread;
    int children = 0;
    int status;
    CHECK(pthread_create(&thread, nullptr, call_all_once, nullptr) == 0);
    do {
        pid_t child = fork();
        CHECK(child >= 0);
        if (child == 0) {
            alarm(30);
            in_child();
            functions[0]();
            _exit(0);
        }
    } while (++children < 30 && __atomic_load_n(&called, __ATOMIC_RELAXED) == 0);
    pthread_join(thread, nullptr);
    while (wait(&status) > 0) {
        CHECK(status == 0);
    }
    printf("%d\n", children);
}

NO_INSTRUMENT int main(int argc, char **argv)
{
    return run_case(argc, argv);
}
