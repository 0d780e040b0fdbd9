/* Ends a call into the runtime that a signal has interrupted, when the state that the call works on
 * is gone. Unlike setjmp() at each entry point, this costs nothing until it is needed. */
#ifndef UCSPROF_RUNTIME_BASE_UNWIND_H
#define UCSPROF_RUNTIME_BASE_UNWIND_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

/* Call it inside a signal handler. If the signal interrupted the runtime, then once the handler
 * returns, the outermost runtime function is replaced by a tail call of `finish`. Returns false,
 * and changes nothing, if the signal interrupted the host's own code. Needs 8 KiB of stack. */
bool ucsprof_abandon_interrupted_call(intptr_t (*finish)(void));

/* What the calling thread's API function returns if it is abandoned: 0, or a negative errno while a
 * function runs for which 0 would claim a result. */
extern thread_local int ucsprof_abandoned_result;

#pragma GCC visibility pop

#endif
