/* Measures what the profiler itself costs. */
#include "runtime/record/cost.h"

#include <sys/param.h>
#include <ucsprof/untimed.h>

constexpr int ROUND_COUNT = 4;
constexpr int ITERATION_COUNT = 64;

/* The benchmark's ratios of a request record to a clock read: with `log` alone, and with `accum`.
 */
constexpr double READS_PER_REQUEST_RECORD[] = {1.15, 1.7};

/* The benchmark's ratio of an untimed scope to its push and pop, which leave out the two calls and
 * the search for the thread's table. */
constexpr double UNTIMED_SCOPE_FACTOR = 2.2;

static void read_clock(void)
{
    for (int i = 1; i < ITERATION_COUNT; i++) {
        __asm__ __volatile__("" ::"r"(ucsprof_read_ticks()));
    }
}

static void record_untimed_scopes(void)
{
    static union {
        ucsprof_countdown_table_t table;
        uint64_t words[sizeof(ucsprof_countdown_table_t) / sizeof(uint64_t) + 1];
    } trial;

    STORE(trial.table.top, UCSPROF_SHADOW_DEPTH_);
    STORE(trial.words[sizeof(trial.table) / sizeof(uint64_t)], ITERATION_COUNT);
    for (int i = 0; i < ITERATION_COUNT; i++) {
        ucsprof_push_untimed_(&trial.table, 0, 0);
        ucsprof_pop_untimed_(&trial.table, 0);
    }
}

/* Returns the shortest time of `run`, which includes one clock read. */
static double measure_ticks(void (*run)(void))
{
    uint64_t min_ticks = UINT64_MAX;

    for (int round = 0; round < ROUND_COUNT; round++) {
        uint64_t begin = ucsprof_read_ticks();
        uint64_t ticks;

        run();
        ticks = ucsprof_read_ticks() - begin;
        min_ticks = MIN(min_ticks, ticks);
    }
    return (double)min_ticks;
}

/* The rest of an exact scope's work overlaps with its two clock reads. */
void ucsprof_cost_measure(void)
{
    bool has_accumulators = ucsprof_config.mode & UCSPROF_MODE_ACCUM;

    ucsprof_cost.read = measure_ticks(read_clock) / ITERATION_COUNT;
    ucsprof_cost.read_ticks = (uint64_t)ucsprof_cost.read;
    ucsprof_cost.scope = 2 * ucsprof_cost.read;
    ucsprof_cost.request = READS_PER_REQUEST_RECORD[has_accumulators] * ucsprof_cost.read;
    if (ucsprof_hot.clock == UCSPROF_CLOCK_SAMPLED) {
        ucsprof_cost.scope = UNTIMED_SCOPE_FACTOR *
                             MAX(measure_ticks(record_untimed_scopes) - ucsprof_cost.read, 1) /
                             ITERATION_COUNT;
        ucsprof_cost.request = ucsprof_cost.scope / 2;
    }
}
