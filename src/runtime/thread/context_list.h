/* The lists of running and finished thread contexts. */
#ifndef UCSPROF_RUNTIME_THREAD_CONTEXT_LIST_H
#define UCSPROF_RUNTIME_THREAD_CONTEXT_LIST_H

#include "runtime/buffers/thread_context.h"

#pragma GCC visibility push(hidden)

/* Circular; `head` is the oldest. */
typedef struct {
    ucsprof_thread_context_t *head;
    uint32_t count;
} ucsprof_context_list_t;

/* Fork-local. It needs the lock. */
typedef struct UCSPROF_PAGE_ALIGNED {
    ucsprof_context_list_t running;
    ucsprof_context_list_t finished;
    ucsprof_thread_context_t *retired[2]; /* see retire.c */
    uint32_t last_serial;
    uint32_t max_running_count;
    uint64_t finished_block_count;
    int64_t open_request_count; /* what contexts had in inflight.open_count when they finished */
} ucsprof_contexts_t;

extern ucsprof_contexts_t ucsprof_contexts;

#define UCSPROF_FOR_EACH_CONTEXT(context, list)                     \
    for (ucsprof_thread_context_t *context = (list)->head; context; \
         context = context->next == (list)->head ? nullptr : context->next)

/* Returns a new context that no thread runs yet, or nullptr. Unless it is a retired one, it is in
 * the running list. */
ucsprof_thread_context_t *ucsprof_contexts_create(ucsprof_contexts_t *contexts,
                                                  ucsprof_context_kind_t kind, uint32_t tid);

/* Moves a running context to the finished list. */
void ucsprof_contexts_set_finished(ucsprof_contexts_t *contexts, ucsprof_thread_context_t *context);

/* Returns the finished context with `serial`, running again, or nullptr if it has been retired. */
ucsprof_thread_context_t *ucsprof_contexts_revive(ucsprof_contexts_t *contexts, uint32_t serial);

/* Frees a finished context. */
void ucsprof_contexts_destroy(ucsprof_contexts_t *contexts, ucsprof_thread_context_t *context);

/* Applies the reset that started `epoch` to an entered or retired context. Takes the lock. */
void ucsprof_context_reset(ucsprof_thread_context_t *context, uint32_t epoch);

/* For the writer thread: appends the running contexts' batches to the stream. Takes the lock. */
void ucsprof_contexts_write_stream(ucsprof_contexts_t *contexts);

#pragma GCC visibility pop

#endif
