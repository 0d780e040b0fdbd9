/* The names of the constructs. */
#include "adapters/openmp/constructs.h"

#define CONSTRUCT(construct, text, site_kind, has_location) \
    [construct] = {.name = "omp " text,                     \
                   .domain = "openmp",                      \
                   .kind = UCS_PROFILE_TYPE_##site_kind,    \
                   .id = (construct) + 1,                   \
                   .has_location_in_name = (has_location)}

const callee_t construct_callees[] = {
    CONSTRUCT(CONSTRUCT_PARALLEL, "parallel", SCOPE, true),
    CONSTRUCT(CONSTRUCT_IMPLICIT_TASK, "implicit task", SCOPE, true),
    CONSTRUCT(CONSTRUCT_JOIN_WAIT, "join wait", SPAN, true),
    CONSTRUCT(CONSTRUCT_LOOP, "loop", SCOPE, true),
    CONSTRUCT(CONSTRUCT_SECTIONS, "sections", SCOPE, true),
    CONSTRUCT(CONSTRUCT_TASK, "task", SCOPE, true),
    CONSTRUCT(CONSTRUCT_BARRIER_WAIT, "barrier wait", SCOPE, false),
    CONSTRUCT(CONSTRUCT_TASK_WAIT, "task wait", SCOPE, false),
    CONSTRUCT(CONSTRUCT_LOCK_WAIT, "lock wait", SCOPE, false),
    CONSTRUCT(CONSTRUCT_CRITICAL_WAIT, "critical wait", SCOPE, false),
    CONSTRUCT(CONSTRUCT_ORDERED_WAIT, "ordered wait", SCOPE, false),
    CONSTRUCT(CONSTRUCT_ATOMIC_WAIT, "atomic wait", SCOPE, false),
};
