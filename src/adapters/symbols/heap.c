/* Free lists by powers of two, over mmap. Unlike libc's allocator it has no lock and no per-thread
 * state, so a forked child can discard it even if fork() interrupted a call. */
#include "adapters/symbols/heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdckdint.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#define EXPORT [[gnu::visibility("default")]]

constexpr int MAX_SIZE_CLASS = 15; /* bigger blocks are mappings of their own */
constexpr size_t SLAB_SIZE = 1 << 20;

/* Immediately precedes each allocation. */
typedef struct {
    alignas(16) char *block;
    size_t size;
} header_t;

static struct {
    void *free[MAX_SIZE_CLASS + 1];
    char *slab;
    size_t slab_remaining;
} heap;

void heap_reset(void)
{
    memset(&heap, 0, sizeof(heap));
}

static void *map_memory(size_t size)
{
    void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? nullptr : memory;
}

static unsigned get_size_class(size_t size)
{
    return 64 - __builtin_clzll(size - 1);
}

static char *allocate_small(unsigned size_class)
{
    size_t size = (size_t)1 << size_class;
    void **block = heap.free[size_class];
    if (block != nullptr) {
        heap.free[size_class] = *block;
        return (char *)block;
    }
    if (heap.slab_remaining < size) {
        char *slab = map_memory(SLAB_SIZE);
        if (slab == nullptr) {
            return nullptr;
        }
        heap.slab = slab;
        heap.slab_remaining = SLAB_SIZE;
    }
    heap.slab_remaining -= size;
    return heap.slab + heap.slab_remaining;
}

EXPORT void *memalign(size_t alignment, size_t size)
{
    alignment = MAX(alignment, sizeof(header_t));
    char *block = nullptr;
    if (!ckd_add(&size, size, alignment)) {
        unsigned size_class = get_size_class(size);
        size = size_class > MAX_SIZE_CLASS ? size : (size_t)1 << size_class;
        block = size_class > MAX_SIZE_CLASS ? map_memory(size) : allocate_small(size_class);
    }
    if (block == nullptr) {
        errno = ENOMEM;
        return nullptr;
    }
    header_t *memory = (header_t *)roundup((uintptr_t)block + sizeof(header_t), alignment);
    memory[-1] = (header_t){block, size};
    return memory;
}

EXPORT void free(void *ptr)
{
    if (ptr == nullptr) {
        return;
    }
    header_t header = ((header_t *)ptr)[-1];
    unsigned size_class = get_size_class(header.size);
    if (size_class > MAX_SIZE_CLASS) {
        munmap(header.block, header.size);
    } else {
        *(void **)header.block = heap.free[size_class];
        heap.free[size_class] = header.block;
    }
}

EXPORT void *malloc(size_t size)
{
    return memalign(sizeof(header_t), size);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    *memptr = memalign(alignment, size);
    return *memptr == nullptr ? ENOMEM : 0;
}

EXPORT void *calloc(size_t nmemb, size_t size)
{
    void *memory = malloc(ckd_mul(&size, nmemb, size) ? SIZE_MAX : size);
    return memory == nullptr ? nullptr : memset(memory, 0, size);
}

EXPORT void *realloc(void *ptr, size_t size)
{
    if (ptr == nullptr) {
        return malloc(size);
    }
    header_t header = ((header_t *)ptr)[-1];
    size_t capacity = header.block + header.size - (char *)ptr;
    if (size <= capacity) {
        return ptr;
    }
    void *memory = malloc(size);
    if (memory != nullptr) {
        memcpy(memory, ptr, capacity);
        free(ptr);
    }
    return memory;
}
