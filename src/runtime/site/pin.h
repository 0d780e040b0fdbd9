/* Keeps a sweep from freeing the names and site items that a thread is using. It is a
 * reader-writer lock whose readers need no system call, and whose writer gives up. */
#ifndef UCSPROF_RUNTIME_SITE_PIN_H
#define UCSPROF_RUNTIME_SITE_PIN_H

#pragma GCC visibility push(hidden)

/* Waits while a sweep runs. Async-signal-safe. */
void ucsprof_registry_pin(void);
void ucsprof_registry_unpin(void);

/* Calls `sweep` under the process lock, at a moment when nothing is pinned. Does nothing if that
 * does not come within about 50 ms, or another thread is sweeping. Signals must be blocked. */
void ucsprof_registry_run_unpinned(void (*sweep)(void));

#pragma GCC visibility pop

#endif
