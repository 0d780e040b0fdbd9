/* The process lock, which protects all state that threads share. */
#ifndef UCSPROF_RUNTIME_STATE_LOCK_H
#define UCSPROF_RUNTIME_STATE_LOCK_H

#include "runtime/base/assertion.h"
#include "runtime/base/signal_guard.h"

#pragma GCC visibility push(hidden)

/* The lock is recursive. It enters `guard` first, so that no signal handler runs on a thread that
 * holds it. The recording path takes it only to allocate a block. */
void ucsprof_lock(ucsprof_signal_guard_t *guard);
void ucsprof_unlock(const ucsprof_signal_guard_t *guard);

/* Releases the lock and every signal guard of a thread whose calls have been abandoned. */
void ucsprof_unlock_all(void);

/* True if the calling thread holds the lock. */
bool ucsprof_lock_is_held(void);

#define ASSERT_LOCK_HELD() ASSERT(ucsprof_lock_is_held())

#pragma GCC visibility pop

#endif
