/* Finds out what a blocked thread waits for, from its system call's arguments. */
#ifndef UCSPROF_RUNTIME_STALLS_WAITS_H
#define UCSPROF_RUNTIME_STALLS_WAITS_H

#include "runtime/stalls/evidence.h"

#pragma GCC visibility push(hidden)

/* The contents of /proc/self/task/TID/syscall. */
typedef struct {
    long number; /* -1 if the thread is blocked outside any system call */
    uint64_t arguments[6];
    uint64_t sp;
    uint64_t pc;
} ucsprof_blocked_call_t;

/* The latest socket that a thread has waited for. Naming one needs the proxy thread. */
typedef struct {
    char link[32];
    char name[160];
} ucsprof_socket_cache_t;

/* Fills in the zeroed *evidence, except for the holder's context and scopes. The result is valid
 * only if the thread has not run meanwhile. */
void ucsprof_wait_describe(ucsprof_evidence_t *evidence, uint32_t tid,
                           const ucsprof_blocked_call_t *call, ucsprof_socket_cache_t *cache);

/* Returns the live thread of this process that owns the pthread mutex at `address`, or 0. */
uint32_t ucsprof_mutex_read_holder(uint64_t address);

#pragma GCC visibility pop

#endif
