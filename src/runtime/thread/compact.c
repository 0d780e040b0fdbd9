/* Rebuilds the item arena of a thread context. */
#include "runtime/thread/compact.h"

#include "runtime/base/memory.h"
#include "runtime/stack/stack.h"

/* Returns a new item that equals `copy`, which starts with its key. The first block has space for
 * all of those that rebuild_items() adds. */
static void *restore_item(ucsprof_items_t *items, const void *copy, uint32_t size)
{
    return memcpy(ucsprof_items_add(items, *(const uint64_t *)copy, size, nullptr), copy, size);
}

/* Frees all items, and adds again those that the context points to, except its frames. */
static void rebuild_items(ucsprof_thread_context_t *context)
{
    ucsprof_items_t *items = &context->items;
    ucsprof_live_sampling_t sampling =
        context->countdowns.live ? *context->countdowns.live : (ucsprof_live_sampling_t){};
    ucsprof_envelope_t envelope =
        context->messages.envelope ? *context->messages.envelope : (ucsprof_envelope_t){};

    ucsprof_call_tree_destroy(&context->tree);
    memset(&context->tree, 0, sizeof(context->tree));
    ucsprof_items_truncate(items, sizeof(*context));
    ucsprof_call_tree_init(&context->tree, items);
    context->history.cursor_count = 0;
    context->ring.pinned.incidents = nullptr;
    if (context->ring.pinned.outliers != nullptr) {
        context->ring.pinned.outliers =
            ucsprof_items_add_private(items, UCSPROF_OUTLIER_COUNT * sizeof(ucsprof_outlier_t));
    }
    if (context->countdowns.live != nullptr) {
        context->countdowns.live = restore_item(items, &sampling, sizeof(sampling));
    }
    if (context->messages.envelope != nullptr) {
        context->messages.envelope = restore_item(items, &envelope, sizeof(envelope));
    }
}

void ucsprof_context_compact(ucsprof_thread_context_t *context)
{
    ucsprof_stack_t *stack = &context->stack;
    uint32_t depth = stack->top->depth;
    size_t copy_size = (depth + 1) * sizeof(ucsprof_frame_t);
    ucsprof_frame_t *copies = ucsprof_map_private(copy_size, MADV_DONTFORK);

    if (copies == nullptr) {
        return;
    }
    for (const ucsprof_frame_t *frame = stack->top; frame->depth > 0; frame = frame->outer) {
        copies[frame->depth] = *frame;
    }
    rebuild_items(context);
    stack->top = &stack->root;
    stack->root.inner = stack->innermost_unnamed = nullptr;
    stack->placeholder_count = stack->untimed_count = 0;
    for (uint32_t i = 1; i <= depth; i++) {
        if (!ucsprof_stack_restore_frame(context, &copies[i])) {
            ucsprof_context_count_drop(context);
        }
    }
    munmap(copies, copy_size);
}
