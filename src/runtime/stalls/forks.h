/* Measures a fork() from the fork handlers. The kernel keeps the watchdog from writing to memory or
 * reading stacks for most of that call. */
#ifndef UCSPROF_RUNTIME_STALLS_FORKS_H
#define UCSPROF_RUNTIME_STALLS_FORKS_H

#include "runtime/stalls/evidence.h"

#pragma GCC visibility push(hidden)

/* The calling thread, whose watch is `watch`, is about to fork. `pc` and `sp` are those of the fork
 * handler's caller. Both functions preserve errno. */
void ucsprof_fork_begin(ucsprof_watch_t *watch, uint64_t pc, uint64_t sp);

/* In the parent. */
void ucsprof_fork_end(ucsprof_watch_t *watch);

/* For the watchdog: copies the stack of the process's latest fork() if thread `tid` made that, and
 * else sets stack->pc to 0. */
void ucsprof_fork_read_stack(uint32_t tid, ucsprof_raw_stack_t *stack);

#pragma GCC visibility pop

#endif
