/* Repairs a scope stack after a jump: out of scopes by longjmp(), or out of a record by a signal
 * handler. Every function needs the context entered. */
#ifndef UCSPROF_RUNTIME_STACK_STALE_FRAMES_H
#define UCSPROF_RUNTIME_STACK_STALE_FRAMES_H

#include "runtime/buffers/thread_context.h"

#pragma GCC visibility push(hidden)

bool ucsprof_is_on_signal_stack(void);

/* Displaces the scopes whose tokens have certainly been unwound from the C stack. `token_address`
 * is that of the scope that is about to begin, or 0. */
void ucsprof_stack_pop_stale(ucsprof_thread_context_t *context, uintptr_t stack_pointer,
                             uintptr_t token_address);

/* PROFILE_CLOCK=fast: an untimed scope's token address is unknown. This displaces one of `site` if
 * the scope that is about to begin has the address of the site's latest timed call at that depth.
 * In a site that has been seen to recurse, that could be a coincidence. */
void ucsprof_stack_pop_stale_untimed(ucsprof_thread_context_t *context, uint32_t site,
                                     uintptr_t token_address);

/* Displaces the open scope of `site`, whose scopes end out of order. It belongs to a suspended
 * fiber or has ended on another thread, and more of them would pile up. */
void ucsprof_stack_pop_suspended(ucsprof_thread_context_t *context, uint32_t site);

/* Makes the stack and the log agree after siglongjmp() has interrupted a begin or an end. */
void ucsprof_stack_repair(ucsprof_thread_context_t *context);

#pragma GCC visibility pop

#endif
