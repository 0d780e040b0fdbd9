/* Implements call_cache.h. */
#include "adapters/mpi/call_cache.h"

cached_call_t call_cache[DIRECTION_COUNT][CALL_CACHE_SIZE];

void call_cache_clear(void)
{
    if (ucsprof_is_sampling() && !state_is_shared) {
        memset(call_cache, 0, sizeof(call_cache));
    }
}
