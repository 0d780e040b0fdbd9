/* Protects the runtime's slow paths from signal handlers that record or jump out, from thread
 * cancellation and from floating-point traps. Also preserves errno. */
#ifndef UCSPROF_RUNTIME_BASE_SIGNAL_GUARD_H
#define UCSPROF_RUNTIME_BASE_SIGNAL_GUARD_H

#include <signal.h>

#pragma GCC visibility push(hidden)

/* The rest of the host's state is thread-local, and only the outermost guard saves it. */
typedef struct {
    int saved_errno;
} ucsprof_signal_guard_t;

/* These nest. */
void ucsprof_signal_guard_enter(ucsprof_signal_guard_t *guard);
void ucsprof_signal_guard_exit(const ucsprof_signal_guard_t *guard);

/* Exits all of the calling thread's guards, whose stack frames are gone. */
void ucsprof_signal_guard_exit_all(void);

/* Removes `signal_number` from the mask that the outermost guard restores. Returns true if it was
 * in that mask. */
bool ucsprof_signal_guard_unblock(int signal_number);

#pragma GCC visibility pop

#endif
