/* Walks the stack with the compiler's unwinder, and edits the context that sigreturn restores. */
#include "runtime/base/unwind.h"

#include <signal.h>
#include <ucontext.h>
#include <unwind.h>

/* The most frames between the caller and the signal frame. */
constexpr unsigned MAX_HANDLER_FRAMES = 256;

/* The most consecutive frames that the runtime calls and that are not its own: those of libc, and
 * of src/snapshot/ and the layers below it. After so many, the rest of the stack is the host's. */
constexpr unsigned MAX_CALLEE_FRAMES = 12;

/* Each field is an offset from its own address. */
typedef struct {
    int32_t begin;
    int32_t end;
} code_range_t;

[[gnu::visibility("hidden")]] extern const code_range_t
    code_ranges_begin[] __asm__("__start_ucsprof_code_ranges");
[[gnu::visibility("hidden")]] extern const code_range_t
    code_ranges_end[] __asm__("__stop_ucsprof_code_ranges");

thread_local int ucsprof_abandoned_result;

#if defined(__x86_64__) && defined(__LP64__)

constexpr size_t REGISTER_COUNT = 6;

/* DWARF's numbers for rbx, rbp and r12 to r15. */
static const int callee_saved_registers[REGISTER_COUNT] = {3, 6, 12, 13, 14, 15};

/* From the stack pointer at which a signal handler returns to its ucontext_t. */
constexpr size_t CONTEXT_OFFSET = 0;

static void set_tail_call(ucontext_t *context, const uintptr_t *registers, uintptr_t stack_pointer,
                          uintptr_t, uintptr_t function)
{
    static const int indexes[] = {REG_RBX, REG_RBP, REG_R12, REG_R13, REG_R14, REG_R15};
    greg_t *saved = context->uc_mcontext.gregs;

    for (size_t i = 0; i < REGISTER_COUNT; i++) {
        saved[indexes[i]] = (greg_t)registers[i];
    }
    /* The return address is still on the stack. */
    saved[REG_RSP] = (greg_t)(stack_pointer - sizeof(uintptr_t));
    saved[REG_RIP] = (greg_t)function;
}

#elif defined(__aarch64__)

constexpr size_t REGISTER_COUNT = 19;

/* DWARF's numbers for x19 to x29, and d8 to d15. */
static const int callee_saved_registers[REGISTER_COUNT] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28,
                                                           29, 72, 73, 74, 75, 76, 77, 78, 79};
constexpr size_t CONTEXT_OFFSET = sizeof(siginfo_t);

static void set_tail_call(ucontext_t *context, const uintptr_t *registers, uintptr_t stack_pointer,
                          uintptr_t return_address, uintptr_t function)
{
    constexpr int FIRST_VECTOR_REGISTER = 64;
    constexpr int LINK_REGISTER = 30;
    mcontext_t *saved = &context->uc_mcontext;
    /* The kernel puts this record first. */
    struct fpsimd_context *vectors = (void *)saved->__reserved;

    for (size_t i = 0; i < REGISTER_COUNT; i++) {
        int number = callee_saved_registers[i];

        if (number < FIRST_VECTOR_REGISTER) {
            saved->regs[number] = registers[i];
        } else {
            vectors->vregs[number - FIRST_VECTOR_REGISTER] = registers[i];
        }
    }
    saved->regs[LINK_REGISTER] = return_address;
    saved->sp = stack_pointer;
    saved->pc = function;
}

#else
#define HAS_UNKNOWN_CONTEXT
#endif

#ifdef HAS_UNKNOWN_CONTEXT

bool ucsprof_abandon_interrupted_call(intptr_t (*)(void))
{
    return false;
}

#else

typedef struct {
    ucontext_t *context;    /* of the innermost signal frame; nullptr until that is found */
    uintptr_t callee_stack; /* the stack pointer of the frame before the current one */
    unsigned frames_left;
    bool is_callee_in_runtime;
    /* The state of the caller of the outermost runtime function so far. */
    uintptr_t return_address; /* 0 if there is none */
    uintptr_t stack_pointer;
    uintptr_t registers[REGISTER_COUNT];
} stack_walk_t;

static uintptr_t resolve_offset(const int32_t *offset)
{
    return (uintptr_t)offset + (uintptr_t)(intptr_t)*offset;
}

static bool is_runtime_code(uintptr_t address)
{
    for (const code_range_t *range = code_ranges_begin; range != code_ranges_end; range++) {
        if (address >= resolve_offset(&range->begin) && address < resolve_offset(&range->end)) {
            return true;
        }
    }
    return false;
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *argument)
{
    stack_walk_t *walk = argument;
    int is_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(frame, &is_interrupted);
    bool is_in_runtime;

    if (is_interrupted && walk->context != nullptr) {
        return _URC_END_OF_STACK;
    }
    if (is_interrupted) {
        walk->context = (void *)(walk->callee_stack + CONTEXT_OFFSET);
        walk->frames_left = MAX_CALLEE_FRAMES;
    }
    /* A return address can be just past the end of its function. */
    is_in_runtime = walk->context != nullptr && is_runtime_code(address - !is_interrupted);
    walk->callee_stack = _Unwind_GetCFA(frame);
    if (walk->is_callee_in_runtime && !is_in_runtime) {
        walk->return_address = address;
        walk->stack_pointer = walk->callee_stack;
        for (size_t i = 0; i < REGISTER_COUNT; i++) {
            walk->registers[i] = _Unwind_GetGR(frame, callee_saved_registers[i]);
        }
    }
    walk->is_callee_in_runtime = is_in_runtime;
    walk->frames_left = is_in_runtime ? MAX_CALLEE_FRAMES : walk->frames_left - 1;
    return walk->frames_left > 0 ? _URC_NO_REASON : _URC_END_OF_STACK;
}

bool ucsprof_abandon_interrupted_call(intptr_t (*finish)(void))
{
    stack_walk_t walk = {.frames_left = MAX_HANDLER_FRAMES};

    _Unwind_Backtrace(visit_frame, &walk);
    if (walk.return_address == 0) {
        return false;
    }
    set_tail_call(walk.context, walk.registers, walk.stack_pointer, walk.return_address,
                  (uintptr_t)finish);
    return true;
}

#endif
