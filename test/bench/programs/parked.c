/* `parked THREADS PERIOD_MS`: threads that wait in a scope, for PERIOD_MS at a time or, if that is
 * 0, for ever. Prints the process's use of a core in percent, once it has settled. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <ucsprof/profile.h>
#include <unistd.h>

constexpr unsigned SETTLING_SECONDS = 4;
constexpr unsigned MEASURED_SECONDS = 3;

static unsigned period_ms;

static void *wait_in_scope(void *)
{
    for (;;) {
        UCS_PROFILE_SCOPE("wait_for_work");
        if (period_ms == 0) {
            pause();
        }
        usleep(period_ms * 1000);
    }
    return nullptr;
}

static double read_cpu_seconds(void)
{
    struct timespec time;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    pthread_attr_t attributes;
    pthread_t thread;
    double start;

    if (argc != 3) {
        return 2;
    }
    period_ms = (unsigned)strtoul(argv[2], nullptr, 10);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    for (unsigned long remaining = strtoul(argv[1], nullptr, 10); remaining > 0; remaining--) {
        if (pthread_create(&thread, &attributes, wait_in_scope, nullptr) != 0) {
            return 1;
        }
    }
    sleep(SETTLING_SECONDS);
    start = read_cpu_seconds();
    sleep(MEASURED_SECONDS);
    printf("core_percent %f\n", (read_cpu_seconds() - start) / MEASURED_SECONDS * 100);
    return 0;
}
