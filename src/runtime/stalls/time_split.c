/* Scales the weights of an observation to the totals that the kernel has measured. */
#include "runtime/stalls/time_split.h"

#include "runtime/stalls/ticks.h"

#include <sys/param.h>

/* Readings stand for time that they did not cover only if they cover at least 1 in this much. */
constexpr unsigned MAX_EXTRAPOLATION = 4;

/* With this many waits, the readings are a sample of them. With fewer, others may have been missed.
 */
constexpr unsigned MIN_SAMPLED_WAITS = 3;
constexpr unsigned MAX_WAIT_EXTRAPOLATION = 10;

/* Interrupts, the sampler itself and its period make user code look like kernel time up to this. */
constexpr unsigned KERNEL_NOISE_DIVISOR = 16;
constexpr uint64_t KERNEL_NOISE_NS = 400'000;

/* A remainder up to 1 in this much of the stall is within the error of the measurement. */
constexpr unsigned REMAINDER_DIVISOR = 50;

static void add_share(ucsprof_time_split_t *split, ucsprof_cause_t cause, ucsprof_object_t object,
                      const ucsprof_part_t *part, int64_t time)
{
    if (time > 0) {
        split->shares[split->count++] = (ucsprof_share_t){cause, object, part, (uint64_t)time};
    }
}

static uint64_t sum_shares(const ucsprof_time_split_t *split, uint32_t first)
{
    uint64_t sum = 0;

    for (uint32_t i = first; i < split->count; i++) {
        sum += split->shares[i].time;
    }
    return sum;
}

/* Adds a share for each weight of at least `min_weight` with the given `is_on_cpu`. The user part
 * has no minimum. Returns the sum. */
static uint64_t add_weights(ucsprof_time_split_t *split, const ucsprof_observation_t *observation,
                            bool is_on_cpu, int64_t min_weight)
{
    uint32_t first = split->count;

    for (uint32_t i = 0; i < observation->part_count; i++) {
        const ucsprof_part_t *part = &observation->parts[i];

        if (part->evidence.is_on_cpu == is_on_cpu &&
            (part->weight >= min_weight || i == UCSPROF_USER_PART)) {
            add_share(split, part->evidence.cause, part->evidence.object, part, part->weight);
        }
    }
    for (ucsprof_cause_t cause = 0; cause < UCSPROF_CAUSE_COUNT; cause++) {
        if (observation->evicted_weights[is_on_cpu][cause] >= min_weight) {
            add_share(split, cause, UCSPROF_OBJECT_NONE, nullptr,
                      observation->evicted_weights[is_on_cpu][cause]);
        }
    }
    return sum_shares(split, first);
}

/* Makes the shares from `first` on add up to at most `total`. */
static void scale_shares(ucsprof_time_split_t *split, uint32_t first, uint64_t total)
{
    double factor = (double)total / (double)MAX(sum_shares(split, first), 1);

    for (uint32_t i = first; i < split->count; i++) {
        split->shares[i].time = (uint64_t)((double)split->shares[i].time * factor);
    }
}

static void split_on_cpu(ucsprof_time_split_t *split, const ucsprof_observation_t *observation,
                         uint64_t total)
{
    uint64_t noise =
        observation->on_cpu / KERNEL_NOISE_DIVISOR + ucsprof_ns_to_ticks(KERNEL_NOISE_NS);
    uint32_t first = split->count;

    add_weights(split, observation, true, (int64_t)noise);
    scale_shares(split, first,
                 observation->on_cpu * MAX_EXTRAPOLATION >= total ? total : observation->on_cpu);
}

