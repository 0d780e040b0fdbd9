/* The slow paths of the calls that begin and end scopes. `word` may be nullptr. `stack_pointer` is
 * the program's. */
#ifndef UCSPROF_RUNTIME_RECORD_SCOPE_SLOW_H
#define UCSPROF_RUNTIME_RECORD_SCOPE_SLOW_H

#include "runtime/buffers/thread_context.h"

#pragma GCC visibility push(hidden)

ucsprof_scope_t ucsprof_scope_begin_slow(uintptr_t stack_pointer, uint64_t *word,
                                         ucsprof_site_t *site, const ucsprof_scope_t *token);
void ucsprof_scope_end_slow(const ucsprof_scope_t *token, uintptr_t stack_pointer);

/* Takes over from a fast path that has entered `context` for a site without flags, and exits it. */
ucsprof_scope_t ucsprof_scope_resume_begin(uint32_t site, ucsprof_thread_context_t *context,
                                           const ucsprof_scope_t *token);

/* Ends the top frame of an entered context, and exits it. `now` is a clock reading, or 0. */
void ucsprof_scope_end_top(ucsprof_thread_context_t *context, uint64_t now);

void ucsprof_enter_slow(ucsprof_site_t *site, uintptr_t stack_pointer);
void ucsprof_leave_slow(ucsprof_site_t *site, uintptr_t stack_pointer);

void ucsprof_unnamed_begin_slow(uintptr_t stack_pointer, uint64_t *word, ucsprof_site_t *site,
                                uint32_t param32, uint64_t param64);
void ucsprof_unnamed_end_slow(uintptr_t stack_pointer, uint64_t *word, ucsprof_site_t *site,
                              uint32_t param32, uint64_t param64);

/* `end_time` is not 0 if the caller has already ended the previous phase, at that time. */
void ucsprof_phase_slow(uintptr_t stack_pointer, uint64_t *word, ucsprof_site_t *site,
                        uint32_t param32, uint64_t param64, uint64_t end_time);

#pragma GCC visibility pop

#endif
