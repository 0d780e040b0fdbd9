/* Selects the clock, and measures its rate. */
#include "runtime/state/clock.h"

#include "common/text.h"
#include "runtime/base/fp_guard.h"
#include "runtime/state/process_info.h"

#include <sys/param.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#define CLOCKSOURCE_DIRECTORY "/sys/devices/system/clocksource/clocksource0/"

constexpr uint64_t RETRY_INTERVAL_MS = 100;

/* Two sync points this far apart give the rate to about 0.02%. */
constexpr unsigned MIN_BASELINE_NS = 100000;

/* The fractional bits of timebase.ticks_per_ns. */
constexpr int RATE_SHIFT = 48;

ucsprof_timebase_t ucsprof_timebase;
UCSPROF_WIPE_ON_FORK(ucsprof_timebase);
ucsprof_cost_t ucsprof_cost;

static ucsprof_sync_point_t load_point;

bool ucsprof_clock_is_counter_reliable(ucsprof_text_t current, ucsprof_text_t available,
                                       bool is_invariant)
{
    /* ucsprof_text_find() reads the kernel's `_` as `-`. */
    static const char *const counters[] = {"tsc", "arch-sys-counter", nullptr};
    static const char *const paravirtual_clocks[] = {"kvm-clock", "hyperv-clocksource-tsc-page",
                                                     "hyperv-clocksource-msr", nullptr};
    ucsprof_text_t name;

    /* The kernel keeps time by the counter only after checking that it is steady on all CPUs. */
    if (ucsprof_text_find(current, counters) >= 0) {
        return true;
    }
    /* A guest prefers its hypervisor's clock, but unlists a counter that it has found unstable. */
    while (is_invariant && ucsprof_text_find(current, paravirtual_clocks) >= 0 &&
           ucsprof_text_next(&available, " ", &name)) {
        if (ucsprof_text_find(name, counters) >= 0) {
            return true;
        }
    }
    return false;
}

#ifdef UCSPROF_CYCLES_SOURCE
static bool is_counter_invariant(void)
{
#ifdef __x86_64__
    constexpr unsigned POWER_MANAGEMENT_LEAF = 0x80000007;
    constexpr unsigned INVARIANT_TSC = 1U << 8;
    unsigned unused;
    unsigned edx;

    return __get_cpuid(POWER_MANAGEMENT_LEAF, &unused, &unused, &unused, &edx) &&
           edx & INVARIANT_TSC;
#else
    return false;
#endif
}

static bool should_use_counter(void)
{
    char current_buffer[64];
    char available_buffer[256];
    ucsprof_text_t current;

    if (!ucsprof_config.clock_is_auto && ucsprof_config.clock <= UCSPROF_CLOCK_CYCLES) {
        return ucsprof_config.clock == UCSPROF_CLOCK_CYCLES;
    }
    current = ucsprof_text_trim(ucsprof_read_small_file(CLOCKSOURCE_DIRECTORY "current_clocksource",
                                                        current_buffer, sizeof(current_buffer)));
    /* The first call spares the usual case a file and CPUID, which traps to the hypervisor. */
    return ucsprof_clock_is_counter_reliable(current, (ucsprof_text_t){}, false) ||
           ucsprof_clock_is_counter_reliable(
               current,
               ucsprof_read_small_file(CLOCKSOURCE_DIRECTORY "available_clocksource",
                                       available_buffer, sizeof(available_buffer)),
               is_counter_invariant());
}
#else
static bool should_use_counter(void)
{
    return false;
}
#endif

void ucsprof_clock_select(void)
{
    ucsprof_hot.cycles = should_use_counter();
    ucsprof_hot.clock = ucsprof_config.clock == UCSPROF_CLOCK_FAST ? UCSPROF_CLOCK_SAMPLED
                        : ucsprof_hot.cycles                       ? UCSPROF_CLOCK_CYCLES
                                                                   : UCSPROF_CLOCK_MONOTONIC;
    load_point = ucsprof_read_sync_point(ucsprof_hot.cycles);
}

uint64_t ucsprof_clock_get_load_time(void)
{
    return load_point.realtime;
}

/* The caller has set next_sync_time to UINT64_MAX, which excludes other threads. */
[[gnu::noinline]] static void add_sync_point(ucsprof_timebase_t *timebase)
{
    ucsprof_control_t *control = timebase->control;
    ucsprof_sync_point_t point = ucsprof_read_sync_point(ucsprof_hot.cycles);
    uint32_t count = control->point_count;
    const ucsprof_sync_point_t *last = &control->points[count - 1];

    if (count < UCSPROF_MAX_SYNC_POINTS && point.ticks > last->ticks &&
        point.monotonic > last->monotonic) {
        control->points[count] = point;
        RELEASE(control->point_count, ++count);
    }
    last = &control->points[count - 1];
    STORE(timebase->ticks_per_ms, (uint64_t)(1e6 / ucsprof_get_ns_per_tick(&load_point, last)));
    STORE(timebase->ticks_per_ns, (int64_t)((double)(INT64_C(1) << RATE_SHIFT) /
                                            ucsprof_get_ns_per_tick(&load_point, last)));
    RELEASE(timebase->next_sync_time,
            last->ticks + MAX(last->ticks - load_point.ticks, LOAD(timebase->ticks_per_ms)));
}

