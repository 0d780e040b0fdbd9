/* Saves and restores the floating-point environment. <fenv.h> would need libm. */
#include "runtime/base/fp_guard.h"

#if defined(__x86_64__)

/* All exceptions masked, round to nearest. The runtime uses no x87 instruction. */
constexpr unsigned DEFAULT_MXCSR = 0x1f80;
constexpr unsigned MXCSR_FLAGS = 0x3f;

void ucsprof_fp_guard_enter(ucsprof_fp_guard_t *guard)
{
    guard->control = __builtin_ia32_stmxcsr();
    if ((guard->control & ~MXCSR_FLAGS) != DEFAULT_MXCSR) {
        __builtin_ia32_ldmxcsr(DEFAULT_MXCSR);
    }
}

void ucsprof_fp_guard_exit(const ucsprof_fp_guard_t *guard)
{
    if (__builtin_ia32_stmxcsr() != guard->control) {
        __builtin_ia32_ldmxcsr((unsigned)guard->control);
    }
}

#elif defined(__aarch64__)

void ucsprof_fp_guard_enter(ucsprof_fp_guard_t *guard)
{
    __asm__ __volatile__("mrs %0, fpcr; mrs %1, fpsr" : "=r"(guard->control), "=r"(guard->status));
    if (guard->control != 0) {
        __asm__ __volatile__("msr fpcr, xzr" ::: "memory");
    }
}

void ucsprof_fp_guard_exit(const ucsprof_fp_guard_t *guard)
{
    if (guard->control != 0) {
        __asm__ __volatile__("msr fpcr, %0" ::"r"(guard->control) : "memory");
    }
    __asm__ __volatile__("msr fpsr, %0" ::"r"(guard->status) : "memory");
}

#else

/* On other processors the environment is left as the host set it. */
void ucsprof_fp_guard_enter(ucsprof_fp_guard_t *guard)
{
    *guard = (ucsprof_fp_guard_t){};
}

void ucsprof_fp_guard_exit(const ucsprof_fp_guard_t *)
{
}

#endif
