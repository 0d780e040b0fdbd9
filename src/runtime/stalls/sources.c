/* Reads files of /proc and the process's memory, and reports what the kernel refuses. */
#include "runtime/stalls/sources.h"

#include "runtime/base/warn.h"
#include "runtime/buffers/watch.h"
#include "runtime/stalls/proxy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

constexpr unsigned PROC_SOURCES =
    UCSPROF_SOURCE_SYSTEM_CALLS | UCSPROF_SOURCE_SCHEDULER | UCSPROF_SOURCE_FAULTS;

typedef struct {
    unsigned source;
    const char *name;
    int error;
} refusal_t;

static struct UCSPROF_PAGE_ALIGNED {
    unsigned refused;
} sources;
UCSPROF_WIPE_ON_FORK(sources);

static void print_refusal(void *argument)
{
    const refusal_t *refusal = argument;

    ucsprof_warn("PROFILE_EXTRA=stalls: %s: %s; %s", refusal->name,
                 ucsprof_get_error_text(refusal->error),
                 refusal->source == UCSPROF_SOURCE_SAMPLES ? "running threads have no stacks"
                 : refusal->source == UCSPROF_SOURCE_MEMORY
                     ? "stalls have no lock holders and no function names"
                     : "causes that need it are reported as unknown");
}

void ucsprof_source_refuse_silently(unsigned source)
{
    sources.refused |= source;
}

void ucsprof_source_refuse(unsigned source, const char *name, int error)
{
    if (!(sources.refused & (source & PROC_SOURCES ? PROC_SOURCES : source))) {
        ucsprof_proxy_call(print_refusal, &(refusal_t){source, name, error});
    }
    sources.refused |= source;
}

unsigned ucsprof_sources_get_refused(void)
{
    return sources.refused;
}

int ucsprof_source_open(const char *path)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

long ucsprof_source_read(int fd, char *buffer, size_t size)
{
    return syscall(SYS_read, fd, buffer, size);
}

void ucsprof_source_close(int fd)
{
    int saved_errno = errno;

    syscall(SYS_close, fd);
    errno = saved_errno;
}

bool ucsprof_source_read_file(const char *path, char *buffer, size_t capacity)
{
    int fd = ucsprof_source_open(path);
    long size = fd >= 0 ? ucsprof_source_read(fd, buffer, capacity - 1) : -1;

    if (fd >= 0) {
        ucsprof_source_close(fd);
    }
    buffer[size > 0 ? size : 0] = '\0';
    return size > 0;
}

bool ucsprof_source_read_task_file(unsigned source, uint32_t tid, const char *name, char *buffer,
                                   size_t capacity)
{
    char path[64];
    int error;

    (void)snprintf(path, sizeof(path), "/proc/self/task/%u/%s", tid, name);
    if (ucsprof_source_read_file(path, buffer, capacity)) {
        return true;
    }
    error = errno;
    /* An exiting thread's files can fail before its clock does, so the watchdog's own decide. */
    (void)snprintf(path, sizeof(path), "/proc/self/task/%d/%s", gettid(), name);
    if (!ucsprof_source_read_file(path, buffer, capacity)) {
        ucsprof_source_refuse(source, path, error);
    }
    return false;
}

size_t ucsprof_read_memory(void *buffer, uint64_t address, size_t size)
{
    /* The process id does not work once the main thread has exited. */
    long result = syscall(SYS_process_vm_readv, gettid(), &(struct iovec){buffer, size}, 1L,
                          &(struct iovec){(void *)(uintptr_t)address, size}, 1L, 0L);

    return result > 0 ? (size_t)result : 0;
}

void ucsprof_source_check_memory(void)
{
    unsigned copy;

    if (!UCSPROF_READ_OBJECT(copy, (uintptr_t)&sources.refused)) {
        ucsprof_source_refuse(UCSPROF_SOURCE_MEMORY, "process_vm_readv", errno);
    }
}
