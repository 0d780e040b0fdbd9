/* A free list of objects, refilled with anonymous mappings. */
#include "runtime/base/object_pool.h"

#include "runtime/base/memory.h"

#include <sys/param.h>

constexpr size_t MIN_MAPPING_SIZE = 64 << 10;

void *ucsprof_object_pool_alloc(ucsprof_object_pool_t *pool, size_t size)
{
    void *object = pool->free_list;

    if (object != nullptr) {
        pool->free_list = *(void **)object;
        return object;
    }
    if (pool->unused_size < size) {
        size_t mapping_size = MAX(size, MIN_MAPPING_SIZE);

        pool->unused = ucsprof_map_private(mapping_size, MADV_DONTFORK);
        pool->unused_size = pool->unused ? mapping_size : 0;
    }
    object = pool->unused;
    if (object != nullptr) {
        pool->unused += size;
        pool->unused_size -= size;
    }
    return object;
}

void ucsprof_object_pool_reserve(ucsprof_object_pool_t *pool, size_t size)
{
    void *object = ucsprof_object_pool_alloc(pool, size);

    if (object != nullptr) {
        ucsprof_object_pool_free(pool, object);
    }
}

void ucsprof_object_pool_free(ucsprof_object_pool_t *pool, void *object)
{
    *(void **)object = pool->free_list;
    pool->free_list = object;
}
