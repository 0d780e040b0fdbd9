/* Takes consistent readings, finds a mutex holder's scopes, and manages the stack sampler. */
#include "runtime/stalls/probe.h"

#include "runtime/stalls/call_chain.h"
#include "runtime/stalls/sources.h"
#include "runtime/stalls/system_calls.h"
#include "runtime/stalls/ticks.h"

#include <errno.h>
#include <sys/param.h>

/* The interval between readings is at least 1 ms, and grows with the call's age. */
constexpr unsigned RUNNING_AGE_DIVISOR = 32;
constexpr unsigned BLOCKED_AGE_DIVISOR = 8;
constexpr unsigned MAX_INTERVAL_MS = 1000;
constexpr unsigned MAX_READINGS_PER_MS = 4; /* of all threads */

/* So does the sampling period. A sample costs the thread about 10 us. */
constexpr uint64_t MIN_PERIOD_NS = 250'000;
constexpr uint64_t MAX_PERIOD_NS = 16'000'000;
constexpr unsigned PERIOD_AGE_DIVISOR = 128;
constexpr unsigned PERIOD_STEP = 4;
constexpr unsigned MAX_PERIODS_PER_INTERVAL = 8;
constexpr unsigned MAX_SAMPLERS = 8;

void ucsprof_probe_init(ucsprof_probes_t *probes, ucsprof_probe_t *probe, uint32_t tid,
                        ucsprof_watch_t *watch)
{
    probe->tid = tid;
    probe->watch = watch;
    LIST_INSERT_HEAD(&probes->by_tid[tid % UCSPROF_PROBE_BUCKETS], probe, link);
}

void ucsprof_probe_stop_sampler(ucsprof_probes_t *probes, ucsprof_probe_t *probe)
{
    probes->sampler_count -= probe->sampler.page != nullptr;
    ucsprof_stack_sampler_close(&probe->sampler);
}

void ucsprof_probe_destroy(ucsprof_probes_t *probes, ucsprof_probe_t *probe)
{
    ucsprof_probe_stop_sampler(probes, probe);
    LIST_REMOVE(probe, link);
}

ucsprof_probe_t *ucsprof_probes_find(ucsprof_probes_t *probes, uint32_t tid)
{
    ucsprof_probe_t *probe = LIST_FIRST(&probes->by_tid[tid % UCSPROF_PROBE_BUCKETS]);

    while (probe != nullptr && probe->tid != tid) {
        probe = LIST_NEXT(probe, link);
    }
    return probe;
}

/* The scopes count only if the same thread owns the mutex before and after they are read. */
static void describe_holder(ucsprof_probes_t *probes, ucsprof_evidence_t *evidence)
{
    const ucsprof_probe_t *holder = ucsprof_probes_find(probes, evidence->holder_tid);
    ucsprof_call_view_t view;

    evidence->holder_serial = 0;
    evidence->holder_scopes = (ucsprof_scope_list_t){};
    if (holder != nullptr && holder->watch != nullptr) {
        ucsprof_call_view_read(&view, holder->watch);
        evidence->holder_serial = view.own_serial;
        if (ucsprof_mutex_read_holder(evidence->address) == evidence->holder_tid) {
            evidence->holder_scopes = ucsprof_call_view_list_scopes(&view, 0);
        }
    }
}

/* True if the thread is still in the wait of probe->reading, which is then brought up to date. */
static bool refresh_wait(ucsprof_probes_t *probes, ucsprof_probe_t *probe)
{
    ucsprof_reading_t *reading = &probe->reading;
    uint64_t now = ucsprof_read_ticks();
    ucsprof_evidence_t evidence = reading->evidence;

    if (reading->state != UCSPROF_THREAD_BLOCKED) {
        return false;
    }
    if (evidence.object == UCSPROF_OBJECT_MUTEX) {
        evidence.holder_tid = ucsprof_mutex_read_holder(evidence.address);
        /* The holder may have woken the thread, which now waits for a CPU. */
        if (evidence.holder_tid != reading->evidence.holder_tid) {
            return false;
        }
        describe_holder(probes, &evidence);
    }
    if (ucsprof_read_cpu_ns(probe->tid) != reading->usage.cpu_ns) {
        return false;
    }
    reading->time = now;
    reading->evidence = evidence;
    return true;
}

