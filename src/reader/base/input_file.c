/* Keeps the files of a profile within the limit on file descriptors. */
#include "reader/base/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Files stay open where possible: an open file is still readable after its writer replaces it. */
constexpr int MAX_OPEN_FILES = 256;

struct input_file {
    file_pool_t *pool;
    char *path; /* nullptr if the file cannot be reopened */
    int fd;     /* or -1 */
};

struct file_pool {
    GPtrArray *files;
    unsigned descriptor_budget; /* how many more files may stay open */
    /* Files beyond the budget share one descriptor slot. This file has it now. */
    input_file_t *shared_slot_owner;
};

static void free_file(void *pointer)
{
    input_file_t *file = pointer;

    if (file->fd >= 0) {
        close(file->fd);
    }
    g_free(file->path);
    g_free(file);
}

file_pool_t *file_pool_new(void)
{
    file_pool_t *pool = g_new0(file_pool_t, 1);
    struct rlimit limit = {};

    getrlimit(RLIMIT_NOFILE, &limit);
    pool->descriptor_budget = (unsigned)MIN(limit.rlim_cur / 4, MAX_OPEN_FILES);
    pool->files = g_ptr_array_new_with_free_func(free_file);
    return pool;
}

void file_pool_free(file_pool_t *pool)
{
    g_ptr_array_unref(pool->files);
    g_free(pool);
}

static void acquire_shared_slot(input_file_t *file)
{
    input_file_t *previous = file->pool->shared_slot_owner;

    if (previous != nullptr && previous != file && previous->fd >= 0) {
        close(previous->fd);
        previous->fd = -1;
    }
    file->pool->shared_slot_owner = file;
}

input_file_t *file_pool_add(file_pool_t *pool, const char *path, int fd)
{
    input_file_t *file = g_new(input_file_t, 1);

    *file = (input_file_t){.pool = pool, .path = g_strdup(path), .fd = fd};
    g_ptr_array_add(pool->files, file);
    if (pool->descriptor_budget > 0) {
        pool->descriptor_budget--;
    } else if (path != nullptr) {
        acquire_shared_slot(file);
    }
    return file;
}

input_file_t *file_pool_add_temporary(file_pool_t *pool)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "ucsprof-XXXXXX", nullptr);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);

    if (fd < 0) {
        return nullptr;
    }
    unlink(path);
    return file_pool_add(pool, nullptr, fd);
}

int input_file_get_fd(input_file_t *file)
{
    if (file->fd < 0 && file->path != nullptr) {
        acquire_shared_slot(file);
        file->fd = open(file->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    }
    return file->fd;
}

uint64_t input_file_get_size(input_file_t *file)
{
    int fd = input_file_get_fd(file);
    struct stat status;

    return fd >= 0 && fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

size_t input_file_read(input_file_t *file, void *buffer, size_t size, uint64_t offset)
{
    int fd = input_file_get_fd(file);
    size_t done = 0;

    while (done < size && offset <= (uint64_t)INT64_MAX - size) {
        ssize_t result = pread(fd, (char *)buffer + done, size - done, (off_t)(offset + done));

        if (result > 0) {
            done += (size_t)result;
        } else if (result == 0 || errno != EINTR) {
            break;
        }
    }
    return done;
}
