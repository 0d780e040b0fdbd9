/* Attributes the intervals between readings to the parts of an observation. */
#include "runtime/stalls/observation.h"

#include "runtime/stalls/ticks.h"

#include <sys/param.h>

/* Kernel time is that of page faults only if there is one in each such period, on average. A few
 * stray faults must not explain a long system call. Clearing a huge page takes a tenth of it. */
constexpr unsigned MAX_FAULT_MS = 2;

static const ucsprof_evidence_t fork_evidence = {
    .cause = UCSPROF_CAUSE_SYSCALL, .is_on_cpu = true, .system_call_plus_1 = UCSPROF_FORK_CALL + 1};

static void init_part(ucsprof_part_t *part, const ucsprof_evidence_t *evidence)
{
    part->evidence = *evidence;
    part->weight = part->scopes_vote = 0;
    part->stack.pc = 0;
}

void ucsprof_observation_init(ucsprof_observation_t *observation, uint64_t seed)
{
    memset(observation, 0, offsetof(ucsprof_observation_t, parts));
    observation->random_state = seed;
    observation->part_count = UCSPROF_FIXED_PART_COUNT;
    init_part(&observation->parts[UCSPROF_USER_PART],
              &(ucsprof_evidence_t){.cause = UCSPROF_CAUSE_CPU, .is_on_cpu = true});
    init_part(&observation->parts[UCSPROF_FAULT_PART],
              &(ucsprof_evidence_t){.cause = UCSPROF_CAUSE_PAGE_FAULTS, .is_on_cpu = true});
    for (unsigned i = 0; i < UCSPROF_EXTRA_CPU_STACKS; i++) {
        observation->extra_stacks[i].pc = 0;
    }
}

/* Returns the part with the least weight, after moving that weight to its cause. */
static ucsprof_part_t *evict_part(ucsprof_observation_t *observation)
{
    ucsprof_part_t *victim = &observation->parts[UCSPROF_FIXED_PART_COUNT];

    for (ucsprof_part_t *part = victim; part < observation->parts + UCSPROF_MAX_PARTS; part++) {
        victim = part->weight < victim->weight ? part : victim;
    }
    observation->evicted_weights[victim->evidence.is_on_cpu][victim->evidence.cause] +=
        victim->weight;
    return victim;
}

ucsprof_part_t *ucsprof_observation_get_part(ucsprof_observation_t *observation,
                                             const ucsprof_evidence_t *evidence,
                                             const ucsprof_raw_stack_t *stack)
{
    ucsprof_part_t *end = observation->parts + observation->part_count;
    ucsprof_part_t *part = observation->parts;

    while (part < end && (part->evidence.is_on_cpu != evidence->is_on_cpu ||
                          !ucsprof_evidence_is_same_activity(&part->evidence, evidence))) {
        part++;
    }
    if (part == end) {
        part = observation->part_count < UCSPROF_MAX_PARTS
                   ? &observation->parts[observation->part_count++]
                   : evict_part(observation);
        init_part(part, evidence);
    }
    if (stack != nullptr && stack->pc != 0 && part->stack.pc == 0) {
        ucsprof_raw_stack_copy(&part->stack, stack);
    }
    return part;
}

/* The holder's scopes are those of a weighted Boyer-Moore majority vote. */
static void add_weight(ucsprof_observation_t *observation, const ucsprof_evidence_t *evidence,
                       int64_t weight)
{
    ucsprof_part_t *part = ucsprof_observation_get_part(observation, evidence, nullptr);
    bool has_same_scopes = memcmp(&part->evidence.holder_scopes, &evidence->holder_scopes,
                                  sizeof(evidence->holder_scopes)) == 0;

    part->weight += weight;
    part->scopes_vote += has_same_scopes ? weight : -weight;
    if (part->scopes_vote < 0) {
        part->evidence = *evidence;
        part->scopes_vote = -part->scopes_vote;
    }
}

/* Returns the part since `begin` of the wait that `reading` has found, as far as that is known. */
static uint64_t get_wait_age(const ucsprof_reading_t *reading, uint64_t begin)
{
    return reading->state == UCSPROF_THREAD_BLOCKED && reading->blocked_since != 0
               ? ucsprof_subtract_saturating(reading->time, MAX(reading->blocked_since, begin))
               : 0;
}

