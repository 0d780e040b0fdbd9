/* Allocates objects of one size from anonymous memory that a forked child does not inherit. The
 * memory is never unmapped. A pool is not thread-safe. */
#ifndef UCSPROF_RUNTIME_BASE_OBJECT_POOL_H
#define UCSPROF_RUNTIME_BASE_OBJECT_POOL_H

#include <stddef.h>

#pragma GCC visibility push(hidden)

/* Starts zeroed. */
typedef struct {
    void *free_list;
    char *unused;
    size_t unused_size;
} ucsprof_object_pool_t;

/* Returns an uninitialized object, or nullptr. `size` is the same in every call for `pool`. */
void *ucsprof_object_pool_alloc(ucsprof_object_pool_t *pool, size_t size);

void ucsprof_object_pool_free(ucsprof_object_pool_t *pool, void *object);

/* Maps memory now, so that the next allocation of `size` bytes does not. */
void ucsprof_object_pool_reserve(ucsprof_object_pool_t *pool, size_t size);

#pragma GCC visibility pop

#endif
