// A plugin that uses new and delete. With -DOWN it replaces them, as a library may.
#include "adapters/common.h"

#include <new>

static int own_calls;
static int handled;

#ifdef OWN
FUNCTION void *operator new(size_t size)
{
    own_calls++;
    void *block = malloc(size);
    return block != nullptr ? block : throw std::bad_alloc();
}

FUNCTION void operator delete(void *block) noexcept
{
    own_calls++;
    free(block);
}

FUNCTION void operator delete(void *block, size_t) noexcept
{
    operator delete(block);
}
#endif

static void give_up()
{
    handled++;
    std::set_new_handler(nullptr);
}

extern "C" void run()
{
    int *number = new int;
    KEEP(number);
    delete number;
    const int calls = own_calls;

    volatile size_t huge = SIZE_MAX / 4;
    std::set_new_handler(give_up);
    try {
        char *bytes = new char[huge];
        KEEP(bytes);
        delete[] bytes;
    } catch (const std::bad_alloc &) {
        printf("own %d, handled %d, thrown\n", calls, handled);
    }
}
