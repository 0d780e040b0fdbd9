/* Opens and closes scopes of every kind, on the slow path. Every function needs the context
 * entered, and takes `now` from ucsprof_context_prepare(). */
#ifndef UCSPROF_RUNTIME_STACK_STACK_H
#define UCSPROF_RUNTIME_STACK_STACK_H

#include "runtime/buffers/thread_context.h"
#include "runtime/stack/frames.h"

#pragma GCC visibility push(hidden)

constexpr unsigned UCSPROF_MAX_DEPTH = 1 << 20;

/* A scope that is about to begin. */
typedef struct {
    ucsprof_site_t *site;
    uint64_t state; /* of `site` */
    uintptr_t owner;
    uintptr_t token_address; /* 0 if it has no token */
    uintptr_t stack_pointer;
    uint32_t flags; /* UCSPROF_FRAME_PHASE, UCSPROF_FRAME_UNNAMED or 0 */
    uint32_t param32;
    uint64_t param64;
} ucsprof_begin_t;

/* Returns the new frame, or nullptr if the scope records nothing. If `now` is 0, it reads the clock
 * as late as possible. */
ucsprof_frame_t *ucsprof_stack_begin(ucsprof_thread_context_t *context,
                                     const ucsprof_begin_t *begin, uint64_t now);

/* Gives a frame to an untimed call, whose shadow stack entry is *entry, and marks that entry.
 * Returns false if there is no space. */
bool ucsprof_stack_add_untimed(ucsprof_thread_context_t *context, uint32_t *entry);

/* Pushes a frame that equals `copy`, whose items have been freed. Returns false without space. */
bool ucsprof_stack_restore_frame(ucsprof_thread_context_t *context, const ucsprof_frame_t *copy);

/* Ends the top scope. `record` is its END, without the time. */
void ucsprof_stack_end(ucsprof_thread_context_t *context, uint64_t now,
                       const ucsprof_record_t *record);

/* Pops the top scope without counting it. `op` is ABANDON, which is a mismatch, or DISCARD. */
void ucsprof_stack_discard(ucsprof_thread_context_t *context, uint64_t now, ucsprof_op_t op);

/* Pops the top scope, whose end has not come. That is a mismatch unless the end may still come. */
void ucsprof_stack_displace(ucsprof_thread_context_t *context, uint64_t now);

/* Ends the top frame if it is a phase. */
void ucsprof_stack_end_phase(ucsprof_thread_context_t *context, uint64_t now);

/* Makes `frame` the top one: ends its phase, and displaces the scopes inside it. */
void ucsprof_stack_unwind(ucsprof_thread_context_t *context, const ucsprof_frame_t *frame,
                          uint64_t now);

/* Counts an end that has no begin. `site` may be 0. */
void ucsprof_stack_count_unmatched_end(ucsprof_thread_context_t *context, uint32_t site,
                                       uint64_t now);

/* Counts the scope of `token`, which ends after it was displaced, or on another thread. */
void ucsprof_stack_end_out_of_order(ucsprof_thread_context_t *context, ucsprof_scope_t token,
                                    uint64_t now);

/* Makes the open scopes count from `time`, that of a reset. */
void ucsprof_stack_reset(ucsprof_thread_context_t *context, uint64_t time);

#pragma GCC visibility pop

#endif