/* Replaces probe->reading. With a `view`, a blocked thread's stack goes to probes->stack. */
static bool take_reading(ucsprof_probes_t *probes, ucsprof_probe_t *probe,
                         const ucsprof_call_view_t *view)
{
    ucsprof_reading_t *reading = &probe->reading;
    ucsprof_blocked_call_t call;

    probes->stack.pc = 0;
    reading->time = ucsprof_read_ticks();
    reading->blocked_since = 0;
    reading->fork_sequence = probe->watch ? LOAD(probe->watch->fork.sequence) : 0;
    if (!ucsprof_reading_read_counters(reading, probe->tid)) {
        reading->state = UCSPROF_THREAD_UNKNOWN;
        return false;
    }
    ucsprof_reading_read_state(reading, probe->tid, &call, &probe->socket);
    if (reading->state != UCSPROF_THREAD_BLOCKED) {
        return true;
    }
    if (reading->evidence.holder_tid != 0) {
        describe_holder(probes, &reading->evidence);
    }
    if (view != nullptr) {
        ucsprof_raw_stack_capture(&probes->stack, call.pc, call.sp, view->stack_top);
    }
    reading->blocked_since = probe->watch ? ucsprof_watch_read_blocked_since(probe->watch) : 0;
    /* If the thread has run meanwhile, the evidence may be a mixture of two waits. */
    if (ucsprof_read_cpu_ns(probe->tid) != reading->usage.cpu_ns) {
        reading->state = UCSPROF_THREAD_UNKNOWN;
        probes->stack.pc = 0;
    }
    return true;
}

bool ucsprof_probe_read_wait(ucsprof_probes_t *probes, ucsprof_probe_t *probe)
{
    return refresh_wait(probes, probe) || take_reading(probes, probe, nullptr);
}

/* Adds the samples up to the interval's end, and sets its `user_time`. */
static void collect_samples(ucsprof_probe_t *probe, uintptr_t stack_top,
                            ucsprof_observation_t *observation, ucsprof_interval_t *interval)
{
    const ucsprof_usage_t *first = &interval->first->usage;
    const ucsprof_usage_t *last = &interval->last->usage;
    bool has_faults =
        last->minor_faults + last->major_faults > first->minor_faults + first->major_faults;
    uint64_t period = ucsprof_ns_to_ticks(probe->sampler.period_ns);
    ucsprof_raw_stack_t stack;

    interval->is_sampled =
        !probe->is_sampler_late && !ucsprof_stack_sampler_is_full(&probe->sampler);
    probe->is_sampler_late = false;
    while (ucsprof_stack_sampler_next(&probe->sampler, interval->last->time, stack_top, &stack)) {
        interval->user_time += period;
        ucsprof_observation_add_sample(observation, UCSPROF_USER_PART, &stack, period);
        if (has_faults) {
            ucsprof_observation_add_sample(observation, UCSPROF_FAULT_PART, &stack, period);
        }
    }
}

/* Adds the interval from `first` to probe->reading. Returns true if it has samples of user mode. */
static bool add_interval(ucsprof_probes_t *probes, ucsprof_probe_t *probe, uintptr_t stack_top,
                         ucsprof_observation_t *observation, const ucsprof_reading_t *first)
{
    ucsprof_interval_t interval = {
        .first = first,
        .last = &probe->reading,
        .max_length = 2 * ucsprof_subtract_saturating(probe->next_time, first->time),
        .stopped =
            ucsprof_suspensions_get_stopped(&probes->suspensions, first->time, probe->reading.time),
    };

    if (probe->sampler.page != nullptr) {
        collect_samples(probe, stack_top, observation, &interval);
    }
    ucsprof_observation_add_interval(observation, &interval);
    return interval.user_time > 0;
}

/* Sets the evidence of a runnable thread to the system call that it made last, if that is known. */
static void find_kernel_call(ucsprof_probes_t *probes, ucsprof_probe_t *probe,
                             const ucsprof_call_view_t *view)
{
    ucsprof_kernel_call_t call;

    if (view->scope_sp != 0 && ucsprof_call_chain_find(&probes->modules, view->scope_sp, &call)) {
        probe->reading.evidence = (ucsprof_evidence_t){.cause = UCSPROF_CAUSE_SYSCALL,
                                                       .is_on_cpu = true,
                                                       .system_call_plus_1 = call.number + 1};
        ucsprof_raw_stack_capture(&probes->stack, call.pc, call.sp, view->stack_top);
    }
}

/* True if opening a sampler, which calls mmap(), might block until the thread's system call ends.
 */
static bool may_hold_memory_map(const ucsprof_reading_t *reading, const ucsprof_reading_t *previous)
{
    return reading->evidence.is_on_cpu && reading->usage.user_ns == previous->usage.user_ns &&
           ucsprof_system_call_find(reading->evidence.system_call_plus_1 - 1)->operand ==
               UCSPROF_OPERAND_MEMORY_MAP;
}

static void start_sampler(ucsprof_probes_t *probes, ucsprof_probe_t *probe, uint64_t period_ns,
                          bool has_switches)
{
    int error;

    if (probes->sampler_count == MAX_SAMPLERS) {
        return;
    }
    error = ucsprof_stack_sampler_open(&probe->sampler, probe->tid, period_ns);
    probes->sampler_count += error == 0;
    /* A thread without switches has printed the same refusal. */
    if (error != 0 && error != ESRCH && has_switches) {
        ucsprof_source_refuse(UCSPROF_SOURCE_SAMPLES, "perf_event_open or its mmap", error);
    } else if (error != 0 && error != ESRCH) {
        ucsprof_source_refuse_silently(UCSPROF_SOURCE_SAMPLES);
    }
}

