/* Names the system call of a thread that is running in the kernel, about which /proc says nothing.
 *
 * The stack pointer at the begin of the innermost scope is known, and the word below it is the
 * return address of the call that the scope's function is making. The call instruction gives the
 * callee, whose own call is the next return address that lies within it, and so on down to a system
 * call wrapper of libc. This works on x86-64, for direct calls. */
#ifndef UCSPROF_RUNTIME_STALLS_CALL_CHAIN_H
#define UCSPROF_RUNTIME_STALLS_CALL_CHAIN_H

#include "runtime/stalls/modules.h"

#pragma GCC visibility push(hidden)

typedef struct {
    uint32_t number;
    uint64_t pc; /* with `sp`, the registers at the wrapper's entry */
    uint64_t sp;
} ucsprof_kernel_call_t;

/* Returns false if the chain from `scope_sp` does not end at a wrapper. The result describes the
 * thread's latest call, so it holds only while the thread is known to be in the kernel. */
bool ucsprof_call_chain_find(const ucsprof_module_table_t *modules, uint64_t scope_sp,
                             ucsprof_kernel_call_t *call);

#pragma GCC visibility pop

#endif
