/* Starts, wakes and ends the runtime's own threads. Each starts only if the settings need it. */
#ifndef UCSPROF_RUNTIME_STATE_BACKGROUND_THREAD_H
#define UCSPROF_RUNTIME_STATE_BACKGROUND_THREAD_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

/* Runs run(argument) on a detached thread. The caller must be inside a signal guard, whose signal
 * mask the thread inherits. `purpose` completes the warning "cannot start a thread for".
 * Returns false after that warning. */
bool ucsprof_background_thread_start(void *(*run)(void *), void *argument, const char *purpose);

/* Gives the calling thread precise timers and a short time slice, with which the scheduler runs it
 * at once on a busy core. */
void ucsprof_background_thread_request_short_slice(void);

/* True if the caller must return: the live file is lost, or only background threads are left.
 * After main() calls pthread_exit(), the process exits with its last thread, which must not wait
 * for ours. */
bool ucsprof_background_thread_should_exit(void);

/* Sleeps while *futex equals `value`, for at most `timeout_ns`. */
void ucsprof_futex_wait(uint32_t *futex, uint32_t value, uint64_t timeout_ns);

/* Wakes one waiter. Preserves errno. */
void ucsprof_futex_wake(uint32_t *futex);

/* Tells the writer thread that it has work. Async-signal-safe. */
void ucsprof_writer_thread_wake(void);

/* The writer thread's side: sleeps for at most `timeout_ns`. Returns true if it was woken. */
bool ucsprof_writer_thread_wait(uint64_t timeout_ns);

/* For a thread whose function is abandoned. Does nothing unless it is a background thread. */
void ucsprof_background_thread_note_exit(void);

bool ucsprof_background_threads_have_exited(void);

#pragma GCC visibility pop

#endif
