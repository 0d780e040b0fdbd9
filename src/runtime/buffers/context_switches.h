/* PROFILE_EXTRA=switches: the kernel's records of when a thread was off the CPU, and why. */
#ifndef UCSPROF_RUNTIME_BUFFERS_CONTEXT_SWITCHES_H
#define UCSPROF_RUNTIME_BUFFERS_CONTEXT_SWITCHES_H

#include "runtime/buffers/ring.h"

#pragma GCC visibility push(hidden)

typedef struct {
    struct perf_event_mmap_page *page; /* nullptr unless switches are being recorded */
    uint64_t off_cpu_ns;               /* get_off_cpu_ns() at the last drain */
} ucsprof_context_switches_t;

/* Starts recording the calling thread's switches, if the settings ask for them. */
void ucsprof_context_switches_start(ucsprof_context_switches_t *switches);
void ucsprof_context_switches_stop(ucsprof_context_switches_t *switches);

/* Writes the switches up to `now` to `ring`, and adds them to the open scopes of `stack`. */
void ucsprof_context_switches_drain(ucsprof_context_switches_t *switches, ucsprof_stack_t *stack,
                                    ucsprof_ring_t *ring, uint64_t now);

/* For another thread: returns the CLOCK_MONOTONIC time at which this one blocked, or 0 if the
 * latest record does not say that it is blocked. */
uint64_t ucsprof_context_switches_peek_blocked(const ucsprof_context_switches_t *switches);

#pragma GCC visibility pop

#endif
