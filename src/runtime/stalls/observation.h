/* The evidence about one long call, added up over the intervals between readings of its thread.
 *
 * The kernel's counters give exact totals of the time on a CPU, waiting for one, and blocked. The
 * readings and stack samples give only weights, by which time_split.c divides those totals. Times
 * and weights are in ticks. */
#ifndef UCSPROF_RUNTIME_STALLS_OBSERVATION_H
#define UCSPROF_RUNTIME_STALLS_OBSERVATION_H

#include "runtime/stalls/modules.h"
#include "runtime/stalls/reading.h"

#pragma GCC visibility push(hidden)

constexpr unsigned UCSPROF_MAX_PARTS = 10;
constexpr unsigned UCSPROF_MAX_SAMPLES = 128;
constexpr unsigned UCSPROF_EXTRA_CPU_STACKS = 2;

/* These two parts always exist. */
enum {
    UCSPROF_USER_PART,
    UCSPROF_FAULT_PART,
    UCSPROF_FIXED_PART_COUNT
};

typedef struct {
    ucsprof_evidence_t evidence;
    int64_t weight;      /* of kernel time: sampling noise can make it negative */
    int64_t scopes_vote; /* the majority vote for evidence.holder_scopes */
    ucsprof_raw_stack_t stack;
} ucsprof_part_t;

/* A uniform sample of a part's program counters. */
typedef struct {
    uint64_t weight; /* of all that were offered */
    uint32_t count;
    uint64_t pcs[UCSPROF_MAX_SAMPLES];
    uint16_t module_counts[UCSPROF_MAX_SAMPLES]; /* as in ucsprof_raw_stack_t */
} ucsprof_pc_reservoir_t;

typedef struct {
    uint64_t on_cpu;
    uint64_t off_cpu;
    uint64_t run_delay;    /* of waits for a CPU that have ended */
    uint64_t queued;       /* in the wait for a CPU that is in progress */
    uint64_t maybe_queued; /* time off a CPU just before `queued`, with no sign of another wait */
    uint64_t stopped;
    uint64_t minor_faults;
    uint64_t major_faults;
    uint32_t wait_count;     /* distinct waits that readings have found */
    uint64_t pending_cpu;    /* without stack samples: the time since the last timer tick */
    uint64_t pending_faults; /* and the page faults in it */
    uint64_t random_state;
    uint32_t module_count; /* of the module table at the latest binding of the samples */
    /* By is_on_cpu and cause: the weights of parts that had to give way to others. */
    int64_t evicted_weights[2][UCSPROF_CAUSE_COUNT];
    ucsprof_pc_reservoir_t reservoirs[UCSPROF_FIXED_PART_COUNT];
    uint32_t part_count;
    ucsprof_part_t parts[UCSPROF_MAX_PARTS];
    ucsprof_raw_stack_t extra_stacks[UCSPROF_EXTRA_CPU_STACKS]; /* of the user part */
} ucsprof_observation_t;

/* The time between two readings. */
typedef struct {
    const ucsprof_reading_t *first;
    const ucsprof_reading_t *last;
    uint64_t max_length; /* beyond this the watchdog was late, and may have missed other waits */
    uint64_t stopped;    /* an upper bound of the time for which the process was stopped */
    bool is_sampled;     /* a stack sampler ran throughout */
    uint64_t user_time;  /* is_sampled: the samples times their period */
} ucsprof_interval_t;

void ucsprof_observation_init(ucsprof_observation_t *observation, uint64_t seed);

/* Adds the time from the call's `begin` to the first reading, as far as it is known. `stopped` is
 * the part of it for which the process was stopped. */
void ucsprof_observation_add_head(ucsprof_observation_t *observation, uint64_t begin,
                                  const ucsprof_reading_t *first, uint64_t stopped);

void ucsprof_observation_add_interval(ucsprof_observation_t *observation,
                                      const ucsprof_interval_t *interval);

/* Adds a stack sample of user mode to one of the fixed parts. `weight` is the sampling period. */
void ucsprof_observation_add_sample(ucsprof_observation_t *observation, unsigned part_index,
                                    const ucsprof_raw_stack_t *stack, uint64_t weight);

/* Finds or creates the part for `evidence`. It gets `stack`, unless that is nullptr or it has one.
 */
ucsprof_part_t *ucsprof_observation_get_part(ucsprof_observation_t *observation,
                                             const ucsprof_evidence_t *evidence,
                                             const ucsprof_raw_stack_t *stack);

/* `modules` has just been refreshed. Its entries name the samples that have been added since the
 * previous call, even if the call goes on to replace a library. A sample in a library that was
 * replaced in that interval may be of either one, so its pc becomes 0. */
void ucsprof_observation_bind_samples(ucsprof_observation_t *observation,
                                      const ucsprof_module_table_t *modules);

/* Binds the samples, and likewise the stacks. */
void ucsprof_observation_bind_stacks(ucsprof_observation_t *observation,
                                     const ucsprof_module_table_t *modules);

/* The thread has measured `cpu_time` in a fork(), during which the watchdog is usually blocked. */
void ucsprof_observation_add_fork(ucsprof_observation_t *observation, uint64_t cpu_time,
                                  const ucsprof_raw_stack_t *stack);

#pragma GCC visibility pop

#endif
