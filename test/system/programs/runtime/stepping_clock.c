/* Preloaded: every 97th clock_gettime() result is 1 s early, as on a CPU with an unsynchronized
 * clock. */
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static unsigned readings;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);

    if (__atomic_add_fetch(&readings, 1, __ATOMIC_RELAXED) % 97 == 0) {
        time->tv_sec--;
    }
    return result;
}

[[gnu::destructor]] static void report(void)
{
    printf("steps %u\n", readings / 97);
}
