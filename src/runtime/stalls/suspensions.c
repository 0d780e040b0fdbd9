/* Finds stops from the watchdog's own late wakeups, and throttling from the cgroup's cpu.stat. */
#include "runtime/stalls/suspensions.h"

#include "runtime/stalls/proxy.h"
#include "runtime/stalls/reading.h"
#include "runtime/stalls/sources.h"
#include "runtime/stalls/ticks.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

constexpr unsigned BASELINE_INTERVAL_MS = 50;

/* Returns false if the file has no throttling statistics. */
static bool read_throttled_ns(const char *path, uint64_t *ns)
{
    char buffer[1024];
    const char *field;

    if (!ucsprof_source_read_file(path, buffer, sizeof(buffer))) {
        return false;
    }
    /* These are the names of cgroup v2 and of v1. They have the same length. */
    field = strstr(buffer, "throttled_usec ") ?: strstr(buffer, "throttled_time ");
    if (field != nullptr) {
        *ns = strtoull(field + strlen("throttled_usec "), nullptr, 10) *
              (field[strlen("throttled_")] == 'u' ? 1000 : 1);
    }
    return field != nullptr;
}

uint64_t ucsprof_suspensions_read_throttled_ns(const ucsprof_suspensions_t *suspensions)
{
    uint64_t ns = 0;

    if (suspensions->cpu_stat_path[0] != '\0') {
        read_throttled_ns(suspensions->cpu_stat_path, &ns);
    }
    return ns;
}

/* `prefix` starts the cgroup's line in `cgroups`, after the hierarchy's number. Takes the nearest
 * directory with statistics: the cgroup may have no CPU controller of its own, and a container may
 * have its cgroup mounted as the root. */
static bool find_cpu_stat(ucsprof_suspensions_t *suspensions, const char *cgroups,
                          const char *prefix, const char *mount_point)
{
    /* The first, from Linux 6.6, also counts throttling by the quota of an ancestor. */
    static const char *const names[] = {"cpu.stat.local", "cpu.stat"};
    const char *line = strstr(cgroups, prefix);
    const char *cgroup = line ? line + strlen(prefix) : "";

    for (const char *end = line ? strchrnul(cgroup, '\n') : nullptr; end != nullptr;
         end = memrchr(cgroup, '/', (size_t)(end - cgroup))) {
        for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
            (void)snprintf(suspensions->cpu_stat_path, sizeof(suspensions->cpu_stat_path),
                           "%s%.*s/%s", mount_point, (int)(end - cgroup), cgroup, names[i]);
            if (read_throttled_ns(suspensions->cpu_stat_path, &suspensions->throttled_ns)) {
                return true;
            }
        }
    }
    suspensions->cpu_stat_path[0] = '\0';
    return false;
}

/* Returns the watchdog's time waiting for a CPU since the previous call. */
static uint64_t take_run_delay_ns(ucsprof_suspensions_t *suspensions)
{
    uint64_t previous_ns = suspensions->run_delay_ns;
    ucsprof_reading_t reading = {.run_delay_ns = previous_ns};

    ucsprof_reading_read_scheduler(&reading, (uint32_t)gettid());
    suspensions->run_delay_ns = reading.run_delay_ns;
    return reading.run_delay_ns - previous_ns;
}

void ucsprof_suspensions_init(ucsprof_suspensions_t *suspensions)
{
    char cgroups[2048];

    if (ucsprof_source_read_file("/proc/self/cgroup", cgroups, sizeof(cgroups)) &&
        !find_cpu_stat(suspensions, cgroups, ":cpu,cpuacct:", "/sys/fs/cgroup/cpu") &&
        !find_cpu_stat(suspensions, cgroups, ":cpu:", "/sys/fs/cgroup/cpu")) {
        find_cpu_stat(suspensions, cgroups, "0::", "/sys/fs/cgroup");
    }
    suspensions->previous_throttled_ns = suspensions->throttled_ns;
    take_run_delay_ns(suspensions);
}

static bool is_late(uint64_t due_time, uint64_t now)
{
    return now > due_time + ucsprof_ms_to_ticks(1);
}

/* The watchdog has made no progress since `begin`. If the process was stopped meanwhile, that
 * accounts for at least the part of this time in which it did not wait for a CPU. A stop may begin
 * during the check, so its end is read afterwards, and the next check covers this one. */
static void check_for_stop(ucsprof_suspensions_t *suspensions, uint64_t begin)
{
    uint64_t start_time = ucsprof_read_ticks();
    bool was_stopped = ucsprof_proxy_detect_stop();
    uint64_t run_delay = ucsprof_ns_to_ticks(take_run_delay_ns(suspensions));
    uint64_t now = ucsprof_read_ticks();

    suspensions->work_time = was_stopped ? now : start_time;
    if (was_stopped && is_late(begin + run_delay, now)) {
        unsigned index = suspensions->stop_count++ % UCSPROF_KEPT_STOP_COUNT;

        suspensions->stops[index].begin = begin;
        suspensions->stops[index].end = now;
        suspensions->stops[index].uncertainty = run_delay;
    }
}

static void check_work(ucsprof_suspensions_t *suspensions)
{
    if (is_late(suspensions->work_time, ucsprof_read_ticks())) {
        check_for_stop(suspensions, suspensions->work_time);
    }
}

void ucsprof_suspensions_begin_sleep(ucsprof_suspensions_t *suspensions)
{
    check_work(suspensions);
}

void ucsprof_suspensions_end_sleep(ucsprof_suspensions_t *suspensions, uint64_t due_time)
{
    uint64_t now = ucsprof_read_ticks();
    uint64_t baseline_interval = ucsprof_ms_to_ticks(BASELINE_INTERVAL_MS);
    bool was_idle = due_time > suspensions->baseline_time + 2 * baseline_interval;
    bool is_baseline_due = now - suspensions->baseline_time > baseline_interval;

    suspensions->work_time = now;
    suspensions->previous_throttled_ns = suspensions->throttled_ns;
    if (is_baseline_due || is_late(due_time, now)) {
        check_for_stop(suspensions, MIN(due_time, now));
    }
    if (is_baseline_due) {
        suspensions->throttled_ns = ucsprof_suspensions_read_throttled_ns(suspensions);
        suspensions->baseline_time = now;
    }
    if (was_idle) {
        suspensions->previous_throttled_ns = suspensions->throttled_ns;
    }
}

uint64_t ucsprof_suspensions_get_stopped(ucsprof_suspensions_t *suspensions, uint64_t begin,
                                         uint64_t end)
{
    uint64_t total = 0;

    check_work(suspensions);
    for (unsigned i = 0; i < UCSPROF_KEPT_STOP_COUNT; i++) {
        uint64_t overlap_begin = MAX(begin, suspensions->stops[i].begin);
        uint64_t overlap =
            ucsprof_subtract_saturating(MIN(end, suspensions->stops[i].end), overlap_begin);

        total += overlap > suspensions->stops[i].uncertainty ? overlap : 0;
    }
    return total;
}
