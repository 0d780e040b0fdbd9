/* The watchdog opens files thousands of times a second, while the program may close or reuse any
 * descriptor. So it has a descriptor table of its own, and this second thread, which shares the
 * program's table, does whatever needs that: growing the live file, warnings, naming sockets, and
 * running the exit handlers if it is the last thread. */
#ifndef UCSPROF_RUNTIME_STALLS_PROXY_H
#define UCSPROF_RUNTIME_STALLS_PROXY_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

constexpr unsigned UCSPROF_EXIT_CHECK_MS = 1000;

/* Starts the proxy thread, which starts the watchdog on run(). Needs a signal guard. run() must
 * return once ucsprof_proxy_is_stopping() is true. Waits briefly until run() has called
 * ucsprof_proxy_report_ready(), since on a busy core a new thread would miss the first stalls. */
void ucsprof_proxy_start(void (*run)(void));
void ucsprof_proxy_report_ready(void);

bool ucsprof_proxy_is_stopping(void);

/* The watchdog must call this at least every UCSPROF_EXIT_CHECK_MS or so, without the lock. Makes
 * ucsprof_proxy_is_stopping() true once the program's last thread has exited. */
void ucsprof_proxy_check_exit(void);

/* For the watchdog: returns true if the process has been stopped since the previous call. Only a
 * request or a stop wakes the proxy thread, so its context switches show that. */
bool ucsprof_proxy_detect_stop(void);

/* For the watchdog, without the lock: calls function(argument) on the proxy thread, and waits. */
void ucsprof_proxy_call(void (*function)(void *), void *argument);

/* Makes both threads exit. The proxy can miss one call, so repeat it until they have. */
void ucsprof_proxy_stop(void);

#pragma GCC visibility pop

#endif
