/* Finds the rank and the job of this process in the environment of a parallel launcher. */
#ifndef UCSPROF_RUNTIME_STATE_LAUNCHER_H
#define UCSPROF_RUNTIME_STATE_LAUNCHER_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

typedef struct {
    uint32_t rank_plus_1; /* 0 if no launcher started the process */
    uint32_t job_size;    /* 0 if unknown */
    char job[128];        /* equal in all ranks of one launch; empty if unknown */
} ucsprof_launch_t;

/* `get_variable` is like getenv(). */
ucsprof_launch_t ucsprof_launch_detect(char *(*get_variable)(const char *name));

#pragma GCC visibility pop

#endif
