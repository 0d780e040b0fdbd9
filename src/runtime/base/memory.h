/* Anonymous memory. The runtime cannot use malloc() where it may run in a signal handler or inside
 * malloc() itself. */
#ifndef UCSPROF_RUNTIME_BASE_MEMORY_H
#define UCSPROF_RUNTIME_BASE_MEMORY_H

#include <stddef.h>
#include <sys/mman.h>

#pragma GCC visibility push(hidden)

/* Returns `size` zeroed bytes, or nullptr. `advice` is passed to madvise(). Preserves errno. Free
 * the memory with munmap(). */
void *ucsprof_map_private(size_t size, int advice);

/* Like ucsprof_map_private(), but prefaults the pages, at a third of the cost of faulting each. */
void *ucsprof_map_populated(size_t size, int advice);

/* Atomically replaces the pages at `address` with zeroed private ones. */
bool ucsprof_map_zeros_at(void *address, size_t size);

/* Makes each access to the pages of a range raise SIGBUS. `flags` is MAP_FIXED or
 * MAP_FIXED_NOREPLACE. */
bool ucsprof_map_empty_file_at(void *address, size_t size, int flags);

#pragma GCC visibility pop

#endif
