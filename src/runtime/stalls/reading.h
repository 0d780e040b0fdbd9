/* One look at a thread, through /proc and its CPU clocks. The thread is not disturbed. */
#ifndef UCSPROF_RUNTIME_STALLS_READING_H
#define UCSPROF_RUNTIME_STALLS_READING_H

#include "runtime/stalls/waits.h"

#pragma GCC visibility push(hidden)

typedef enum {
    UCSPROF_THREAD_UNKNOWN,
    UCSPROF_THREAD_RUNNABLE, /* on a CPU, or waiting for one */
    UCSPROF_THREAD_BLOCKED
} ucsprof_thread_state_t;

/* Times are in ticks. */
typedef struct {
    uint64_t time;
    ucsprof_usage_t usage;
    uint64_t run_delay_ns; /* on a run queue; a wait is added when it ends */
    uint64_t run_count;    /* times that it got a CPU; 0 if unknown */
    uint32_t fork_sequence;
    ucsprof_thread_state_t state;
    uint64_t blocked_since; /* BLOCKED: 0 if unknown */
    /* BLOCKED: the wait. RUNNABLE: the system call that it is in if it is in the kernel. */
    ucsprof_evidence_t evidence;
} ucsprof_reading_t;

/* Sets `usage`, and the scheduler's counts. Returns false if the thread has exited. */
bool ucsprof_reading_read_counters(ucsprof_reading_t *reading, uint32_t tid);

/* Sets only the scheduler's counts, or leaves them unchanged. */
void ucsprof_reading_read_scheduler(ucsprof_reading_t *reading, uint32_t tid);

/* Returns the thread's voluntary context switches, plus 1 if it is runnable, or 0 if that is
 * unknown. That is the count once the thread has blocked. */
uint64_t ucsprof_read_switches_until_blocked(uint32_t tid);

/* True if the main thread has exited while other threads run. */
bool ucsprof_is_main_thread_zombie(void);

/* Sets `state` and `evidence`. If the thread is blocked, *call tells where its stack is. */
void ucsprof_reading_read_state(ucsprof_reading_t *reading, uint32_t tid,
                                ucsprof_blocked_call_t *call, ucsprof_socket_cache_t *cache);

#pragma GCC visibility pop

#endif