static void update_sampler(ucsprof_probes_t *probes, ucsprof_probe_t *probe,
                           const ucsprof_reading_t *previous, uint64_t age, bool has_switches)
{
    uint64_t period_ns = ucsprof_timebase_to_ns(&ucsprof_timebase, age) / PERIOD_AGE_DIVISOR;
    bool is_runnable = probe->reading.state != UCSPROF_THREAD_BLOCKED;

    period_ns = MIN(MAX(period_ns, MIN_PERIOD_NS), MAX_PERIOD_NS);
    if (is_runnable ? period_ns >= PERIOD_STEP * probe->sampler.period_ns
                    : probe->reading.usage.cpu_ns == previous->usage.cpu_ns) {
        ucsprof_probe_stop_sampler(probes, probe);
    }
    if (is_runnable && probe->sampler.page == nullptr &&
        !may_hold_memory_map(&probe->reading, previous)) {
        start_sampler(probes, probe, period_ns, has_switches);
        probe->is_sampler_late =
            ucsprof_read_cpu_ns(probe->tid) > probe->reading.usage.cpu_ns + period_ns;
    }
}

static uint64_t choose_interval(const ucsprof_probes_t *probes, const ucsprof_probe_t *probe,
                                uint64_t age, bool is_same_wait)
{
    uint64_t interval = age / RUNNING_AGE_DIVISOR;

    if (is_same_wait) {
        interval = MAX(interval, ucsprof_subtract_saturating(probe->reading.time,
                                                             probe->reading.blocked_since
                                                                 ?: probe->reading.time - age) /
                                     BLOCKED_AGE_DIVISOR);
    }
    if (probe->sampler.page != nullptr) {
        interval =
            MIN(interval, ucsprof_ns_to_ticks(MAX_PERIODS_PER_INTERVAL * probe->sampler.period_ns));
    }
    interval =
        MAX(interval, ucsprof_ms_to_ticks(1 + probes->observation_count / MAX_READINGS_PER_MS));
    return MIN(interval, ucsprof_ms_to_ticks(MAX_INTERVAL_MS));
}

static bool is_call_open(const ucsprof_watch_t *watch, const ucsprof_call_t *call)
{
    ucsprof_call_view_t view;

    ucsprof_call_view_read(&view, watch);
    return ucsprof_call_view_contains(&view, call);
}

bool ucsprof_probe_observe(ucsprof_probes_t *probes, ucsprof_probe_t *probe,
                           const ucsprof_call_view_t *view, ucsprof_observation_t *observation,
                           const ucsprof_call_t *call, bool is_first)
{
    uint64_t begin = call->begin;
    ucsprof_reading_t *reading = &probe->reading;
    ucsprof_reading_t previous = *reading;
    bool is_same_wait = !is_first && refresh_wait(probes, probe);
    bool is_in_user_mode = false;
    uint64_t age;

    if (!is_same_wait) {
        take_reading(probes, probe, view);
    }
    /* If the watchdog was preempted, the reading may be of a later call, with another holder. */
    if (!is_same_wait && !is_call_open(probe->watch, call)) {
        *reading = previous;
        return false;
    }
    if (is_first) {
        previous = *reading;
        ucsprof_probe_stop_sampler(probes, probe);
        ucsprof_observation_add_head(
            observation, begin, reading,
            ucsprof_suspensions_get_stopped(&probes->suspensions, begin, reading->time));
    } else {
        is_in_user_mode = add_interval(probes, probe, view->stack_top, observation, &previous);
    }
    if (reading->state == UCSPROF_THREAD_RUNNABLE && !is_in_user_mode) {
        find_kernel_call(probes, probe, view);
    }
    if (!is_same_wait && probes->stack.pc != 0) {
        ucsprof_observation_get_part(observation, &reading->evidence, &probes->stack);
    }
    age = ucsprof_subtract_saturating(reading->time, begin);
    update_sampler(probes, probe, &previous, age, view->has_switches);
    probe->next_time = reading->time + choose_interval(probes, probe, age, is_same_wait);
    return true;
}

void ucsprof_probe_observe_end(ucsprof_probes_t *probes, ucsprof_probe_t *probe,
                               const ucsprof_call_view_t *view, ucsprof_observation_t *observation,
                               const ucsprof_ended_call_t *ended)
{
    ucsprof_reading_t previous = probe->reading;

    if (ended->usage.cpu_ns == 0 || ended->end <= previous.time) {
        return;
    }
    probe->reading = (ucsprof_reading_t){
        .time = ended->end,
        .usage = ended->usage,
        .run_delay_ns = previous.run_delay_ns,
        .fork_sequence = LOAD(probe->watch->fork.sequence),
        .state = UCSPROF_THREAD_RUNNABLE,
    };
    /* These counts may include the time since the end. */
    ucsprof_reading_read_scheduler(&probe->reading, probe->tid);
    add_interval(probes, probe, view->stack_top, observation, &previous);
    probe->next_time = ended->end + ucsprof_ms_to_ticks(1);
}
