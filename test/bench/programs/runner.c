/* Usage: runner LOAD WARM_UP COUNT THREADS [PLUGIN]
 * Runs a load on each thread, first to warm up and then timed, and prints per operation the
 * threads' mean wall time and the CPU time of the whole process, with any helper threads.
 * With a LOAD of the form WRAPPER/NAME, the function wrap_WRAPPER calls the load. */
#include "measure.h"

#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_THREADS 1024

typedef void load_t(long count);
typedef void wrapper_t(load_t *load, long count);

static void call_directly(load_t *load, long count)
{
    load(count);
}

static load_t *load;
static wrapper_t *wrapper = call_directly;
static long warm_up, count, threads;
static pthread_barrier_t barrier;
static double wall_ns[MAX_THREADS], cpu_ns;

/* Without pinning, the scheduler may keep two short-lived threads on one core. */
static void pin_to_core(long index)
{
    cpu_set_t allowed, one;

    sched_getaffinity(0, sizeof(allowed), &allowed);
    index %= CPU_COUNT(&allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &allowed) && index-- == 0) {
            CPU_ZERO(&one);
            CPU_SET(cpu, &one);
            sched_setaffinity(0, sizeof(one), &one);
        }
    }
}

static void *run_thread(void *argument)
{
    long index = (long)argument;

    wrapper(load, warm_up);
    if (threads > 1) {
        pin_to_core(index);
    }
    pthread_barrier_wait(&barrier);
    if (index == 0) {
        cpu_ns -= now_ns(CLOCK_PROCESS_CPUTIME_ID);
    }
    pthread_barrier_wait(&barrier);

    double start = now_ns(CLOCK_MONOTONIC);
    wrapper(load, count);
    wall_ns[index] = now_ns(CLOCK_MONOTONIC) - start;

    pthread_barrier_wait(&barrier);
    if (index == 0) {
        cpu_ns += now_ns(CLOCK_PROCESS_CPUTIME_ID);
    }
    pthread_barrier_wait(&barrier);
    return nullptr;
}

static void *find_function(const char *prefix, const char *name, const char *plugin)
{
    char symbol[64];
    void *module = dlopen(plugin, RTLD_NOW);
    void *function;

    snprintf(symbol, sizeof(symbol), "%s_%.*s", prefix, (int)strcspn(name, "/"), name);
    if (module == nullptr || (function = dlsym(module, symbol)) == nullptr) {
        errx(2, "%s", dlerror());
    }
    return function;
}

static void find_load(const char *name, const char *plugin)
{
    const char *slash = strchr(name, '/');

    load = (load_t *)find_function("load", slash ? slash + 1 : name, plugin);
    if (slash != nullptr) {
        wrapper = (wrapper_t *)find_function("wrap", name, plugin);
    }
}

int main(int argc, char **argv)
{
    pthread_t ids[MAX_THREADS];
    double total_ns = 0;

    if (argc < 5 || (threads = atol(argv[4])) < 1 || threads > MAX_THREADS) {
        errx(2, "usage: runner LOAD WARM_UP COUNT THREADS [PLUGIN]");
    }
    find_load(argv[1], argv[5]);
    warm_up = atol(argv[2]);
    count = atol(argv[3]);

    pthread_barrier_init(&barrier, nullptr, threads);
    for (long i = 0; i < threads; i++) {
        if (pthread_create(&ids[i], nullptr, run_thread, (void *)i) != 0) {
            errx(1, "cannot start a thread");
        }
    }
    for (long i = 0; i < threads; i++) {
        pthread_join(ids[i], nullptr);
        total_ns += wall_ns[i];
    }
    double operations = (double)count * (double)threads;
    printf("ns %f\ncpu_ns %f\n", total_ns / operations, cpu_ns / operations);
    return 0;
}
