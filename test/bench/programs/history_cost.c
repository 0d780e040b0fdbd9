/* `history_cost SECONDS` times each call of 200 scopes, which it runs in turn. The history does its
 * work just after each whole second of real time. So the program prints the mean and the p99.99 of
 * all calls, and of those outside the first 20 ms of a second. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <ucsprof/profile.h>

constexpr uint64_t SECOND = 1'000'000'000;
constexpr uint64_t WINDOW = SECOND / 50;
constexpr unsigned BIN_COUNT = 100'000; /* of 1 ns; a longer call counts as the last bin */

typedef struct {
    uint64_t count;
    uint64_t total;
    uint64_t bins[BIN_COUNT];
} durations_t;

#define SCOPE(id)                      \
    static void run_##id(void)         \
    {                                  \
        UCS_PROFILE_SCOPE("site" #id); \
    }
#define ADDRESS(id) run_##id,

#define TEN(each, id)                                                                   \
    each(id##0) each(id##1) each(id##2) each(id##3) each(id##4) each(id##5) each(id##6) \
        each(id##7) each(id##8) each(id##9)
#define FIFTY(each, id) \
    TEN(each, id##0) TEN(each, id##1) TEN(each, id##2) TEN(each, id##3) TEN(each, id##4)
#define ALL(each) FIFTY(each, 1) FIFTY(each, 2) FIFTY(each, 3) FIFTY(each, 4)

ALL(SCOPE)

static void (*const scopes[])(void) = {ALL(ADDRESS)};

static uint64_t read_real_time(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

/* Adds each call to durations[1] if it ends in a window, or else to durations[0]. */
static void run_scopes(uint64_t length, durations_t *durations)
{
    uint64_t previous = read_real_time();

    for (uint64_t end = previous + length, i = 0; previous < end; i++) {
        uint64_t now = (scopes[i % (sizeof(scopes) / sizeof(*scopes))](), read_real_time());
        durations_t *target = &durations[now % SECOND < WINDOW];
        uint64_t ns = MIN(now - previous, BIN_COUNT - 1);

        target->count++;
        target->total += ns;
        target->bins[ns]++;
        previous = now;
    }
}

static void print_durations(const char *prefix, const durations_t *durations)
{
    uint64_t longer_count = 0;
    unsigned bin = BIN_COUNT;

    while (bin > 0 && longer_count <= durations->count / 10'000) {
        longer_count += durations->bins[--bin];
    }
    printf("%smean_ns %f\n%sp9999_ns %u\n", prefix,
           (double)durations->total / (double)durations->count, prefix, bin);
}

int main(int, char **argv)
{
    static durations_t warm_up[2];
    static durations_t durations[2];

    run_scopes(SECOND / 4, warm_up);
    run_scopes(strtoull(argv[1], nullptr, 0) * SECOND, durations);
    print_durations("between_", &durations[0]);
    durations[0].count += durations[1].count;
    durations[0].total += durations[1].total;
    for (unsigned i = 0; i < BIN_COUNT; i++) {
        durations[0].bins[i] += durations[1].bins[i];
    }
    print_durations("", &durations[0]);
    return 0;
}
