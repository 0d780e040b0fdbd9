/* Aligns the processes of one boot by the host's monotonic clock, and boots by the real time. */
#include "reader/index/clock_alignment.h"

/* The boot id is interned. */
void *get_clock_domain(const indexed_process_t *process)
{
    const char *boot_id = section_get_string(process->latest, UCSPROF_PROCESS_BOOT);

    return boot_id[0] != '\0' ? (void *)boot_id : (void *)process;
}

/* The first sync point on the host's monotonic clock, without the time namespace's offset. */
static uint64_t get_monotonic_start(const indexed_process_t *process)
{
    return process->timebase.first.monotonic -
           section_get_number(process->latest, UCSPROF_PROCESS_MONOTONIC_OFFSET);
}

/* The real time of the first sync point. CLOCK_REALTIME may step, so only the earliest process of a
 * clock domain is read by it; the others are placed relative to that process. */
static uint64_t get_real_start(GHashTable *earliest_by_domain, const indexed_process_t *process)
{
    const indexed_process_t *earliest =
        g_hash_table_lookup(earliest_by_domain, get_clock_domain(process));

    return earliest->timebase.first.realtime +
           (get_monotonic_start(process) - get_monotonic_start(earliest));
}

/* Whether the ticks are those of the cycle counter, which the processes of one boot share. */
static bool uses_cycle_counter(const indexed_process_t *process)
{
    return process->model.clock != UCSPROF_CLOCK_MONOTONIC &&
           process->timebase.first.ticks != process->timebase.first.monotonic;
}

/* Between sync points, interpolated times drift from the monotonic clock. If the processes of one
 * counter use the same segments, their records keep their true order. */
static void share_cycle_counter_segments(const GPtrArray *processes)
{
    g_autoptr(GHashTable) timebases_by_domain =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_ptr_array_unref);
    GHashTableIter iterator;
    void *timebases;

    for (guint i = 0; i < processes->len; i++) {
        indexed_process_t *process = processes->pdata[i];

        if (uses_cycle_counter(process)) {
            timebases = g_hash_table_lookup(timebases_by_domain, get_clock_domain(process));
            if (timebases == nullptr) {
                timebases = g_ptr_array_new();
                g_hash_table_insert(timebases_by_domain, get_clock_domain(process), timebases);
            }
            g_ptr_array_add(timebases, &process->timebase);
        }
    }
    g_hash_table_iter_init(&iterator, timebases_by_domain);
    while (g_hash_table_iter_next(&iterator, nullptr, &timebases)) {
        timebase_share_segments(timebases);
    }
}

void align_clocks(const GPtrArray *processes, profile_t *profile)
{
    g_autoptr(GHashTable) earliest_by_domain = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) with_clock = g_ptr_array_new();
    uint64_t origin = UINT64_MAX;

    for (guint i = 0; i < processes->len; i++) {
        indexed_process_t *process = processes->pdata[i];
        const indexed_process_t *earliest =
            g_hash_table_lookup(earliest_by_domain, get_clock_domain(process));

        if (!timebase_is_valid(&process->timebase)) {
            continue;
        }
        g_ptr_array_add(with_clock, process);
        if (earliest == nullptr || get_monotonic_start(process) < get_monotonic_start(earliest)) {
            g_hash_table_insert(earliest_by_domain, get_clock_domain(process), process);
        }
    }
    for (guint i = 0; i < with_clock->len; i++) {
        origin = MIN(origin, get_real_start(earliest_by_domain, with_clock->pdata[i]));
    }
    for (guint i = 0; i < with_clock->len; i++) {
        indexed_process_t *process = with_clock->pdata[i];

        timebase_shift(&process->timebase, get_real_start(earliest_by_domain, process) - origin);
    }
    share_cycle_counter_segments(with_clock);
    profile->real_time = with_clock->len > 0 ? (int64_t)origin : 0;
    profile->by_real_time = g_hash_table_size(earliest_by_domain) > 1;
}
