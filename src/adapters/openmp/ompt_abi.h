/* The part of OMPT, the tool interface of OpenMP 5, that the adapter uses. The specification fixes
 * these values. They are declared here because GCC has no <omp-tools.h>. */
#ifndef UCSPROF_ADAPTERS_OPENMP_OMPT_ABI_H
#define UCSPROF_ADAPTERS_OPENMP_OMPT_ABI_H

#include <stdint.h>

typedef union {
    uint64_t value;
    void *pointer;
} ompt_data_t;

enum {
    OMPT_CALLBACK_PARALLEL_BEGIN = 3,
    OMPT_CALLBACK_PARALLEL_END = 4,
    OMPT_CALLBACK_TASK_CREATE = 5,
    OMPT_CALLBACK_TASK_SCHEDULE = 6,
    OMPT_CALLBACK_IMPLICIT_TASK = 7,
    OMPT_CALLBACK_SYNC_REGION_WAIT = 16,
    OMPT_CALLBACK_WORK = 20,
    OMPT_CALLBACK_MUTEX_ACQUIRE = 26,
    OMPT_CALLBACK_MUTEX_ACQUIRED = 27
};

enum {
    OMPT_SCOPE_BEGIN = 1,
    OMPT_SCOPE_END = 2
};

enum {
    OMPT_SYNC_BARRIER_IMPLICIT = 2, /* before OpenMP 5.1, also the final barrier */
    OMPT_SYNC_TASKWAIT = 5,
    OMPT_SYNC_TASKGROUP = 6,
    OMPT_SYNC_BARRIER_PARALLEL = 9,
    OMPT_SYNC_BARRIER_TEAMS = 10
};

enum {
    OMPT_WORK_LOOP = 1,
    OMPT_WORK_SECTIONS = 2,
    OMPT_WORK_LOOP_STATIC = 10, /* then dynamic and guided */
    OMPT_WORK_LOOP_OTHER = 13
};

enum {
    OMPT_MUTEX_CRITICAL = 5,
    OMPT_MUTEX_ATOMIC = 6,
    OMPT_MUTEX_ORDERED = 7
};

enum {
    OMPT_STATUS_COMPLETE = 1,
    OMPT_STATUS_YIELD = 2,
    OMPT_STATUS_CANCEL = 3,
    OMPT_STATUS_DETACH = 4,
    OMPT_STATUS_SWITCH = 7
};

enum {
    OMPT_TASK_IMPLICIT = 0x2,
    OMPT_TASK_EXPLICIT = 0x4,
    OMPT_PARALLEL_LEAGUE = 0x40000000
};

typedef void ompt_function_t(void);
typedef ompt_function_t *ompt_lookup_t(const char *name);
typedef int ompt_set_callback_t(int event, ompt_function_t *callback);

typedef struct {
    int (*initialize)(ompt_lookup_t *lookup, int initial_device, ompt_data_t *tool_data);
    void (*finalize)(ompt_data_t *tool_data);
    ompt_data_t tool_data;
} ompt_tool_t;

#endif
