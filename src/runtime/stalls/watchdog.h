/* PROFILE_EXTRA=stalls: a thread that finds the cause of each unusually long call. It sends no
 * signal, and adds nothing to the fast path of a record. docs/stalls.md describes what it reports.
 */
#ifndef UCSPROF_RUNTIME_STALLS_WATCHDOG_H
#define UCSPROF_RUNTIME_STALLS_WATCHDOG_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

/* Starts the watchdog if the settings ask for it and it is not running. Needs a signal guard. */
void ucsprof_watchdog_start(void);

/* Waits until every call that has ended so far has been judged and stored, for at most a second.
 * Does nothing if the caller holds the lock, which the watchdog needs. */
void ucsprof_watchdog_flush(void);

/* For the fork handlers of the parent. `pc` and `sp` are those of the first one's caller. */
void ucsprof_watchdog_begin_fork(uint64_t pc, uint64_t sp);
void ucsprof_watchdog_end_fork(void);

#pragma GCC visibility pop

#endif
