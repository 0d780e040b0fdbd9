/* Hides floating-point arithmetic from the host. Inside the guard no exception traps, even after
 * feenableexcept(), and rounding is to nearest. On exit the sticky flags are restored too. */
#ifndef UCSPROF_RUNTIME_BASE_FP_GUARD_H
#define UCSPROF_RUNTIME_BASE_FP_GUARD_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

typedef struct {
    uint64_t control;
    uint64_t status;
} ucsprof_fp_guard_t;

/* These nest. The compiler may move arithmetic on registers across either call, so the guarded
 * code must load its operands from memory or be a function that is not inlined. */
void ucsprof_fp_guard_enter(ucsprof_fp_guard_t *guard);
void ucsprof_fp_guard_exit(const ucsprof_fp_guard_t *guard);

#pragma GCC visibility pop

#endif
