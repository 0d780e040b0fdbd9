/* Files that the runtime keeps open. */
#include "runtime/base/file.h"

#include "common/clock.h"
#include "format/writer.h"
#include "runtime/base/path.h"

#include <bsd/string.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* The program may close a descriptor between its validation and its use. Its number must not then
 * refer to another file. So the runtime's descriptors lie above those that open() returns first,
 * and temporary files, which are written without the lock, have a range of their own. */
constexpr int FD_RANGE_SIZE = 8;

/* The end of the two ranges. The kernel's initial descriptor table has 64 entries. */
constexpr int INITIAL_FD_END = 64;
static int fd_end = INITIAL_FD_END;

uint64_t ucsprof_generate_random_id(void)
{
    uint64_t id = 0;

    /* The clock and the pid still tell runs apart where a sandbox refuses the call. */
    (void)!getrandom(&id, sizeof(id), GRND_NONBLOCK);
    return id ^ ucsprof_read_clock_ns(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40;
}

static bool has_status(const ucsprof_file_t *file, const struct stat *status)
{
    return status->st_dev == file->device && status->st_ino == file->inode;
}

static bool is_open_at(const ucsprof_file_t *file, int fd)
{
    struct stat status;

    return fstat(fd, &status) == 0 && has_status(file, &status);
}

/* If the preferred range is unavailable, uses any number but a closed standard stream's. */
static int duplicate_fd(int fd, bool is_temporary)
{
    int first = __atomic_load_n(&fd_end, __ATOMIC_RELAXED) - 2 * FD_RANGE_SIZE;
    int new_fd = fcntl(fd, F_DUPFD_CLOEXEC, first + is_temporary * FD_RANGE_SIZE);

    new_fd = new_fd >= 0 ? new_fd : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return new_fd >= 0 ? new_fd : -errno;
}

/* Moves `fd`, which open() has just returned, to file->fd. Returns -EBADF if the program has closed
 * or reused `fd` meanwhile. */
static int adopt_fd(ucsprof_file_t *file, int fd)
{
    int new_fd = is_open_at(file, fd) ? duplicate_fd(fd, file->is_temporary) : -EBADF;

    if (new_fd == -EMFILE && fd > STDERR_FILENO) {
        return file->fd = fd;
    }
    if (new_fd != fd && is_open_at(file, fd)) {
        close(fd);
    } else if (new_fd >= 0 && !is_open_at(file, new_fd)) {
        close(new_fd);
        new_fd = -EBADF;
    }
    file->fd = MAX(new_fd, 0);
    return new_fd;
}

void ucsprof_file_use_high_descriptors(void)
{
    int end = MIN(getdtablesize(), 1024);
    int fd = end > INITIAL_FD_END ? open("/", O_PATH | O_CLOEXEC) : -1;

    if (fd >= 0) {
        __atomic_store_n(&fd_end, end, __ATOMIC_RELAXED);
        /* Growing the descriptor table takes milliseconds once a second thread shares it. */
        close(duplicate_fd(fd, true));
        close(fd);
    }
}

int ucsprof_file_create(ucsprof_file_t *file)
{
    struct stat status = {};
    int fd;

    file->fd = 0;
    fd = open(file->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) {
        return -errno;
    }
    (void)stat(file->path, &status);
    file->device = status.st_dev;
    file->inode = status.st_ino;
    fd = adopt_fd(file, fd);
    if (fd < 0 && fd != -EBADF) {
        unlink(file->path);
        return fd;
    }
    return 0;
}

int ucsprof_file_create_hidden(ucsprof_file_t *file, const char *sibling_path)
{
    char name[32];

    (void)snprintf(name, sizeof(name), ".ucsprof-%016" PRIx64 ".tmp", ucsprof_generate_random_id());
    return ucsprof_path_get_sibling(file->path, sibling_path, name) ?: ucsprof_file_create(file);
}

int ucsprof_file_rename(ucsprof_file_t *file, const char *path)
{
    if (rename(file->path, path) != 0) {
        return -errno;
    }
    strlcpy(file->path, path, PATH_MAX);
    return 0;
}

/* Before a plain rename replaces a file, ext4 starts to write the new one to disk, and for a large
 * one it waits. */
int ucsprof_file_replace(ucsprof_file_t *file, const char *path)
{
    if (renameat2(AT_FDCWD, file->path, AT_FDCWD, path, RENAME_EXCHANGE) != 0) {
        return ucsprof_file_rename(file, path);
    }
    unlink(file->path);
    strlcpy(file->path, path, PATH_MAX);
    return 0;
}

/* For a file system with neither RENAME_NOREPLACE nor hard links, such as many FUSE ones. */
static int rename_over_placeholder(const char *old_path, const char *new_path)
{
    int fd = open(new_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd < 0) {
        return -errno;
    }
    close(fd);
    return rename(old_path, new_path) == 0 ? 0 : -errno;
}

/* NFS has no RENAME_NOREPLACE, but it has hard links. */
int ucsprof_rename_exclusive(const char *old_path, const char *new_path)
{
    if (renameat2(AT_FDCWD, old_path, AT_FDCWD, new_path, RENAME_NOREPLACE) == 0) {
        return 0;
    }
    if (errno != EEXIST && link(old_path, new_path) == 0) {
        unlink(old_path);
        return 0;
    }
    return errno == EEXIST ? -EEXIST : rename_over_placeholder(old_path, new_path);
}

int ucsprof_file_rename_exclusive(ucsprof_file_t *file, const char *path)
{
    int result = ucsprof_rename_exclusive(file->path, path);

    if (result == 0) {
        strlcpy(file->path, path, PATH_MAX);
    }
    return result;
}

static int reopen_file(ucsprof_file_t *file)
{
    int fd;

    file->fd = 0;
    if (!ucsprof_file_has_valid_path(file)) {
        return -ESTALE;
    }
    fd = open(file->path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    return fd < 0 ? -errno : adopt_fd(file, fd);
}

int ucsprof_file_get_fd(ucsprof_file_t *file)
{
    int fd = file->fd != 0 && is_open_at(file, file->fd) ? file->fd : -EBADF;

    for (int attempt = 0; fd == -EBADF && attempt < UCSPROF_MAX_FILE_ATTEMPTS; attempt++) {
        fd = reopen_file(file);
    }
    return fd;
}

int ucsprof_file_write_pieces(ucsprof_file_t *file, const struct iovec *pieces, int piece_count,
                              uint64_t offset)
{
    uint64_t size = ucsprof_iovec_get_size(pieces, piece_count);
    ssize_t result = offset + size > ucsprof_get_file_size_limit() ? -EFBIG : -EBADF;

    for (int attempt = 0; result == -EBADF && attempt < UCSPROF_MAX_FILE_ATTEMPTS; attempt++) {
        result = ucsprof_file_get_fd(file);
        if (result >= 0 && (result = pwritev(file->fd, pieces, piece_count, (off_t)offset)) < 0) {
            result = -errno;
        }
    }
    return result < 0 ? (int)result : (uint64_t)result == size ? 0 : -ENOSPC;
}

int ucsprof_file_write(void *file, const void *bytes, size_t size, uint64_t offset)
{
    return ucsprof_file_write_pieces(file, &(struct iovec){(void *)bytes, size}, 1, offset);
}

/* Returns a free address that is congruent to `offset`, or nullptr. A folio that spans two page
 * tables takes a fault for each of its pages. */
static void *find_aligned_address(uint64_t offset, size_t size)
{
    const size_t alignment = UCSPROF_MAX_FOLIO_SIZE;
    char *region = size > alignment ? mmap(nullptr, size + alignment, PROT_NONE,
                                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                                    : MAP_FAILED;

    if (region == MAP_FAILED) {
        return nullptr;
    }
    munmap(region, size + alignment);
    return region + (offset - (uintptr_t)region) % alignment;
}

static int map_range(ucsprof_file_t *file, uint64_t offset, size_t size, int advice, void **memory,
                     bool is_fixed)
{
    size_t page_offset = offset % (uint64_t)getpagesize();
    void *address = is_fixed ? (char *)*memory - page_offset
                             : find_aligned_address(offset - page_offset, page_offset + size);
    char *start = MAP_FAILED;
    int result = -EBADF;

    for (int attempt = 0; result == -EBADF && attempt < UCSPROF_MAX_FILE_ATTEMPTS; attempt++) {
        result = ucsprof_file_get_fd(file);
        if (result >= 0) {
            start = mmap(address, page_offset + size, PROT_READ | PROT_WRITE,
                         MAP_SHARED | (is_fixed ? MAP_FIXED : 0), file->fd,
                         (off_t)(offset - page_offset));
            result = start == MAP_FAILED ? -errno : 0;
        }
    }
    if (result == 0) {
        (void)madvise(start, page_offset + size, advice);
        *memory = start + page_offset;
    }
    return result;
}

int ucsprof_file_map(ucsprof_file_t *file, uint64_t offset, size_t size, int advice, void **memory)
{
    return map_range(file, offset, size, advice, memory, false);
}

int ucsprof_file_map_at(ucsprof_file_t *file, uint64_t offset, size_t size, int advice,
                        void *address)
{
    return map_range(file, offset, size, advice, &address, true);
}

int ucsprof_file_copy(ucsprof_file_t *destination, ucsprof_file_t *source, uint64_t size)
{
    char buffer[16384];
    int result = 0;

    for (uint64_t offset = 0; result == 0 && offset < size; offset += sizeof(buffer)) {
        size_t piece_size = MIN(size - offset, sizeof(buffer));

        result = pread(ucsprof_file_get_fd(source), buffer, piece_size, (off_t)offset) ==
                         (ssize_t)piece_size
                     ? ucsprof_file_write(destination, buffer, piece_size, offset)
                     : -EIO;
    }
    return result;
}

bool ucsprof_file_is_at(const ucsprof_file_t *file, const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && has_status(file, &status);
}

bool ucsprof_file_has_valid_path(const ucsprof_file_t *file)
{
    return ucsprof_file_is_at(file, file->path);
}

bool ucsprof_file_is_unlinked(const ucsprof_file_t *file)
{
    struct stat status;

    return fstat(file->fd, &status) == 0 && has_status(file, &status) && status.st_nlink == 0;
}

void ucsprof_file_release_fd(ucsprof_file_t *file)
{
    if (file->fd != 0 && is_open_at(file, file->fd)) {
        close(file->fd);
    }
    file->fd = 0;
}

void ucsprof_file_close(ucsprof_file_t *file)
{
    ucsprof_file_release_fd(file);
    file->inode = 0;
}

void ucsprof_file_discard(ucsprof_file_t *file)
{
    if (file->inode != 0 && ucsprof_file_has_valid_path(file)) {
        unlink(file->path);
    }
    ucsprof_file_close(file);
}
