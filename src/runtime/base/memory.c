/* Anonymous memory. */
#include "runtime/base/memory.h"

#include <errno.h>
#include <stdint.h>
#include <unistd.h>

static void *map_anonymous(size_t size, int flags, int advice)
{
    int saved = errno;
    void *memory =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

    if (memory != MAP_FAILED && advice != MADV_NORMAL) {
        (void)madvise(memory, size, advice);
    }
    errno = saved;
    return memory == MAP_FAILED ? nullptr : memory;
}

void *ucsprof_map_private(size_t size, int advice)
{
    return map_anonymous(size, 0, advice);
}

void *ucsprof_map_populated(size_t size, int advice)
{
    return map_anonymous(size, MAP_POPULATE, advice);
}

bool ucsprof_map_zeros_at(void *address, size_t size)
{
    return mmap(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                0) != MAP_FAILED;
}

bool ucsprof_map_empty_file_at(void *address, size_t size, int flags)
{
    size_t page_offset = (uintptr_t)address % (size_t)getpagesize();
    int fd = memfd_create("ucsprof-revoked", MFD_CLOEXEC);
    bool is_mapped =
        fd >= 0 && mmap((char *)address - page_offset, page_offset + size, PROT_READ | PROT_WRITE,
                        MAP_SHARED | flags, fd, 0) != MAP_FAILED;

    if (fd >= 0) {
        close(fd);
    }
    return is_mapped;
}
