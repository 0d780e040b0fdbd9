/* Recovers the frame pointer on x86-64. The kernel reports only the pc and sp of a blocked thread,
 * but the call frame information of code with frame pointers is relative to rbp. */
#ifndef UCSPROF_NATIVE_FRAME_POINTER_H
#define UCSPROF_NATIVE_FRAME_POINTER_H

#include "native/unwinder.h"

/* Sets *frame_pointer to the rbp of the frame that is at `pc` with the stack pointer `sp`. Returns
 * false if the code and the stack do not confirm a value. */
bool frame_pointer_recover(const unwind_input_t *input, uint64_t pc, uint64_t sp,
                           uint64_t *frame_pointer);

#endif