static void split_off_cpu(ucsprof_time_split_t *split, const ucsprof_observation_t *observation,
                          const ucsprof_call_times_t *times, uint64_t total)
{
    uint32_t first = split->count;
    uint64_t weight = add_weights(split, observation, false, 0);
    /* If the buffer of switches has overflowed, their division is an estimate, which must not
     * displace a wait that was observed. */
    uint64_t switched_out = MIN(times->preempted, ucsprof_subtract_saturating(total, weight));
    uint64_t stopped = MIN(observation->stopped, total - switched_out);
    uint64_t preempted =
        MIN(MAX(observation->run_delay + observation->queued, switched_out), total - stopped);
    uint64_t blocked = total - stopped - preempted;
    uint64_t unexplained = ucsprof_subtract_saturating(blocked, weight);
    uint64_t throttled = MIN(times->throttled, preempted + unexplained);

    /* Depending on the kernel's version, throttling counts as a wait for a CPU or as neither. */
    blocked -= MIN(throttled, unexplained);
    preempted -= throttled - MIN(throttled, unexplained);
    if (weight > blocked || (observation->wait_count >= MIN_SAMPLED_WAITS &&
                             weight * MAX_WAIT_EXTRAPOLATION >= blocked)) {
        scale_shares(split, first, blocked);
    }
    add_share(split, UCSPROF_CAUSE_PREEMPTED, UCSPROF_OBJECT_NONE, nullptr, (int64_t)preempted);
    add_share(split, UCSPROF_CAUSE_STOPPED, UCSPROF_OBJECT_SIGNAL, nullptr, (int64_t)stopped);
    add_share(split, UCSPROF_CAUSE_STOPPED, UCSPROF_OBJECT_QUOTA, nullptr, (int64_t)throttled);
}

static bool is_same_activity(const ucsprof_share_t *a, const ucsprof_share_t *b)
{
    return a->part != nullptr && b->part != nullptr
               ? ucsprof_evidence_is_same_activity(&a->part->evidence, &b->part->evidence)
               : a->cause == UCSPROF_CAUSE_PAGE_FAULTS && b->cause == a->cause;
}

/* Adds up the times on and off a CPU of page faults, and of one system call. The result keeps the
 * first part that has a stack. */
static void merge_shares(ucsprof_time_split_t *split)
{
    for (uint32_t i = 0; i < split->count; i++) {
        ucsprof_share_t *share = &split->shares[i];

        for (uint32_t k = split->count - 1; k > i; k--) {
            const ucsprof_share_t *other = &split->shares[k];

            if (is_same_activity(share, other)) {
                share->time += other->time;
                share->part = share->part && share->part->stack.pc != 0 ? share->part : other->part;
                split->shares[k] = split->shares[--split->count];
            }
        }
    }
}

/* An insertion sort, since qsort() may call malloc(). */
static void sort_shares(ucsprof_time_split_t *split)
{
    for (uint32_t i = 1; i < split->count; i++) {
        ucsprof_share_t share = split->shares[i];
        uint32_t index = i;

        for (; index > 0 && split->shares[index - 1].time < share.time; index--) {
            split->shares[index] = split->shares[index - 1];
        }
        split->shares[index] = share;
    }
}

void ucsprof_time_split_compute(ucsprof_time_split_t *split,
                                const ucsprof_observation_t *observation,
                                const ucsprof_call_times_t *times)
{
    uint64_t off_cpu =
        MIN(times->has_switches ? times->blocked + times->preempted : observation->off_cpu,
            times->duration);
    uint64_t on_cpu = times->duration - off_cpu;
    uint64_t remainder;

    split->count = 0;
    split_on_cpu(split, observation,
                 times->has_switches ? on_cpu : MIN(observation->on_cpu, on_cpu));
    split_off_cpu(split, observation, times, off_cpu);
    merge_shares(split);
    sort_shares(split);
    while (split->count > 0 && split->shares[split->count - 1].time <= times->duration / 1000) {
        split->count--;
    }
    remainder = ucsprof_subtract_saturating(times->duration, sum_shares(split, 0));
    if (split->count > 0 && remainder <= times->duration / REMAINDER_DIVISOR) {
        split->shares[0].time += remainder;
    }
}
