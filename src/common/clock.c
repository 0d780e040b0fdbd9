/* Pairs the cycle counter with the system's clocks. */
#include "common/clock.h"

ucsprof_sync_point_t ucsprof_read_sync_point(bool cycles)
{
    ucsprof_sync_point_t best = {};
    uint64_t min_elapsed = UINT64_MAX;

    /* Keeps the fastest attempt: an interrupt can delay any of them, and cold caches the first. */
    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t before = cycles ? ucsprof_read_cycles() : ucsprof_read_clock_ns(CLOCK_MONOTONIC);
        uint64_t monotonic = ucsprof_read_clock_ns(CLOCK_MONOTONIC);
        uint64_t middle = cycles ? ucsprof_read_cycles() : monotonic;
        uint64_t realtime = ucsprof_read_clock_ns(CLOCK_REALTIME);
        uint64_t after = cycles ? ucsprof_read_cycles() : ucsprof_read_clock_ns(CLOCK_MONOTONIC);

        if (after - before <= min_elapsed) {
            min_elapsed = after - before;
            best = (ucsprof_sync_point_t){cycles ? before + (middle - before) / 2 : monotonic,
                                          monotonic, realtime};
        }
    }
    return best;
}

double ucsprof_get_ns_per_tick(const ucsprof_sync_point_t *first, const ucsprof_sync_point_t *last)
{
    if (last->ticks <= first->ticks || last->monotonic <= first->monotonic) {
        return 1;
    }
    return (double)(last->monotonic - first->monotonic) / (double)(last->ticks - first->ticks);
}
