/* What the malloc hooks know about the allocator that they forward calls to. */
#ifndef UCSPROF_ADAPTERS_MALLOC_HOOKS_H
#define UCSPROF_ADAPTERS_MALLOC_HOOKS_H

/* True if `function` is in the same module as the allocator's malloc. */
bool is_in_allocator_module(void *function);

#endif
