/* PROFILE_CLOCK=fast: tells if the calling thread has been preempted. The ticker cannot, since what
 * keeps a thread from its CPU often keeps the ticker from one too. Times are in ticks. */
#ifndef UCSPROF_RUNTIME_STACK_PREEMPTION_H
#define UCSPROF_RUNTIME_STACK_PREEMPTION_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

/* Tells the macros where the word for ucsprof_was_preempted_() is, if the kernel maintains one. */
void ucsprof_preemption_init(void);

/* Returns what ucsprof_was_preempted_() does, and makes that return 0 again. */
bool ucsprof_preemption_rearm(void);

/* Rearms if `begin` was under 1 ms ago, so that no call can have been long. Returns what
 * ucsprof_was_preempted_() then does. Async-signal-safe. */
bool ucsprof_preemption_was_long(uint64_t begin);

/* The next two poll the kernel, with a system call. */

/* Returns the time since a poll last found that the thread had been preempted. */
uint64_t ucsprof_preemption_get_age(void);

/* True if `begin` was over 1 ms ago, and the thread has been preempted or stopped for most of that
 * time. `was_preempted` is from ucsprof_preemption_rearm(). Call it whenever that is true, and at
 * each tick. */
bool ucsprof_preemption_explains_gap(uint64_t begin, bool was_preempted);

#pragma GCC visibility pop

#endif
