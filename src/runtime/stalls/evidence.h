/* What the watchdog knows about one activity of a thread, such as a wait for one mutex. */
#ifndef UCSPROF_RUNTIME_STALLS_EVIDENCE_H
#define UCSPROF_RUNTIME_STALLS_EVIDENCE_H

#include "format/stall_fields.h"
#include "runtime/buffers/watch.h"

#pragma GCC visibility push(hidden)

constexpr size_t UCSPROF_MAX_STACK_BYTES = 8192;
constexpr unsigned UCSPROF_MAX_REGISTERS = 32;
constexpr size_t UCSPROF_MAX_PATH_SIZE = 320;

#ifdef __x86_64__
constexpr unsigned UCSPROF_SP_REGISTER = 7;
#else
constexpr unsigned UCSPROF_SP_REGISTER = 31;
#endif

typedef struct {
    uint64_t pc; /* 0 if there is no stack */
    uint64_t register_mask;
    uint64_t registers[UCSPROF_MAX_REGISTERS]; /* by DWARF number */
    uint32_t module_count; /* of the module table at its next refresh, or 0 until then */
    size_t size;
    char memory[UCSPROF_MAX_STACK_BYTES]; /* from the stack pointer up */
} ucsprof_raw_stack_t;

typedef struct {
    ucsprof_cause_t cause;
    ucsprof_object_t object;
    bool is_on_cpu;
    uint32_t system_call_plus_1;
    uint32_t fd_plus_1;
    uint64_t address;
    uint32_t holder_tid;
    uint32_t holder_serial;
    ucsprof_scope_list_t holder_scopes;
    char path[UCSPROF_MAX_PATH_SIZE];
} ucsprof_evidence_t;

/* Stands for fork(), whose system call depends on the architecture. */
constexpr uint32_t UCSPROF_FORK_CALL = 1U << 30;

/* True if both describe the same activity. `is_on_cpu` and the holder's scopes may differ. */
bool ucsprof_evidence_is_same_activity(const ucsprof_evidence_t *a, const ucsprof_evidence_t *b);

/* Returns how many bytes from `sp` up belong to frames. `stack_top` is the thread context's, or 0.
 * The main thread's arguments and environment, which lie above its frames, are never included. */
size_t ucsprof_raw_stack_get_limit(uint64_t sp, uintptr_t stack_top);

/* Copies the stack of a thread for which only `pc` and `sp` are known. */
void ucsprof_raw_stack_capture(ucsprof_raw_stack_t *stack, uint64_t pc, uint64_t sp,
                               uintptr_t stack_top);

void ucsprof_raw_stack_copy(ucsprof_raw_stack_t *destination, const ucsprof_raw_stack_t *source);

#pragma GCC visibility pop

#endif
