/* Detects preemption through the thread's restartable sequence area and its resource usage. */
#include "runtime/stack/preemption.h"

#include "runtime/state/clock.h"

#include <sys/resource.h>
#include <ucsprof/untimed.h>

#if __has_include(<sys/rseq.h>) && defined(__LP64__) && (defined(__x86_64__) || defined(__aarch64__))
#include <sys/rseq.h>

/* The kernel zeroes a thread's `rseq_cs` when it preempts or signals the thread outside the
 * critical section that this points to. This one is empty. The kernel checks only that libc's
 * signature precedes its abort address. Another library's section serves as well. */
static const uint32_t signature[2] = {RSEQ_SIG};
static struct rseq_cs empty_section;

void ucsprof_preemption_init(void)
{
    if (__rseq_size != 0 && empty_section.abort_ip == 0) {
        empty_section.start_ip = empty_section.abort_ip = (uintptr_t)&signature[1];
        RELEASE(UCSPROF_ABI_.offsets.preemption,
                __rseq_offset + (intptr_t)offsetof(struct rseq, rseq_cs));
        RELEASE(ucsprof_module_offsets_.preemption, UCSPROF_ABI_.offsets.preemption);
    }
}

static void set_armed(bool is_armed)
{
    char *word = (char *)__builtin_thread_pointer() + LOAD(UCSPROF_ABI_.offsets.preemption);

    STORE(*(uintptr_t *)word, is_armed ? (uintptr_t)&empty_section : 0);
}
#else
void ucsprof_preemption_init(void)
{
}

static void set_armed(bool)
{
}
#endif

bool ucsprof_preemption_rearm(void)
{
    bool was_preempted = ucsprof_was_preempted_();

    if (was_preempted) {
        set_armed(true);
    }
    return was_preempted;
}

bool ucsprof_preemption_was_long(uint64_t begin)
{
    /* In this order, a preemption after the clock read is seen at the next record. */
    if (!ucsprof_preemption_rearm() ||
        ucsprof_read_ticks() - begin < LOAD(ucsprof_timebase.ticks_per_ms)) {
        return false;
    }
    set_armed(false);
    return true;
}

typedef struct {
    uint64_t time;
    long preempted_count;
    long blocked_count;
    uint64_t cpu_ns; /* the kernel may update it only at context switches and its own ticks */
    uint64_t preemption_time; /* of the poll that last found `preempted_count` changed */
} usage_t;

static thread_local usage_t latest_usage;

static uint64_t convert_to_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * UCSPROF_SECOND + (uint64_t)time.tv_usec * 1000;
}

static void poll_usage(void)
{
    struct rusage usage = {};
    uint64_t now;

    getrusage(RUSAGE_THREAD, &usage);
    now = ucsprof_read_ticks();
    latest_usage = (usage_t){
        .time = now,
        .preempted_count = usage.ru_nivcsw,
        .blocked_count = usage.ru_nvcsw,
        .cpu_ns = convert_to_ns(usage.ru_utime) + convert_to_ns(usage.ru_stime),
        .preemption_time =
            usage.ru_nivcsw != latest_usage.preempted_count ? now : latest_usage.preemption_time};
}

uint64_t ucsprof_preemption_get_age(void)
{
    poll_usage();
    return latest_usage.time - latest_usage.preemption_time;
}

bool ucsprof_preemption_explains_gap(uint64_t begin, bool was_preempted)
{
    usage_t previous = latest_usage;
    bool has_blocked;
    bool has_waited_for_cpu;
    int64_t off_cpu_ns;

    poll_usage();
    has_blocked = latest_usage.blocked_count != previous.blocked_count;
    has_waited_for_cpu = latest_usage.preempted_count != previous.preempted_count;
    /* A thread that has blocked may have done so before the open scopes began. But if nothing else
     * explains `was_preempted`, it was stopped by a signal. */
    if (previous.time == 0 || latest_usage.time < begin + LOAD(ucsprof_timebase.ticks_per_ms) ||
        has_blocked == has_waited_for_cpu || (has_blocked && !was_preempted)) {
        return false;
    }
    off_cpu_ns =
        (int64_t)(ucsprof_timebase_to_ns(&ucsprof_timebase, latest_usage.time - previous.time) -
                  (ucsprof_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - previous.cpu_ns));
    return 2 * off_cpu_ns >
           (int64_t)ucsprof_timebase_to_ns(&ucsprof_timebase, latest_usage.time - begin);
}
