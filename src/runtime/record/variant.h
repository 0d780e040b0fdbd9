/* The entry points for scopes have one variant for each mode and clock. */
#ifndef UCSPROF_RUNTIME_RECORD_VARIANT_H
#define UCSPROF_RUNTIME_RECORD_VARIANT_H

#include "common/clock.h"
#include "runtime/base/atomics.h"

#include <ucsprof/abi.h>

#pragma GCC visibility push(hidden)

/* The speed of an unaligned entry point varies by several percent with the code around it. */
#define UCSPROF_ENTRY_POINT [[gnu::aligned(64)]]

/* Returns CLOCK_MONOTONIC, which is not 0. Reading it waits for all earlier instructions, so a
 * record's lookups overlap with the read only if they follow it. */
UCSPROF_HOT uint64_t ucsprof_read_monotonic_early(void)
{
    uint64_t now = ucsprof_read_clock_ns(CLOCK_MONOTONIC);

    if (now == 0) {
        unreachable();
    }
    return now;
}

/* Any variant is correct until the live file is open, because it finds no context. */
typedef struct {
    ucsprof_begin_function_t *begin;
    ucsprof_end_function_t *end;
    ucsprof_record_function_t *unnamed_begin;
    ucsprof_record_function_t *unnamed_end;
    ucsprof_record_function_t *phase;
    void (*enter)(ucsprof_site_t *site);
    void (*leave)(ucsprof_site_t *site);
} ucsprof_variant_t;

#define UCSPROF_VARIANT(name)                                                                     \
    {ucsprof_##name##_begin_scope, ucsprof_##name##_end_scope,    ucsprof_##name##_begin_unnamed, \
     ucsprof_##name##_end_unnamed, ucsprof_##name##_record_phase, ucsprof_##name##_enter_scope,   \
     ucsprof_##name##_leave_scope}

#define UCSPROF_DECLARE_VARIANT(name)                                                       \
    ucsprof_begin_function_t ucsprof_##name##_begin_scope;                                  \
    ucsprof_end_function_t ucsprof_##name##_end_scope;                                      \
    ucsprof_record_function_t ucsprof_##name##_begin_unnamed, ucsprof_##name##_end_unnamed, \
        ucsprof_##name##_record_phase;                                                      \
    void ucsprof_##name##_enter_scope(ucsprof_site_t *site);                                \
    void ucsprof_##name##_leave_scope(ucsprof_site_t *site)

UCSPROF_DECLARE_VARIANT(log_accum); /* with the cycle counter */
UCSPROF_DECLARE_VARIANT(cycles);
UCSPROF_DECLARE_VARIANT(monotonic);
UCSPROF_DECLARE_VARIANT(sampled);

/* Installs the entry points that suit the settings. */
void ucsprof_select_variant(void);

#pragma GCC visibility pop

#endif
