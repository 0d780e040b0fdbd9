/* Whether the collector records. */
#ifndef UCSPROF_ADAPTERS_ITT_CONTROL_H
#define UCSPROF_ADAPTERS_ITT_CONTROL_H

#include "adapters/adapter.h"

/* Set by __itt_detach(), and never cleared. */
[[gnu::visibility("hidden")]] extern bool itt_is_detached;

/* If false, calls record nothing, except those that end what has begun. */
static inline bool itt_is_collecting(void)
{
    return adapter_is_enabled() && !__atomic_load_n(&itt_is_detached, __ATOMIC_RELAXED);
}

#endif
