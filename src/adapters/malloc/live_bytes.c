/* Adds the threads' changes to the process's live bytes, and records the counter. */
#include "adapters/malloc/live_bytes.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

/* The number of calls between two points starts at 1, and grows by 1 every POINTS_PER_STEP points.
 */
constexpr int MAX_PERIOD = 256;
constexpr int POINTS_PER_STEP = 64;

constexpr int MIN_THRESHOLD = 32 << 10;
constexpr int MAX_THRESHOLD = 1 << 20;

ADAPTER_THREAD_LOCAL live_bytes_t live_bytes;

static int64_t total;
static int64_t peak;
static pthread_key_t exit_key;
static bool has_exit_key;

static void record_point(int64_t bytes)
{
    static ucsprof_site_t site = {.kind = UCS_PROFILE_TYPE_COUNTER,
                                  .name = "malloc live bytes",
                                  .file = "",
                                  .function = "",
                                  .domain = "malloc"};
    /* One thread may publish a free before another publishes the allocation. */
    ucsprof_int(&site, MAX(bytes, 0));
}

/* A buffer that is allocated and freed repeatedly would otherwise publish on every call. */
static int64_t get_next_threshold(void)
{
    int64_t change = llabs(live_bytes.pending);
    bool reverses_previous = change >= MIN_THRESHOLD &&
                             llabs(live_bytes.pending + live_bytes.last_change) < MIN_THRESHOLD;
    return reverses_previous ? MIN(change + MIN_THRESHOLD, MAX_THRESHOLD) : MIN_THRESHOLD;
}

void live_bytes_publish(void)
{
    int64_t total_bytes = __atomic_add_fetch(&total, live_bytes.pending, __ATOMIC_RELAXED);
    int64_t peak_bytes = __atomic_load_n(&peak, __ATOMIC_RELAXED);
    if (total_bytes > peak_bytes) {
        /* A race can only lower the peak, which costs one extra point. */
        __atomic_store_n(&peak, total_bytes, __ATOMIC_RELAXED);
    }
    if (live_bytes.point_count == 0 && has_exit_key) {
        pthread_setspecific(exit_key, &live_bytes);
    }
    live_bytes.threshold = get_next_threshold();
    live_bytes.last_change = live_bytes.pending;
    live_bytes.pending = 0;
    live_bytes.headroom = MAX(peak_bytes - total_bytes, 0);
    live_bytes.point_count += live_bytes.point_count < MAX_PERIOD * POINTS_PER_STEP;
    live_bytes.countdown =
        live_bytes.is_exiting ? 0 : (int32_t)(live_bytes.point_count / POINTS_PER_STEP);
    if (adapter_is_enabled()) {
        record_point(total_bytes);
    }
}

/* Later calls, from other thread-exit destructors, are each published at once. */
static void flush_thread(void *)
{
    live_bytes.is_exiting = true;
    live_bytes.countdown = 0;
    if (live_bytes.pending != 0) {
        live_bytes_publish();
    }
}

[[gnu::constructor]] static void create_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, flush_thread) == 0;
}

[[gnu::destructor]] static void flush_process(void)
{
    flush_thread(nullptr);
}
