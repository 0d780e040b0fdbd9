/* A program whose own instrumented allocator calls new functions while it holds its lock. It fails
 * if it is entered again then, or if naming a function allocates from it. */
#include "adapters/common.h"

#include <pthread.h>

static alignas(16) char arena[4 << 20];
static size_t used;
static int locked;
static int calls;

FUNCTION static void *allocate_from_arena(size_t size)
{
    size_t *block = (size_t *)(arena + used);
    used += 16 + (size + 15) / 16 * 16;
    CHECK(used <= sizeof(arena));
    block[0] = size;
    return block + 2;
}

/* From plugin.c, so that naming it takes debug data that has not been read yet. */
void run(void);

FUNCTION void *malloc(size_t size)
{
    CHECK(locked++ == 0);
    calls++;
    if (size == 12345) {
        run();
    }
    void *block = allocate_from_arena(size);
    locked--;
    return block;
}

void *calloc(size_t nmemb, size_t size)
{
    return malloc(nmemb * size);
}

void *realloc(void *ptr, size_t size)
{
    size_t old = ptr == nullptr ? 0 : ((size_t *)ptr)[-2];
    void *block = malloc(size);
    return old == 0 ? block : memcpy(block, ptr, old < size ? old : size);
}

void free(void *ptr)
{
    KEEP(ptr);
}

/* The thread's first record, and its first use of the symbol library, are inside malloc. */
NO_INSTRUMENT static void *allocate(void *unused)
{
    usleep(10000);
    int before = calls;
    KEEP(malloc(12345));
    CHECK(calls == before + 1);
    return unused;
}

int main(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, nullptr, allocate, nullptr) == 0);
    pthread_join(thread, nullptr);
    return 0;
}