void ucsprof_observation_add_head(ucsprof_observation_t *observation, uint64_t begin,
                                  const ucsprof_reading_t *first, uint64_t stopped)
{
    uint64_t blocked = get_wait_age(first, begin);

    if (blocked > 0) {
        add_weight(observation, &first->evidence, (int64_t)blocked);
    }
    observation->wait_count += first->state == UCSPROF_THREAD_BLOCKED;
    observation->stopped += MIN(stopped, ucsprof_subtract_saturating(first->time, begin + blocked));
    observation->off_cpu += blocked + observation->stopped;
}

/* Returns the evidence for `time` in kernel mode, in which there were `fault_count` page faults. */
static ucsprof_evidence_t identify_kernel_time(const ucsprof_interval_t *interval, uint64_t time,
                                               uint64_t fault_count)
{
    const ucsprof_reading_t *first = interval->first;
    const ucsprof_reading_t *last = interval->last;

    if (first->fork_sequence % 2 != 0 || first->fork_sequence != last->fork_sequence) {
        return fork_evidence;
    }
    if (fault_count > 0 && time <= fault_count * ucsprof_ms_to_ticks(MAX_FAULT_MS)) {
        return (ucsprof_evidence_t){.cause = UCSPROF_CAUSE_PAGE_FAULTS, .is_on_cpu = true};
    }
    if (first->evidence.is_on_cpu || last->evidence.is_on_cpu) {
        return first->evidence.is_on_cpu ? first->evidence : last->evidence;
    }
    return (ucsprof_evidence_t){.cause = UCSPROF_CAUSE_SYSCALL, .is_on_cpu = true};
}

/* Without stack samples, the kernel's timer ticks tell user mode from kernel mode. */
static void add_on_cpu_time(ucsprof_observation_t *observation, const ucsprof_interval_t *interval,
                            uint64_t time)
{
    const ucsprof_usage_t *first = &interval->first->usage;
    const ucsprof_usage_t *last = &interval->last->usage;
    uint64_t minor_faults = ucsprof_subtract_saturating(last->minor_faults, first->minor_faults);
    uint64_t major_faults = ucsprof_subtract_saturating(last->major_faults, first->major_faults);
    uint64_t user_ns = ucsprof_subtract_saturating(last->user_ns, first->user_ns);
    uint64_t tick_ns = user_ns + ucsprof_subtract_saturating(last->kernel_ns, first->kernel_ns);
    uint64_t user_time = interval->user_time;
    ucsprof_evidence_t kernel;

    observation->on_cpu += time;
    observation->minor_faults += minor_faults;
    observation->major_faults += major_faults;
    observation->pending_cpu += time;
    observation->pending_faults += minor_faults + major_faults;
    if (!interval->is_sampled) {
        if (tick_ns == 0) {
            return;
        }
        time = observation->pending_cpu;
        user_time = (uint64_t)((double)time * (double)user_ns / (double)tick_ns);
    }
    kernel = identify_kernel_time(interval, ucsprof_subtract_saturating(time, user_time),
                                  interval->is_sampled ? minor_faults + major_faults
                                                       : observation->pending_faults);
    observation->pending_cpu = observation->pending_faults = 0;
    observation->parts[UCSPROF_USER_PART].weight += (int64_t)user_time;
    add_weight(observation, &kernel, (int64_t)(time - user_time));
}

/* A major fault always blocks, but often for less time than it takes to read a wait. */
static bool has_only_fault_waits(const ucsprof_interval_t *interval)
{
    const ucsprof_reading_t *first = interval->first;
    const ucsprof_reading_t *last = interval->last;

    return last->usage.major_faults > first->usage.major_faults &&
           (first->state != UCSPROF_THREAD_BLOCKED ||
            first->evidence.cause == UCSPROF_CAUSE_PAGE_FAULTS) &&
           (last->state != UCSPROF_THREAD_BLOCKED ||
            last->evidence.cause == UCSPROF_CAUSE_PAGE_FAULTS);
}

