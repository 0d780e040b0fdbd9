/* A direct-mapped cache of the site and the channel of recent calls. repeated_calls.h uses it. */
#ifndef UCSPROF_ADAPTERS_MPI_CALL_CACHE_H
#define UCSPROF_ADAPTERS_MPI_CALL_CACHE_H

#include "adapters/mpi/abi.h"
#include "adapters/mpi/channels.h"

#pragma GCC visibility push(hidden)

constexpr size_t CALL_CACHE_SIZE = 64;

/* The arguments are as the program passed them. */
typedef struct {
    void *return_address; /* nullptr in a free entry */
    word_t comm;
    int rank;
    int tag;
} call_key_t;

typedef struct {
    alignas(64) call_key_t key;
    ucsprof_site_t *site;
    channel_t *channel;
} cached_call_t;

extern cached_call_t call_cache[DIRECTION_COUNT][CALL_CACHE_SIZE];

ADAPTER_INLINE cached_call_t *call_cache_get_entry(direction_t direction, call_key_t key)
{
    return &call_cache[direction][((uintptr_t)key.return_address + (unsigned)key.rank +
                                   8 * (unsigned)key.tag) %
                                  CALL_CACHE_SIZE];
}

/* Call it when a handle changes its meaning, or when channels move. */
void call_cache_clear(void);

#pragma GCC visibility pop

#endif