void ucsprof_timebase_init(ucsprof_timebase_t *timebase, ucsprof_control_t *control)
{
    timebase->control = control;
    control->cycles = ucsprof_hot.cycles;
    control->scope_cost = (uint64_t)(1000 * ucsprof_cost.scope);
    control->request_cost = (uint64_t)(1000 * ucsprof_cost.request);
    /* A child starts from its parent's first point, for a longer baseline. */
    control->points[0] = load_point;
    control->point_count = 1;
    while (ucsprof_hot.cycles &&
           ucsprof_read_clock_ns(CLOCK_MONOTONIC) - load_point.monotonic < MIN_BASELINE_NS) {
        /* Creating the live file has nearly always taken longer. */
    }
    add_sync_point(timebase);
    control->start = ucsprof_process.is_child ? ucsprof_read_ticks() : load_point.ticks;
}

void ucsprof_timebase_sync(ucsprof_timebase_t *timebase, uint64_t now)
{
    uint64_t sync_time = LOAD(timebase->next_sync_time);

    if (now >= sync_time && COMPARE_EXCHANGE(timebase->next_sync_time, &sync_time, UINT64_MAX)) {
        ucsprof_fp_guard_t guard;

        ucsprof_fp_guard_enter(&guard);
        add_sync_point(timebase);
        ucsprof_fp_guard_exit(&guard);
    }
}

static const ucsprof_sync_point_t *get_last_point(const ucsprof_timebase_t *timebase)
{
    const ucsprof_control_t *control = timebase->control;

    return &control->points[ACQUIRE(control->point_count) - 1];
}

double ucsprof_timebase_get_ns_per_tick(const ucsprof_timebase_t *timebase)
{
    return ucsprof_get_ns_per_tick(&load_point, get_last_point(timebase));
}

/* In fixed point, because a floating-point guard would cost more than a submitted span. */
uint64_t ucsprof_timebase_to_ticks(const ucsprof_timebase_t *timebase, uint64_t monotonic_ns)
{
    const ucsprof_sync_point_t *last = get_last_point(timebase);
    __extension__ __int128 ticks =
        last->ticks +
        ((__int128)(int64_t)(monotonic_ns - last->monotonic) * LOAD(timebase->ticks_per_ns) >>
         RATE_SHIFT);

    return ticks < 0 ? 0 : (uint64_t)MIN(ticks, INT64_MAX);
}

[[gnu::noinline]] static uint64_t convert_to_ns(const ucsprof_timebase_t *timebase, uint64_t ticks)
{
    return (uint64_t)((double)ticks * ucsprof_timebase_get_ns_per_tick(timebase) + 0.5);
}

uint64_t ucsprof_timebase_to_ns(const ucsprof_timebase_t *timebase, uint64_t ticks)
{
    ucsprof_fp_guard_t guard;
    uint64_t ns;

    ucsprof_fp_guard_enter(&guard);
    ns = convert_to_ns(timebase, ticks);
    ucsprof_fp_guard_exit(&guard);
    return ns;
}

uint32_t ucsprof_timebase_get_second(const ucsprof_timebase_t *timebase, uint64_t now,
                                     uint64_t *end)
{
    constexpr uint64_t NS_PER_SECOND = 1'000'000'000;
    uint64_t monotonic = ucsprof_hot.cycles ? ucsprof_read_clock_ns(CLOCK_MONOTONIC) : now;
    uint64_t time = monotonic - load_point.monotonic + load_point.realtime;
    uint64_t remaining = NS_PER_SECOND - time % NS_PER_SECOND;

    /* The estimated rate may be too high, so a counter's first deadline is 0.1% early. */
    *end = now + (ucsprof_hot.cycles ? remaining * LOAD(timebase->ticks_per_ms) / 1'001'000 + 1000
                                     : remaining);
    return (uint32_t)(time / NS_PER_SECOND);
}

uint64_t ucsprof_timebase_get_retry_time(const ucsprof_timebase_t *timebase)
{
    return ucsprof_read_ticks() + RETRY_INTERVAL_MS * LOAD(timebase->ticks_per_ms);
}

uint64_t ucsprof_now(void)
{
    return ucsprof_read_clock_ns(CLOCK_MONOTONIC);
}
