/* Shows readers that the process runs, and when it died, with no thread and no signal handler. */
#include "runtime/storage/liveness.h"

#include "format/control.h"
#include "runtime/base/memory.h"
#include "runtime/base/signal_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

ucsprof_liveness_t ucsprof_liveness;
UCSPROF_WIPE_ON_FORK(ucsprof_liveness);

static thread_local uint32_t
    armed_generation; /* first_generation of the process whose exit mutex this thread holds */

void ucsprof_exit_timestamp_freeze_atime(const ucsprof_liveness_t *liveness, int fd)
{
    int flags = 0;

    if (liveness->has_exit_timestamp && ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0) {
        flags |= FS_NOATIME_FL;
        (void)ioctl(fd, FS_IOC_SETFLAGS, &flags);
    }
}

static bool init_exit_mutex(pthread_mutex_t *mutex, int fd)
{
    pthread_mutexattr_t attributes;
    struct statfs status;

    /* tmpfs does not update mtime on a store to a mapped page. */
    return fstatfs(fd, &status) == 0 && status.f_type != TMPFS_MAGIC &&
           pthread_mutexattr_init(&attributes) == 0 &&
           pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST) == 0 &&
           pthread_mutex_init(mutex, &attributes) == 0;
}

/* libc links a locked robust mutex into its thread's list, and writes to it when the thread locks
 * another. A child of a raw clone() inherits that list but not the file's page. So only the futex
 * word lies in that page, and the links lie in an anonymous page after it, which children keep. */
static int map_exit_mutex(ucsprof_liveness_t *liveness, ucsprof_file_t *live, uint64_t page_offset)
{
    size_t page_size = (size_t)getpagesize();
    int result =
        ucsprof_file_map(live, page_offset, 2 * page_size, MADV_DONTFORK, (void **)&liveness->page);

    static_assert(offsetof(pthread_mutex_t, __data.__lock) == 0 &&
                  offsetof(pthread_mutex_t, __data.__list) >= UCSPROF_EXIT_MUTEX_SIZE &&
                  UCSPROF_EXIT_MUTEX_SIZE % alignof(pthread_mutex_t) == 0);
    if (result != 0) {
        return result;
    }
    liveness->exit_mutex = (void *)(liveness->page + page_size - UCSPROF_EXIT_MUTEX_SIZE);
    return ucsprof_map_zeros_at(liveness->page + page_size, page_size) ? 0 : -errno;
}

/* A mapping keeps its open file description alive, and so this lock lasts exactly as long as the
 * process image: the program cannot close it, and no child inherits it. */
int ucsprof_liveness_open(ucsprof_liveness_t *liveness, ucsprof_file_t *live, uint64_t page_offset)
{
    int result;

    /* Reopen, so that only the mapping refers to the open file description that holds the lock. */
    ucsprof_file_release_fd(live);
    result = map_exit_mutex(liveness, live, page_offset);
    result = result ? result : ucsprof_lock_byte(live->fd, UCSPROF_LOCK_RUNNING, F_WRLCK);
    liveness->has_exit_timestamp = result == 0 && init_exit_mutex(liveness->exit_mutex, live->fd);
    ucsprof_exit_timestamp_freeze_atime(liveness, live->fd);
    ucsprof_file_release_fd(live);
    return result;
}

void ucsprof_liveness_close(ucsprof_liveness_t *liveness)
{
    if (liveness->page != nullptr) {
        munmap(liveness->page, 2 * (size_t)getpagesize());
    }
    liveness->page = nullptr;
}

int ucsprof_liveness_move(ucsprof_liveness_t *liveness, ucsprof_file_t *live, uint64_t page_offset)
{
    int result;

    liveness->has_exit_timestamp = false;
    ucsprof_file_release_fd(live);
    result = ucsprof_file_map_at(live, page_offset, (size_t)getpagesize(), MADV_DONTFORK,
                                 liveness->page);
    result = result ?: ucsprof_lock_byte(live->fd, UCSPROF_LOCK_RUNNING, F_WRLCK);
    ucsprof_file_release_fd(live);
    return result;
}

void ucsprof_liveness_detach(ucsprof_liveness_t *liveness)
{
    liveness->has_exit_timestamp = false;
    (void)ucsprof_map_zeros_at(liveness->page, (size_t)getpagesize());
}

/* After a raw clone(), the kernel does not know the thread's robust mutexes. */
static bool has_robust_list(void)
{
    void *head = nullptr;
    size_t size;

    return !ucsprof_process.is_child ||
           (syscall(SYS_get_robust_list, 0, &head, &size) == 0 && head != nullptr);
}

/* When a thread dies holding a robust mutex, the kernel writes to the mutex. After MADV_DONTNEED
 * that write faults, and the fault sets the file's mtime. So a hung process that is killed an hour
 * after its last record shows its open scopes as an hour old, without a thread to keep time. */
void ucsprof_exit_timestamp_arm(ucsprof_liveness_t *liveness)
{
    ucsprof_signal_guard_t guard;

    if (!liveness->has_exit_timestamp || LOAD(ucsprof_process.control->death_is_stamped)) {
        return;
    }
    ucsprof_signal_guard_enter(&guard);
    if (has_robust_list() && pthread_mutex_trylock(liveness->exit_mutex) == 0) {
        armed_generation = ucsprof_process.first_generation;
        STORE(ucsprof_process.control->death_is_stamped,
              madvise(liveness->page, (size_t)getpagesize(), MADV_DONTNEED) == 0);
    }
    ucsprof_signal_guard_exit(&guard);
}

void ucsprof_exit_timestamp_disarm(ucsprof_liveness_t *liveness)
{
    if (armed_generation == ucsprof_process.first_generation) {
        armed_generation = 0;
        STORE(ucsprof_process.control->death_is_stamped, 0);
        pthread_mutex_unlock(liveness->exit_mutex);
    }
}
