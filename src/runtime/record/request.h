/* The records of a request. `param64` is its address. */
#ifndef UCSPROF_RUNTIME_RECORD_REQUEST_H
#define UCSPROF_RUNTIME_RECORD_REQUEST_H

#include "runtime/buffers/thread_context.h"

#pragma GCC visibility push(hidden)

/* The fast paths. */
ucsprof_record_function_t ucsprof_request_new, ucsprof_request_event, ucsprof_request_free;
ucsprof_record_function_t ucsprof_log_accum_request_new, ucsprof_log_accum_request_event,
    ucsprof_log_accum_request_free;
ucsprof_record_function_t ucsprof_monotonic_request_new, ucsprof_monotonic_request_event,
    ucsprof_monotonic_request_free;

/* Takes over from a fast path that has entered `context` for an enabled site, and exits it. */
void ucsprof_request_resume_slow(uint32_t site, ucsprof_op_t op, uint32_t param32,
                                 ucsprof_thread_context_t *context, uint64_t address);

/* Handles any of the three kinds, by site->kind. */
void ucsprof_request_slow(uint64_t check, uint64_t *word, ucsprof_site_t *site, uint32_t param32,
                          uint64_t address, uintptr_t stack_pointer);

#pragma GCC visibility pop

#endif
