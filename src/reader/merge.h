/* The `prof` export: one file with the self-contained sections of each process. */
#ifndef UCSPROF_READER_MERGE_H
#define UCSPROF_READER_MERGE_H

#include "model/stall.h"

/* Writes `count` processes of one profile to `fd` at its current position; `fd` may be a pipe. Of a
 * damaged process it writes what is readable, and the copy stays marked as damaged. The raw
 * stacks of stalls are replaced by the addresses that `unwind`, which may be nullptr, finds. */
bool merge_write(process_t *const *processes, size_t count, int fd, stall_unwinder_t *unwind,
                 void *unwind_data, GError **error);

#endif
