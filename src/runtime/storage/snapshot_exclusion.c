/* A reader takes UCSPROF_LOCK_READING and then waits for control->retiring to clear. The process
 * increments that and then tests the lock. Exclusions may nest. */
#include "runtime/storage/snapshot_exclusion.h"

#include "format/control.h"
#include "runtime/state/files.h"
#include "runtime/state/lock.h"
#include "runtime/state/process.h"

bool ucsprof_snapshot_exclusion_begin(void)
{
    int fd = ucsprof_file_get_fd(ucsprof_get_live_file());

    ASSERT_LOCK_HELD();
    __atomic_add_fetch(&ucsprof_process.control->retiring, 1, __ATOMIC_SEQ_CST);
    return ucsprof_process.snapshot_count == 0 && !ucsprof_process.is_exiting &&
           (fd < 0 || !ucsprof_byte_is_locked(fd, UCSPROF_LOCK_READING));
}

void ucsprof_snapshot_exclusion_end(void)
{
    ASSERT_LOCK_HELD();
    RELEASE(ucsprof_process.control->retiring, ucsprof_process.control->retiring - 1);
}
