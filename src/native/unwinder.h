/* Unwinds a copy of a stack by the call frame information of its modules. */
#ifndef UCSPROF_NATIVE_UNWINDER_H
#define UCSPROF_NATIVE_UNWINDER_H

#include "native/module_file.h"

#include <string.h>

/* Returns the file of the module that contains `address` and sets *bias, or returns nullptr. */
typedef module_file_t *module_finder_t(uint64_t address, uint64_t *bias, void *data);

typedef struct {
    const stall_stack_t *stack;
    module_finder_t *find_module;
    void *data; /* for find_module */
} unwind_input_t;

/* Appends the return addresses to `callers`, innermost first, up to the first frame that cannot be
 * unwound with certainty. For a frame that a signal interrupted it appends the pc plus 1, so that
 * each address minus 1 lies in its frame's current instruction. */
void unwind_stack(const unwind_input_t *input, GArray *callers);

/* False if the copy of the stack does not have the 8 bytes at `address`. */
static inline bool stack_read_word(const stall_stack_t *stack, uint64_t address, uint64_t *value)
{
    uint64_t offset = address - stack->sp;

    if (stack->memory_size < sizeof(*value) || offset > stack->memory_size - sizeof(*value)) {
        return false;
    }
    memcpy(value, stack->memory + offset, sizeof(*value));
    return true;
}

#endif
