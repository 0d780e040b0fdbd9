/* The table of system calls. */
#include "runtime/stalls/system_calls.h"

#include "runtime/stalls/evidence.h"

#include <sys/syscall.h>

#define CALL(name, cause, operand) \
    {SYS_##name, UCSPROF_CAUSE_##cause, UCSPROF_OPERAND_##operand, #name}

static const ucsprof_system_call_t system_calls[] = {
    {UCSPROF_FORK_CALL, UCSPROF_CAUSE_SYSCALL, UCSPROF_OPERAND_MEMORY_MAP, "fork"},
    CALL(read, IO, FD),
    CALL(write, IO, FD),
    CALL(pread64, IO, FD),
    CALL(pwrite64, IO, FD),
    CALL(readv, IO, FD),
    CALL(writev, IO, FD),
    CALL(preadv, IO, FD),
    CALL(pwritev, IO, FD),
    CALL(preadv2, IO, FD),
    CALL(pwritev2, IO, FD),
    CALL(recvfrom, IO, FD),
    CALL(recvmsg, IO, FD),
    CALL(recvmmsg, IO, FD),
    CALL(sendto, IO, FD),
    CALL(sendmsg, IO, FD),
    CALL(sendmmsg, IO, FD),
    CALL(accept, IO, FD),
    CALL(accept4, IO, FD),
    CALL(connect, IO, FD),
    CALL(shutdown, IO, FD),
    CALL(sendfile, IO, FD),
    CALL(splice, IO, FD),
    CALL(tee, IO, FD),
    CALL(vmsplice, IO, FD),
    CALL(copy_file_range, IO, FD),
    CALL(fsync, IO, FD),
    CALL(fdatasync, IO, FD),
    CALL(syncfs, IO, FD),
    CALL(sync_file_range, IO, FD),
    CALL(fallocate, IO, FD),
    CALL(ftruncate, IO, FD),
    CALL(fstat, IO, FD),
    CALL(getdents64, IO, FD),
    CALL(ioctl, IO, FD),
    CALL(readahead, IO, FD),
    CALL(epoll_pwait, IO, FD),
    CALL(io_uring_enter, IO, FD),
    CALL(mq_timedsend, IO, FD),
    CALL(mq_timedreceive, IO, FD),
    CALL(openat, IO, AT_PATH),
    CALL(newfstatat, IO, AT_PATH),
    CALL(statx, IO, AT_PATH),
    CALL(unlinkat, IO, AT_PATH),
    CALL(mkdirat, IO, AT_PATH),
    CALL(renameat2, IO, AT_PATH),
    CALL(faccessat, IO, AT_PATH),
    CALL(readlinkat, IO, AT_PATH),
    CALL(truncate, IO, PATH),
    CALL(statfs, IO, PATH),
    CALL(ppoll, IO, POLL_FDS),
    CALL(pselect6, IO, FD_SETS),
    CALL(close, IO, NONE),
    CALL(sync, IO, NONE),
    CALL(msync, IO, NONE),
    CALL(io_submit, IO, NONE),
    CALL(io_getevents, IO, NONE),
    CALL(msgsnd, IO, NONE),
    CALL(msgrcv, IO, NONE),
    CALL(futex, LOCK, FUTEX),
    CALL(flock, LOCK, FD),
    CALL(fcntl, LOCK, FD),
    CALL(semop, LOCK, NONE),
    CALL(semtimedop, LOCK, NONE),
    CALL(nanosleep, SLEEP, NONE),
    CALL(clock_nanosleep, SLEEP, NONE),
    CALL(rt_sigsuspend, SLEEP, NONE),
    CALL(rt_sigtimedwait, SLEEP, NONE),
    CALL(mmap, SYSCALL, MEMORY_MAP),
    CALL(munmap, SYSCALL, MEMORY_MAP),
    CALL(mremap, SYSCALL, MEMORY_MAP),
    CALL(mprotect, SYSCALL, MEMORY_MAP),
    CALL(madvise, SYSCALL, MEMORY_MAP),
    CALL(brk, SYSCALL, MEMORY_MAP),
    CALL(mlock, SYSCALL, MEMORY_MAP),
    CALL(mlockall, SYSCALL, MEMORY_MAP),
    CALL(munlock, SYSCALL, MEMORY_MAP),
    CALL(mbind, SYSCALL, MEMORY_MAP),
    CALL(shmdt, SYSCALL, MEMORY_MAP),
    CALL(clone, SYSCALL, MEMORY_MAP),
    CALL(wait4, SYSCALL, NONE),
    CALL(waitid, SYSCALL, NONE),
    CALL(execve, SYSCALL, NONE),
    CALL(getrandom, SYSCALL, NONE),
    CALL(sched_yield, SYSCALL, NONE),
    CALL(sched_setaffinity, SYSCALL, NONE),
    CALL(membarrier, SYSCALL, NONE),
    CALL(restart_syscall, SYSCALL, NONE),
#ifdef SYS_epoll_pwait2
    CALL(epoll_pwait2, IO, FD),
#endif
#ifdef SYS_openat2
    CALL(openat2, IO, AT_PATH),
#endif
#ifdef SYS_renameat
    CALL(renameat, IO, AT_PATH),
#endif
#ifdef SYS_futex_waitv
    CALL(futex_waitv, LOCK, NONE),
#endif
#ifdef SYS_clone3
    CALL(clone3, SYSCALL, MEMORY_MAP),
#endif
#ifdef __x86_64__
    CALL(epoll_wait, IO, FD),
    CALL(open, IO, PATH),
    CALL(creat, IO, PATH),
    CALL(stat, IO, PATH),
    CALL(lstat, IO, PATH),
    CALL(unlink, IO, PATH),
    CALL(rename, IO, PATH),
    CALL(mkdir, IO, PATH),
    CALL(rmdir, IO, PATH),
    CALL(access, IO, PATH),
    CALL(readlink, IO, PATH),
    CALL(poll, IO, POLL_FDS),
    CALL(select, IO, FD_SETS),
    CALL(pause, SLEEP, NONE),
    CALL(vfork, SYSCALL, NONE),
#endif
};

const ucsprof_system_call_t *ucsprof_system_call_find(uint32_t number)
{
    static const ucsprof_system_call_t other = {.cause = UCSPROF_CAUSE_SYSCALL};

    for (size_t i = 0; i < sizeof(system_calls) / sizeof(system_calls[0]); i++) {
        if (system_calls[i].number == number) {
            return &system_calls[i];
        }
    }
    return &other;
}
