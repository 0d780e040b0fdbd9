/* Threads' names: from ucsprof_thread_name(), or else from the kernel. */
#ifndef UCSPROF_RUNTIME_THREAD_NAMES_H
#define UCSPROF_RUNTIME_THREAD_NAMES_H

#pragma GCC visibility push(hidden)

/* Reads the running threads' names from /proc, for a snapshot. Needs the lock. */
void ucsprof_threads_refresh_names(void);

#pragma GCC visibility pop

#endif
