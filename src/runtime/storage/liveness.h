/* What the kernel maintains for readers of the live file: a lock that shows that the process runs,
 * and the time at which it died. */
#ifndef UCSPROF_RUNTIME_STORAGE_LIVENESS_H
#define UCSPROF_RUNTIME_STORAGE_LIVENESS_H

#include "runtime/base/file.h"
#include "runtime/state/process.h"

#include <pthread.h>

#pragma GCC visibility push(hidden)

/* Fork-local. */
typedef struct UCSPROF_PAGE_ALIGNED {
    char *page;                  /* of the live file, followed by an anonymous page */
    pthread_mutex_t *exit_mutex; /* robust; it begins in `page`, which holds nothing else */
    bool has_exit_timestamp;     /* the file system supports it */
} ucsprof_liveness_t;

extern ucsprof_liveness_t ucsprof_liveness;

/* Takes the liveness lock. `page_offset` is that of a page of `live` that holds nothing else.
 * Returns 0 or a negative errno. */
int ucsprof_liveness_open(ucsprof_liveness_t *liveness, ucsprof_file_t *live, uint64_t page_offset);

/* Undoes ucsprof_liveness_open(), after a failure to open. */
void ucsprof_liveness_close(ucsprof_liveness_t *liveness);

/* Takes the lock of `live`, a copy in shared memory, instead. Returns 0 or a negative errno. */
int ucsprof_liveness_move(ucsprof_liveness_t *liveness, ucsprof_file_t *live, uint64_t page_offset);

/* Lets go of a lost live file. The mutex stays mapped, because a thread's robust list has it. */
void ucsprof_liveness_detach(ucsprof_liveness_t *liveness);

/* Makes the calling thread's death set the live file's time, unless another thread has done so. A
 * thread must disarm before it exits. */
void ucsprof_exit_timestamp_arm(ucsprof_liveness_t *liveness);
void ucsprof_exit_timestamp_disarm(ucsprof_liveness_t *liveness);

/* Stops the atime updates of the file at `fd`, if there is an exit timestamp. A reader can then
 * tell `touch` from `touch -m`, and from a write by the kernel. */
void ucsprof_exit_timestamp_freeze_atime(const ucsprof_liveness_t *liveness, int fd);

#pragma GCC visibility pop

#endif
