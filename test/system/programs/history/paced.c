/* `paced SECONDS` starts at a whole second of real time. It makes a burst of calls in the middle of
 * that second and of each later one, and prints the second and the number of calls. The first burst
 * makes the sites hot, and the later ones get smaller. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <ucsprof/profile.h>

static struct timespec read_real_time(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return now;
}

int main(int, char **argv)
{
    long call_count = 200'000;

    for (long i = strtol(argv[1], nullptr, 0); i > 0; i--, call_count = call_count / 300 + 1) {
        struct timespec start = {read_real_time().tv_sec + 1, 50'000'000};

        clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &start, nullptr);
        start = read_real_time();
        for (long call = 0; call < call_count; call++) {
            UCS_PROFILE_CODE ("outer") {
                UCS_PROFILE_CODE ("inner") {
                    UCS_PROFILE_COUNTER("counter", call);
                }
            }
        }
        printf("%ld %ld %ld\n", (long)start.tv_sec, (long)read_real_time().tv_sec, call_count);
    }
    return 0;
}
