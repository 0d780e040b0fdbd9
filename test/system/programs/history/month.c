/* `month SITES THREADS BUSY_SECONDS DAYS` simulates days of busy sites in a few seconds. It links
 * the library statically, and adds most calls to the accumulators in bulk.
 *
 * Each site has 10,000 calls a second on each thread. 99.9% are log-normal with a sigma of 0.5, and
 * the rest with a sigma of 1 around ten times the median. Every second of the last ten minutes is
 * simulated, and earlier time in steps that are finer than the history keeps. All threads record in
 * the last BUSY_SECONDS; before that, the first one records the calls of all. */
#include "runtime/buffers/accumulator.h"
#include "runtime/site/sites.h"
#include "runtime/storage/block_allocator.h"
#include "runtime/thread/thread.h"
#include "simulated_clock.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <ucsprof/api.h>

constexpr double CALLS_PER_SECOND = 10'000;
constexpr unsigned MAX_SITES = 1000;
constexpr unsigned MAX_THREADS = 64;

/* Relative to the bucket of the median. */
constexpr int FIRST_BUCKET = -80;
constexpr unsigned SHAPE_SIZE = 288;

static ucsprof_site_t *sites[MAX_SITES];
static unsigned site_count;
static unsigned thread_count;
static uint64_t busy_seconds;
static uint64_t end_second;
static pthread_barrier_t barrier;

static double get_normal_density(double x, double sigma)
{
    return exp(-x * x / (2 * sigma * sigma)) / (sigma * sqrt(2 * M_PI));
}

/* Rounds at random, so that rare durations occur in some seconds. */
static void compute_shape(double call_count, unsigned *seed, uint64_t *counts)
{
    double step = M_LN2 / UCSPROF_GROUP_BUCKETS;

    for (unsigned i = 0; i < SHAPE_SIZE; i++) {
        double x = (FIRST_BUCKET + (int)i) * step;
        double share =
            step * (0.999 * get_normal_density(x, 0.5) + 0.001 * get_normal_density(x - M_LN10, 1));

        counts[i] = (uint64_t)(call_count * share + rand_r(seed) / (RAND_MAX + 1.0));
    }
}

/* One real call opens the interval. */
static void record_site(unsigned index, const uint64_t *counts)
{
    unsigned median_bucket = ucsprof_get_bucket(200) + index % 40;
    ucsprof_thread_context_t *context;
    ucsprof_accumulator_t *accumulator;

    ucsprof_enter(sites[index]);
    simulated_time += ucsprof_get_bucket_midpoint(median_bucket);
    ucsprof_leave(sites[index]);
    context = ucsprof_find_context();
    accumulator = ucsprof_items_find(&context->items,
                                     ucsprof_make_site_key(UCSPROF_STATE_ID(sites[index]->state)));
    for (unsigned i = MAX(0, -FIRST_BUCKET - (int)median_bucket); i < SHAPE_SIZE; i++) {
        uint64_t ns = ucsprof_get_bucket_midpoint(median_bucket + i + (unsigned)FIRST_BUCKET);

        if (counts[i] != 0) {
            ucsprof_histogram_add(&context->items, accumulator, ns, counts[i]);
            accumulator->count += counts[i];
            accumulator->total += counts[i] * ns;
            accumulator->self += counts[i] * ns;
            ucsprof_accumulator_update_max(accumulator, ns);
        }
    }
}

static uint64_t get_step(uint64_t second)
{
    uint64_t age = end_second - second;

    return age <= 700 ? 1 : age / 100;
}

static void *run_thread(void *argument)
{
    unsigned seed = (unsigned)(uintptr_t)argument;
    bool is_first = seed == 0;
    uint64_t counts[SHAPE_SIZE];

    for (uint64_t second = 0; second < end_second; second += get_step(second)) {
        bool is_busy = end_second - second <= busy_seconds;

        set_second(second);
        if (is_busy) {
            pthread_barrier_wait(&barrier);
        } else if (!is_first) {
            continue;
        }
        compute_shape(CALLS_PER_SECOND * (double)get_step(second) * (is_busy ? 1 : thread_count),
                      &seed, counts);
        for (unsigned i = 0; i < site_count; i++) {
            record_site(i, counts);
        }
    }
    return nullptr;
}

int main(int, char **argv)
{
    pthread_t threads[MAX_THREADS];
    char name[16];

    site_count = MIN((unsigned)strtoul(argv[1], nullptr, 0), MAX_SITES);
    thread_count = MIN((unsigned)strtoul(argv[2], nullptr, 0), MAX_THREADS);
    busy_seconds = strtoull(argv[3], nullptr, 0);
    end_second = (uint64_t)llround(strtod(argv[4], nullptr) * 86'400);
    for (unsigned i = 0; i < site_count; i++) {
        snprintf(name, sizeof(name), "site%u", i);
        sites[i] = ucsprof_site(UCS_PROFILE_TYPE_SCOPE, name, "", 0, "", "");
    }
    pthread_barrier_init(&barrier, nullptr, thread_count);
    for (uintptr_t i = 0; i < thread_count; i++) {
        pthread_create(&threads[i], nullptr, run_thread, (void *)i);
    }
    for (unsigned i = 0; i < thread_count; i++) {
        pthread_join(threads[i], nullptr);
    }
    set_second(end_second);
    /* The live file is gone after the exit. */
    printf("live_bytes %zu\n", (size_t)ucsprof_allocator.live_file.reserved_end);
    return 0;
}