/* Divides `time` between the waits at the two ends of the interval. */
static void add_blocked_time(ucsprof_observation_t *observation, const ucsprof_interval_t *interval,
                             uint64_t time, uint64_t run_count)
{
    const ucsprof_reading_t *first = interval->first;
    const ucsprof_reading_t *last = interval->last;
    bool was_blocked = first->state == UCSPROF_THREAD_BLOCKED;
    uint64_t last_time = 0;

    if (last->state == UCSPROF_THREAD_BLOCKED) {
        if (was_blocked && run_count == 0) {
            /* It is one wait, but its mutex may have changed hands at any time. */
            last_time = time / 2;
        } else if (last->blocked_since != 0 && (was_blocked || run_count > 1)) {
            last_time = MIN(time, ucsprof_subtract_saturating(last->time, last->blocked_since));
        } else {
            last_time = was_blocked ? time / 2 : time;
            last_time = run_count > 1 ? MIN(last_time, interval->max_length) : last_time;
        }
        add_weight(observation, &last->evidence, (int64_t)last_time);
        observation->wait_count += !was_blocked || run_count > 0;
    }
    /* A thread that has got a CPU at most once has had no wait but those two. */
    if (was_blocked) {
        time -= last_time;
        add_weight(observation, &first->evidence,
                   (int64_t)(run_count > 1 ? MIN(time, interval->max_length) : time));
    }
}

void ucsprof_observation_add_interval(ucsprof_observation_t *observation,
                                      const ucsprof_interval_t *interval)
{
    const ucsprof_reading_t *first = interval->first;
    const ucsprof_reading_t *last = interval->last;
    uint64_t length = ucsprof_subtract_saturating(last->time, first->time);
    uint64_t cpu_ns = ucsprof_subtract_saturating(last->usage.cpu_ns, first->usage.cpu_ns);
    uint64_t on_cpu = MIN(ucsprof_ns_to_ticks(cpu_ns), length);
    uint64_t off_cpu = length - on_cpu;
    /* Without the scheduler's count, a thread that ran may have done so any number of times. */
    uint64_t run_count = last->run_count ? last->run_count - first->run_count : cpu_ns ? 2 : 0;
    uint64_t run_delay =
        ucsprof_ns_to_ticks(ucsprof_subtract_saturating(last->run_delay_ns, first->run_delay_ns));
    uint64_t stopped;

    if (cpu_ns > 0 || interval->is_sampled) {
        add_on_cpu_time(observation, interval, on_cpu);
    }
    observation->off_cpu += off_cpu;
    if (run_count > 0) {
        /* The wait that has ended began before this interval, if the thread was runnable then. */
        uint64_t earlier = MIN(run_delay, observation->queued + observation->maybe_queued);

        run_delay = MIN(run_delay - earlier, off_cpu);
        observation->run_delay += MAX(earlier, observation->queued) + run_delay;
        observation->queued = observation->maybe_queued = 0;
        off_cpu -= run_delay;
    }
    /* A thread has to run in order to stop, and that ends any wait. */
    stopped = cpu_ns > 0
                  ? MIN(interval->stopped,
                        ucsprof_subtract_saturating(off_cpu, get_wait_age(last, first->time)))
                  : 0;
    observation->stopped += stopped;
    off_cpu -= stopped;
    if (run_count == 0 && first->state == UCSPROF_THREAD_RUNNABLE &&
        last->state == UCSPROF_THREAD_RUNNABLE && cpu_ns == 0) {
        observation->queued += off_cpu;
    } else if (has_only_fault_waits(interval) && off_cpu <= interval->max_length) {
        add_weight(observation, &(ucsprof_evidence_t){.cause = UCSPROF_CAUSE_PAGE_FAULTS},
                   (int64_t)off_cpu);
        observation->wait_count++;
    } else if (first->state != UCSPROF_THREAD_BLOCKED && last->state == UCSPROF_THREAD_RUNNABLE) {
        observation->maybe_queued += off_cpu;
    } else {
        add_blocked_time(observation, interval, off_cpu, run_count);
    }
}

/* Returns a random number from 0 up to but excluding `limit`. */
static double draw_random(ucsprof_observation_t *observation, double limit)
{
    observation->random_state = observation->random_state * 6364136223846793005U + 1;
    return (double)(observation->random_state >> 11) * 0x1p-53 * limit;
}

