/* Usage: lifecycle STEP COUNT [LOAD]
 * What a profiler costs outside its steady state. Each step records at least one scope. `latency`
 * takes the name of a load that is linked in, in place of that scope, and warms it up first. */
#include "load.h"

#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Enough of any load to wrap the default ring. */
#define RING_OPERATIONS 1'100'000

static double *samples;

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void record(long count)
{
    EACH_OPERATION (i) {
        SCOPE("step", (void)0);
    }
}

static void (*measured_load)(long count) = record;

static void print_samples(long count, double ns_per_unit)
{
    double sum = 0;

    qsort(samples, count, sizeof(*samples), compare_doubles);
    EACH_OPERATION (i) {
        sum += samples[i];
    }
    printf("mean_ns %f\n", sum / (double)count * ns_per_unit);
    printf("p99_ns %f\n", samples[(count - 1) * 99 / 100] * ns_per_unit);
    printf("p9999_ns %f\n", samples[(count - 1) * 9999 / 10000] * ns_per_unit);
}

static void *time_first_record(void *sample)
{
    double start = now_ns(CLOCK_MONOTONIC);

    record(1);
    *(double *)sample = now_ns(CLOCK_MONOTONIC) - start;
    return nullptr;
}

static pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;

    if (pthread_create(&thread, nullptr, body, argument) != 0) {
        errx(1, "cannot start a thread");
    }
    return thread;
}

static void start_threads(long count)
{
    double start = now_ns(CLOCK_MONOTONIC);

    EACH_OPERATION (i) {
        pthread_join(start_thread(time_first_record, &samples[i]), nullptr);
    }
    printf("ns %f\n", (now_ns(CLOCK_MONOTONIC) - start) / (double)count);
    print_samples(count, 1);
}

static void fork_each(long count, bool records)
{
    double start = now_ns(CLOCK_MONOTONIC);

    EACH_OPERATION (i) {
        pid_t child = fork();

        if (child == 0 && records) {
            record(1);
            exit(0);
        }
        if (child == 0) {
            _exit(0);
        }
        if (child < 0 || waitpid(child, nullptr, 0) < 0) {
            err(1, "fork");
        }
    }
    printf("ns %f\n", (now_ns(CLOCK_MONOTONIC) - start) / (double)count);
}

/* The children record nothing, like those that go on to exec. */
static void fork_children(long count)
{
    fork_each(count, false);
}

static void fork_workers(long count)
{
    fork_each(count, true);
}

static void idle(long milliseconds)
{
    double wall = now_ns(CLOCK_MONOTONIC), cpu = now_ns(CLOCK_PROCESS_CPUTIME_ID);

    usleep(milliseconds * 1000);
    cpu = now_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu;
    printf("percent %f\n", 100 * cpu / (now_ns(CLOCK_MONOTONIC) - wall));
}

/* Times every scope of a thread's life, so the first touch of each page of the log is among them.
 */
static void measure_latencies(long count)
{
    double start = now_ns(CLOCK_MONOTONIC);
    uint64_t first = read_ticks(), last = first;

    EACH_OPERATION (i) {
        measured_load(1);
        uint64_t now = read_ticks();
        samples[i] = (double)(now - last);
        last = now;
    }
    print_samples(count, (now_ns(CLOCK_MONOTONIC) - start) / (double)(last - first));
}

/* Prints the time at which main ends, which the caller subtracts from the process's end time. */
static void fill_and_exit(long count)
{
    record(count);
    printf("main_end_s %.9f\n", now_ns(CLOCK_MONOTONIC) / 1e9);
}

static void *record_and_block(void *barrier)
{
    record(100);
    pthread_barrier_wait(barrier);
    pause();
    return nullptr;
}

static void exit_with_threads(long count)
{
    static pthread_barrier_t barrier;

    pthread_barrier_init(&barrier, nullptr, count + 1);
    EACH_OPERATION (i) {
        start_thread(record_and_block, &barrier);
    }
    pthread_barrier_wait(&barrier);
    fill_and_exit(1);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long count);
    } steps[] = {{"start", record},
                 {"threads", start_threads},
                 {"fork", fork_children},
                 {"idle", idle},
                 {"latency", measure_latencies},
                 {"exit", fill_and_exit},
                 {"workers", fork_workers},
                 {"exit_with_threads", exit_with_threads}};
    long count = argc >= 3 ? atol(argv[2]) : 0;

    if (count < 1 || (samples = malloc(count * sizeof(*samples))) == nullptr) {
        errx(2, "usage: lifecycle STEP COUNT [LOAD]");
    }
    if (argc > 3) {
        if ((measured_load = (void (*)(long))dlsym(RTLD_DEFAULT, argv[3])) == nullptr) {
            errx(2, "%s", dlerror());
        }
        measured_load(RING_OPERATIONS);
    }
    /* Not zeros, which the compiler would leave to untouched pages. */
    memset(samples, 1, count * sizeof(*samples));
    record(1);
    for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++) {
        if (strcmp(argv[1], steps[i].name) == 0) {
            steps[i].run(count);
            return 0;
        }
    }
    errx(2, "unknown step %s", argv[1]);
}
