/* Compares evidence, and copies stacks. */
#include "runtime/stalls/evidence.h"

#include "runtime/stalls/sources.h"

#include <string.h>
#include <sys/param.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc defines it.
extern void *__libc_stack_end;

bool ucsprof_evidence_is_same_activity(const ucsprof_evidence_t *a, const ucsprof_evidence_t *b)
{
    return a->cause == b->cause && a->object == b->object &&
           a->system_call_plus_1 == b->system_call_plus_1 && a->fd_plus_1 == b->fd_plus_1 &&
           a->address == b->address && a->holder_tid == b->holder_tid &&
           strcmp(a->path, b->path) == 0;
}

size_t ucsprof_raw_stack_get_limit(uint64_t sp, uintptr_t stack_top)
{
    /* A top that is below `sp` wraps around. */
    return MIN(MIN((uintptr_t)__libc_stack_end - sp, stack_top - sp), UCSPROF_MAX_STACK_BYTES);
}

void ucsprof_raw_stack_capture(ucsprof_raw_stack_t *stack, uint64_t pc, uint64_t sp,
                               uintptr_t stack_top)
{
    stack->pc = pc;
    stack->register_mask = UINT64_C(1) << UCSPROF_SP_REGISTER;
    stack->registers[UCSPROF_SP_REGISTER] = sp;
    stack->size =
        ucsprof_read_memory(stack->memory, sp, ucsprof_raw_stack_get_limit(sp, stack_top));
}

void ucsprof_raw_stack_copy(ucsprof_raw_stack_t *destination, const ucsprof_raw_stack_t *source)
{
    memcpy(destination, source, offsetof(ucsprof_raw_stack_t, memory) + source->size);
    destination->module_count = 0;
}