/* A sample replaces each of those that are kept with the probability of its share of the weight. */
void ucsprof_observation_add_sample(ucsprof_observation_t *observation, unsigned part_index,
                                    const ucsprof_raw_stack_t *stack, uint64_t weight)
{
    ucsprof_pc_reservoir_t *reservoir = &observation->reservoirs[part_index];
    uint64_t stack_count = 1 + (part_index == UCSPROF_USER_PART ? UCSPROF_EXTRA_CPU_STACKS : 0);
    uint64_t index;

    reservoir->weight += weight;
    index = (uint64_t)draw_random(
        observation, MAX((double)reservoir->weight / (double)weight, UCSPROF_MAX_SAMPLES));
    if (reservoir->count < UCSPROF_MAX_SAMPLES) {
        index = reservoir->count++;
    }
    if (index < UCSPROF_MAX_SAMPLES) {
        reservoir->pcs[index] = stack->pc;
        reservoir->module_counts[index] = 0;
    }
    index = reservoir->count <= stack_count
                ? reservoir->count - 1
                : (uint64_t)draw_random(observation, (double)reservoir->weight / (double)weight);
    if (index < stack_count) {
        ucsprof_raw_stack_copy(index == 0 ? &observation->parts[part_index].stack
                                          : &observation->extra_stacks[index - 1],
                               stack);
    }
}

static void discard_if_replaced(const ucsprof_observation_t *observation,
                                const ucsprof_module_table_t *modules, ucsprof_raw_stack_t *stack)
{
    if (stack->pc != 0 && stack->module_count == 0 &&
        ucsprof_module_table_was_replaced(modules, observation->module_count, stack->pc)) {
        stack->pc = 0;
    }
}

void ucsprof_observation_bind_samples(ucsprof_observation_t *observation,
                                      const ucsprof_module_table_t *modules)
{
    static_assert(UCSPROF_MAX_MODULES <= UINT16_MAX);
    for (unsigned part_index = 0; part_index < UCSPROF_FIXED_PART_COUNT; part_index++) {
        ucsprof_pc_reservoir_t *reservoir = &observation->reservoirs[part_index];

        for (uint32_t i = 0; i < reservoir->count; i++) {
            if (reservoir->module_counts[i] != 0) {
                continue;
            }
            reservoir->module_counts[i] = (uint16_t)modules->count;
            if (ucsprof_module_table_was_replaced(modules, observation->module_count,
                                                  reservoir->pcs[i])) {
                reservoir->pcs[i] = 0;
            }
        }
        discard_if_replaced(observation, modules, &observation->parts[part_index].stack);
    }
    for (unsigned i = 0; i < UCSPROF_EXTRA_CPU_STACKS; i++) {
        discard_if_replaced(observation, modules, &observation->extra_stacks[i]);
    }
    observation->module_count = modules->count;
}

static void bind_stack(ucsprof_raw_stack_t *stack, uint32_t module_count)
{
    if (stack->pc != 0 && stack->module_count == 0) {
        stack->module_count = module_count;
    }
}

void ucsprof_observation_bind_stacks(ucsprof_observation_t *observation,
                                     const ucsprof_module_table_t *modules)
{
    ucsprof_observation_bind_samples(observation, modules);
    for (uint32_t i = 0; i < observation->part_count; i++) {
        bind_stack(&observation->parts[i].stack, modules->count);
    }
    for (unsigned i = 0; i < UCSPROF_EXTRA_CPU_STACKS; i++) {
        bind_stack(&observation->extra_stacks[i], modules->count);
    }
}

void ucsprof_observation_add_fork(ucsprof_observation_t *observation, uint64_t cpu_time,
                                  const ucsprof_raw_stack_t *stack)
{
    ucsprof_part_t *part = ucsprof_observation_get_part(observation, &fork_evidence, stack);

    if (part->weight < (int64_t)cpu_time) {
        observation->on_cpu += cpu_time - (uint64_t)MAX(part->weight, 0);
        part->weight = (int64_t)cpu_time;
    }
}
