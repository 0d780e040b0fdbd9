/* Allocates the stack of open scopes. */
#include "reader/log/scope_stack.h"

constexpr size_t INITIAL_FREE_ELEMENTS = 16;

static void allocate_elements(scope_stack_t *stack, const stack_scope_t *elements, size_t count)
{
    stack->root = g_new(stack_scope_t, count + INITIAL_FREE_ELEMENTS);
    stack->limit = stack->root + count + INITIAL_FREE_ELEMENTS;
    stack->top = stack->root + count - 1;
    memcpy(stack->root, elements, count * sizeof(*elements));
}

void scope_stack_init(scope_stack_t *stack, const site_t *root_site)
{
    allocate_elements(stack, &(stack_scope_t){.site = root_site, .unknown_count = UINT32_MAX}, 1);
    stack->depth = 0;
}

void scope_stack_init_copy(scope_stack_t *stack, const scope_stack_t *source)
{
    allocate_elements(stack, source->root, scope_stack_get_height(source) + 1);
    stack->depth = source->depth;
}

void scope_stack_clear(scope_stack_t *stack)
{
    g_clear_pointer(&stack->root, g_free);
}

void scope_stack_grow(scope_stack_t *stack)
{
    size_t count = (size_t)(stack->limit - stack->root);

    stack->root = g_renew(stack_scope_t, stack->root, 2 * count);
    stack->top = stack->root + count;
    stack->limit = stack->top + count;
}
