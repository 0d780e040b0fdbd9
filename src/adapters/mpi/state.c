/* Implements state.h. */
#include "adapters/mpi/state.h"

#include <stdlib.h>
#include <string.h>

bool state_is_shared;
pthread_mutex_t state_mutex = PTHREAD_MUTEX_INITIALIZER;

void *state_allocate_uninitialized(size_t size)
{
    static bool has_warned;
    int saved_errno = adapter_enter_internal();
    void *memory = malloc(size ?: 1);

    if (memory == nullptr && !__atomic_exchange_n(&has_warned, true, __ATOMIC_RELAXED)) {
        adapter_warn("some MPI messages are not recorded", "out of memory");
    }
    adapter_exit_internal(saved_errno);
    return memory;
}

/* No count here exceeds 32 bits, so the product cannot overflow. */
void *state_allocate(size_t count, size_t size)
{
    void *memory = state_allocate_uninitialized(count * size);

    return memory ? memset(memory, 0, count * size) : nullptr;
}

void state_free(void *memory)
{
    int saved_errno = adapter_enter_internal();

    free(memory);
    adapter_exit_internal(saved_errno);
}
