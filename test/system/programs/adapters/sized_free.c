/* Frees each block with one of C23's sized frees. Built with -DALLOCATOR, this is a library whose
 * sized frees do not call free(), as jemalloc's do not. */
#include <stdlib.h>

void free_sized(void *ptr, size_t size);
void free_aligned_sized(void *ptr, size_t alignment, size_t size);

#ifdef ALLOCATOR

void __libc_free(void *ptr);

void free_sized(void *ptr, size_t)
{
    __libc_free(ptr);
}

void free_aligned_sized(void *ptr, size_t, size_t)
{
    __libc_free(ptr);
}

#else

int main(void)
{
    for (int i = 0; i < 1000; i++) {
        void *volatile block = malloc(4096);
        free_sized(block, 4096);
        block = aligned_alloc(64, 4096);
        free_aligned_sized(block, 64, 4096);
    }
    return 0;
}

#endif
