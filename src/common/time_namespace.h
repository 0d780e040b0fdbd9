/* Time namespaces, which shift CLOCK_MONOTONIC for the processes of a container. */
#ifndef UCSPROF_COMMON_TIME_NAMESPACE_H
#define UCSPROF_COMMON_TIME_NAMESPACE_H

#include <stdint.h>

/* Returns the ns that the caller's time namespace adds to the host's CLOCK_MONOTONIC, or 0 if that
 * is unknown. Does not allocate. */
int64_t ucsprof_read_monotonic_offset(void);

#endif
