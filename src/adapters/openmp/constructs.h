/* The sites of OpenMP constructs. analysis/imbalance.c relies on their names and their domain. */
#ifndef UCSPROF_ADAPTERS_OPENMP_CONSTRUCTS_H
#define UCSPROF_ADAPTERS_OPENMP_CONSTRUCTS_H

#include "adapters/adapter.h"
#include "adapters/resolve/resolve.h"

typedef enum {
    CONSTRUCT_PARALLEL,
    CONSTRUCT_IMPLICIT_TASK,
    CONSTRUCT_JOIN_WAIT,
    CONSTRUCT_LOOP,
    CONSTRUCT_SECTIONS,
    CONSTRUCT_TASK,
    CONSTRUCT_BARRIER_WAIT,
    CONSTRUCT_TASK_WAIT,
    CONSTRUCT_LOCK_WAIT,
    CONSTRUCT_CRITICAL_WAIT,
    CONSTRUCT_ORDERED_WAIT,
    CONSTRUCT_ATOMIC_WAIT
} construct_t;

/* Returns an address inside the call that returns to `return_address`, which may be nullptr. */
static inline const void *get_call_address(const void *return_address)
{
    return return_address ? (const char *)return_address - 1 : nullptr;
}

[[gnu::visibility("hidden")]] extern const callee_t construct_callees[];

/* `address` is in the construct's code, or nullptr if unknown. Never returns nullptr. */
static inline ucsprof_site_t *construct_get_site(construct_t construct, const void *address)
{
    return resolve_call_site(&construct_callees[construct], (void *)((uintptr_t)address + 1));
}

#endif
