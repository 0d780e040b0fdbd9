/* The totals of scopes that are named by their end. Until then, such a scope's children collect
 * under a node of its SCOPE_BEGIN site. They move to their true path once the name is known. */
#ifndef UCSPROF_RUNTIME_STACK_UNNAMED_H
#define UCSPROF_RUNTIME_STACK_UNNAMED_H

#include "runtime/buffers/call_tree.h"
#include "runtime/buffers/frame.h"

#pragma GCC visibility push(hidden)

/* Attaches the top frame to the node and the accumulator of `site`. Returns false if there is no
 * space, and has then done ucsprof_unnamed_discard(). */
bool ucsprof_unnamed_resolve(ucsprof_stack_t *stack, ucsprof_call_tree_t *tree, uint32_t site);

/* After that: notes that the top frame adds `time` to its accumulator's total. */
void ucsprof_unnamed_add_time(ucsprof_stack_t *stack, ucsprof_items_t *items, uint64_t time);

/* Gives the children of the top frame, which will never have a name, to its parent. */
void ucsprof_unnamed_discard(ucsprof_stack_t *stack, ucsprof_call_tree_t *tree);

/* Discards all nested times: for a reset, and after siglongjmp() has interrupted their lists. */
void ucsprof_unnamed_clear(ucsprof_stack_t *stack, ucsprof_items_t *items);

/* Call it when the total of `accumulator` is cleared while unnamed scopes may be open. */
void ucsprof_unnamed_discard_time(ucsprof_stack_t *stack, const ucsprof_accumulator_t *accumulator);

#pragma GCC visibility pop

#endif
