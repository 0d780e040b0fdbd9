/* Samples the stack of one running thread with a perf event, which sends it no signal. The kernel
 * discards a sample that falls in kernel mode, so the count also measures the time in user mode. */
#ifndef UCSPROF_RUNTIME_STALLS_STACK_SAMPLER_H
#define UCSPROF_RUNTIME_STALLS_STACK_SAMPLER_H

#include "runtime/stalls/evidence.h"

#pragma GCC visibility push(hidden)

/* Starts zeroed. */
typedef struct {
    struct perf_event_mmap_page *page; /* nullptr while it is closed */
    uint64_t period_ns;                /* of the thread's time on a CPU */
} ucsprof_stack_sampler_t;

/* Returns 0 or an errno. */
int ucsprof_stack_sampler_open(ucsprof_stack_sampler_t *sampler, uint32_t tid, uint64_t period_ns);

void ucsprof_stack_sampler_close(ucsprof_stack_sampler_t *sampler);

/* True if samples may have been lost since the buffer was last empty. */
bool ucsprof_stack_sampler_is_full(const ucsprof_stack_sampler_t *sampler);

/* Removes the oldest sample and stores it in *stack. Returns false if there is none up to
 * `max_time`, which is in ticks. */
bool ucsprof_stack_sampler_next(ucsprof_stack_sampler_t *sampler, uint64_t max_time,
                                uintptr_t stack_top, ucsprof_raw_stack_t *stack);

#pragma GCC visibility pop

#endif
