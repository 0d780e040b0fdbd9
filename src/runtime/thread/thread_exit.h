/* Finishes a thread's context when the thread exits. */
#ifndef UCSPROF_RUNTIME_THREAD_THREAD_EXIT_H
#define UCSPROF_RUNTIME_THREAD_THREAD_EXIT_H

#pragma GCC visibility push(hidden)

/* Installs the thread-local destructor. Returns 0 or an errno. */
int ucsprof_threads_prepare(void);

#pragma GCC visibility pop

#endif
