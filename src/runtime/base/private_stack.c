/* Switches to a separate stack. swapcontext() would make AddressSanitizer warn in the host. */
#include "runtime/base/private_stack.h"

#include "runtime/base/atomics.h"
#include "runtime/base/memory.h"
#include "runtime/base/signal_guard.h"

constexpr size_t STACK_SIZE = 64 << 10;

/* Kept for later calls. All threads of a process may flush their history at the same time. */
constexpr size_t MAX_IDLE_STACKS = 256;
static char *idle_stacks[MAX_IDLE_STACKS];

/* Calls function(argument) with the stack pointer at `top`. */
[[gnu::visibility("hidden")]] void ucsprof_switch_stack(void *argument, void (*function)(void *),
                                                        void *top);

#define DEFINE_SWITCH_STACK(instructions)                                           \
    __asm__(".pushsection .text\n.p2align 4\n.globl ucsprof_switch_stack\n"         \
            ".hidden ucsprof_switch_stack\n.type ucsprof_switch_stack, %function\n" \
            "ucsprof_switch_stack:\n.cfi_startproc\n" instructions ".cfi_endproc\n" \
            ".size ucsprof_switch_stack, . - ucsprof_switch_stack\n.popsection")

#if defined(__x86_64__)
DEFINE_SWITCH_STACK("push %rbp\n"
                    ".cfi_def_cfa_offset 16\n"
                    ".cfi_offset %rbp, -16\n"
                    "mov %rsp, %rbp\n"
                    ".cfi_def_cfa_register %rbp\n"
                    "mov %rdx, %rsp\n"
                    "call *%rsi\n"
                    "leave\n"
                    ".cfi_def_cfa %rsp, 8\n"
                    "ret\n");
#elif defined(__aarch64__)
DEFINE_SWITCH_STACK("stp x29, x30, [sp, -16]!\n"
                    "mov x29, sp\n"
                    ".cfi_def_cfa x29, 16\n"
                    ".cfi_offset x29, -16\n"
                    ".cfi_offset x30, -8\n"
                    "mov sp, x2\n"
                    "blr x1\n"
                    "mov sp, x29\n"
                    "ldp x29, x30, [sp], 16\n"
                    "ret\n");
#else
void ucsprof_switch_stack(void *argument, void (*function)(void *), void *)
{
    function(argument);
}
#endif

/* Returns nullptr if there is no memory. */
static char *acquire_stack(void)
{
    for (size_t i = 0; i < MAX_IDLE_STACKS; i++) {
        char *stack = LOAD(idle_stacks[i]);

        if (stack != nullptr && COMPARE_EXCHANGE(idle_stacks[i], &stack, nullptr)) {
            return stack;
        }
    }
    return ucsprof_map_private(STACK_SIZE, MADV_NORMAL);
}

static void release_stack(char *stack)
{
    for (size_t i = 0; i < MAX_IDLE_STACKS; i++) {
        if (LOAD(idle_stacks[i]) == nullptr &&
            COMPARE_EXCHANGE(idle_stacks[i], &(char *){nullptr}, stack)) {
            return;
        }
    }
    munmap(stack, STACK_SIZE);
}

void ucsprof_call_on_private_stack(void (*function)(void *), void *argument)
{
    ucsprof_signal_guard_t guard;
    char *stack;

    /* Once the stack pointer has left a sigaltstack, the kernel would deliver the next signal at
     * its top, over the running handler. */
    ucsprof_signal_guard_enter(&guard);
    stack = acquire_stack();
    if (stack != nullptr) {
        ucsprof_switch_stack(argument, function, stack + STACK_SIZE);
        release_stack(stack);
    } else {
        function(argument);
    }
    ucsprof_signal_guard_exit(&guard);
}
