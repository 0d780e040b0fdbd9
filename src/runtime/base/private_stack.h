/* Runs code that needs kilobytes of stack, which the caller may not have: a record can come from a
 * handler on a small sigaltstack, or from a fiber. */
#ifndef UCSPROF_RUNTIME_BASE_PRIVATE_STACK_H
#define UCSPROF_RUNTIME_BASE_PRIVATE_STACK_H

#pragma GCC visibility push(hidden)

/* Calls function(argument) inside a signal guard, on a separate stack of 64 KiB. Uses the caller's
 * stack if none can be mapped. */
void ucsprof_call_on_private_stack(void (*function)(void *), void *argument);

#pragma GCC visibility pop

#endif
