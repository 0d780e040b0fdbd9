/* The lock and the memory of the adapter's tables. */
#ifndef UCSPROF_ADAPTERS_MPI_STATE_H
#define UCSPROF_ADAPTERS_MPI_STATE_H

#include "adapters/adapter.h"

#include <pthread.h>

#pragma GCC visibility push(hidden)

/* Below MPI_THREAD_MULTIPLE, the program makes one MPI call at a time, so no lock is taken. */
extern bool state_is_shared;
extern pthread_mutex_t state_mutex;

/* The lock is never held during a call of the MPI library. */
static inline void state_lock(void)
{
    if (__builtin_expect(state_is_shared, 0)) {
        pthread_mutex_lock(&state_mutex);
    }
}

static inline void state_unlock(void)
{
    if (__builtin_expect(state_is_shared, 0)) {
        pthread_mutex_unlock(&state_mutex);
    }
}

/* As malloc(), calloc() and free(), but hidden from the malloc adapter. The first failure is
 * reported. */
void *state_allocate_uninitialized(size_t size);
void *state_allocate(size_t count, size_t size);
void state_free(void *memory);

static inline uint64_t state_hash(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

#pragma GCC visibility pop

#endif
