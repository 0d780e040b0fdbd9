/* PROFILE_CLOCK=fast: reconciles the frames with the shadow stack.
 *
 * An untimed call pushes an entry on the shadow stack, and no frame. Before the library records on
 * the slow path, it gives such calls frames and marks their entries. They then end in the library
 * like any other scope, so the rest of it sees only frames. */
#ifndef UCSPROF_RUNTIME_STACK_SHADOW_STACK_H
#define UCSPROF_RUNTIME_STACK_SHADOW_STACK_H

#include "runtime/buffers/thread_context.h"

#pragma GCC visibility push(hidden)

/* Both need the context entered, and a countdown table. The first stops inline calls, creates the
 * frames, and handles a pending tick. The second lets inline calls resume. */
void ucsprof_shadow_stack_sync(ucsprof_thread_context_t *context);
void ucsprof_shadow_stack_publish(ucsprof_thread_context_t *context);

/* Returns the innermost open scope's entry, or UCSPROF_SHADOW_FRAMED if it has a frame. */
UCSPROF_HOT uint32_t ucsprof_shadow_stack_get_top(const ucsprof_thread_context_t *context)
{
    const ucsprof_countdown_table_t *table = context->countdowns.table;

    return table ? table->stack[table->top] : UCSPROF_SHADOW_FRAMED;
}

/* Pushes `entry` above index `top`, in the order of ucsprof_push_untimed_(). */
UCSPROF_HOT void ucsprof_shadow_stack_push(ucsprof_countdown_table_t *table, uint64_t top,
                                           uint32_t entry)
{
    volatile uint32_t *slot = &table->stack[top - 1];

    *slot = entry;
    *(volatile uint64_t *)&table->top = top - 1;
    *slot = entry;
}

#pragma GCC visibility pop

#endif
