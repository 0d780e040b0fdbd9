/* Resolves unnamed scopes, and keeps recursion among them from counting twice. */
#include "runtime/stack/unnamed.h"

#include "runtime/stack/frames.h"

/* The part of accumulator->total that was added inside the unnamed `frame`. If that frame resolves
 * to the same accumulator, the inner calls were recursive, and their time must not count again.
 * accumulator->nested_time is the entry of the innermost frame that has one. */
typedef struct ucsprof_nested_time {
    ucsprof_accumulator_t *accumulator;
    const ucsprof_frame_t *frame;
    struct ucsprof_nested_time *outer; /* of the same accumulator */
    struct ucsprof_nested_time *next;  /* of the same frame */
    uint64_t ticks;
} nested_time_t;

/* `frame` may be nullptr. */
static void add_nested_time(ucsprof_stack_t *stack, ucsprof_items_t *items, ucsprof_frame_t *frame,
                            ucsprof_accumulator_t *accumulator, uint64_t ticks)
{
    nested_time_t *entry = accumulator->nested_time;

    if (frame == nullptr) {
        return;
    }
    if (entry == nullptr || entry->frame != frame) {
        stack->has_nested_times = true;
        entry = stack->free_nested_times ?: ucsprof_items_add_private(items, sizeof(*entry));
        if (entry == nullptr) {
            return;
        }
        stack->free_nested_times = entry->next;
        *entry =
            (nested_time_t){accumulator, frame, accumulator->nested_time, frame->nested_times, 0};
        accumulator->nested_time = frame->nested_times = entry;
    }
    entry->ticks += ticks;
}

/* Moves the top frame's entries to its outer unnamed frame, except the entry for `own_accumulator`.
 * Returns the ticks of that entry, or 0. */
static uint64_t propagate_nested_times(ucsprof_stack_t *stack, ucsprof_items_t *items,
                                       const ucsprof_accumulator_t *own_accumulator)
{
    ucsprof_frame_t *frame = stack->top;
    uint64_t own_ticks = 0;

    while (frame->nested_times != nullptr) {
        nested_time_t *entry = frame->nested_times;
        nested_time_t copy = *entry;

        frame->nested_times = copy.next;
        copy.accumulator->nested_time = copy.outer;
        entry->next = stack->free_nested_times;
        stack->free_nested_times = entry;
        if (copy.accumulator == own_accumulator) {
            own_ticks = copy.ticks;
        } else {
            add_nested_time(stack, items, frame->outer_unnamed, copy.accumulator, copy.ticks);
        }
    }
    return own_ticks;
}

bool ucsprof_unnamed_resolve(ucsprof_stack_t *stack, ucsprof_call_tree_t *tree, uint32_t site)
{
    ucsprof_frame_t *frame = stack->top;
    bool is_overflow = frame->live.flags & UCSPROF_FRAME_OVERFLOW;
    ucsprof_node_t *node =
        is_overflow ? frame->node : ucsprof_call_tree_get_child(tree, frame->outer->node, site, 0);
    ucsprof_accumulator_t *accumulator =
        node ? ucsprof_call_tree_get_accumulator(tree, node, site) : nullptr;

    if (accumulator == nullptr) {
        ucsprof_unnamed_discard(stack, tree);
        return false;
    }
    if (!is_overflow && frame->node->first_child != nullptr) {
        ucsprof_call_tree_move(tree, node, frame->node);
    }
    frame->live.flags |= ucsprof_node_is_overflow(node) ? UCSPROF_FRAME_OVERFLOW : 0;
    ucsprof_frame_attach(frame, node, accumulator);
    frame->total_before -= propagate_nested_times(stack, tree->items, accumulator);
    return true;
}

void ucsprof_unnamed_add_time(ucsprof_stack_t *stack, ucsprof_items_t *items, uint64_t time)
{
    add_nested_time(stack, items, stack->top->outer_unnamed, stack->top->accumulator, time);
}

void ucsprof_unnamed_discard(ucsprof_stack_t *stack, ucsprof_call_tree_t *tree)
{
    ucsprof_frame_t *frame = stack->top;

    if (frame->live.flags & UCSPROF_FRAME_OVERFLOW) {
        ucsprof_node_link(frame->node, frame->outer->node);
    } else {
        ucsprof_call_tree_move(tree, frame->outer->node, frame->node);
    }
    propagate_nested_times(stack, tree->items, nullptr);
}

void ucsprof_unnamed_discard_time(ucsprof_stack_t *stack, const ucsprof_accumulator_t *accumulator)
{
    for (ucsprof_frame_t *frame = stack->innermost_unnamed; frame; frame = frame->outer_unnamed) {
        for (nested_time_t *entry = frame->nested_times; entry != nullptr; entry = entry->next) {
            entry->ticks = entry->accumulator == accumulator ? 0 : entry->ticks;
        }
    }
}

void ucsprof_unnamed_clear(ucsprof_stack_t *stack, ucsprof_items_t *items)
{
    ucsprof_item_iterator_t iterator = {items->first_block, 0};
    uint64_t *item;

    while (stack->has_nested_times && (item = ucsprof_items_next(&iterator)) != nullptr) {
        if (UCSPROF_KEY_KIND(*item) == UCSPROF_ACCUMULATOR_OF_SITE) {
            ((ucsprof_accumulator_t *)item)->nested_time = nullptr;
        } else if (UCSPROF_KEY_KIND(*item) == UCSPROF_ITEM_FRAME) {
            ((ucsprof_frame_t *)item)->nested_times = nullptr;
        }
    }
    stack->free_nested_times = nullptr;
    stack->has_nested_times = false;
}
