/* Files that the runtime keeps open inside a program that may close or reuse any descriptor, and
 * rename or remove any file. Functions that return an int return a negative errno on failure. */
#ifndef UCSPROF_RUNTIME_BASE_FILE_H
#define UCSPROF_RUNTIME_BASE_FILE_H

#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/uio.h>

#pragma GCC visibility push(hidden)

/* How often to repeat a call that fails because the program has just closed its descriptor. */
constexpr int UCSPROF_MAX_FILE_ATTEMPTS = 100;

/* The page cache holds the data of one write in folios of up to this size. */
constexpr unsigned UCSPROF_MAX_FOLIO_SIZE = 256 << 10;

typedef struct {
    int fd;            /* 0 for none; never the number of a standard stream */
    bool is_temporary; /* used by one thread, without the lock */
    dev_t device;
    ino_t inode;
    char path[PATH_MAX];
} ucsprof_file_t;

/* Creates a file of mode 0600 at file->path, which must not exist. */
int ucsprof_file_create(ucsprof_file_t *file);

/* Creates a file with a random hidden name in the directory of `sibling_path`. */
int ucsprof_file_create_hidden(ucsprof_file_t *file, const char *sibling_path);

int ucsprof_file_rename(ucsprof_file_t *file, const char *path);

/* Renames over a regular file without flushing first, so a power loss may leave neither. */
int ucsprof_file_replace(ucsprof_file_t *file, const char *path);

/* These fail with -EEXIST if the new path exists. */
int ucsprof_file_rename_exclusive(ucsprof_file_t *file, const char *path);
int ucsprof_rename_exclusive(const char *old_path, const char *new_path);

/* Returns the descriptor, after reopening file->path if the program has closed or reused it. */
int ucsprof_file_get_fd(ucsprof_file_t *file);

static inline uint64_t ucsprof_iovec_get_size(const struct iovec *pieces, int piece_count)
{
    uint64_t size = 0;

    for (int i = 0; i < piece_count; i++) {
        size += pieces[i].iov_len;
    }
    return size;
}

/* These write everything or fail, and raise no SIGXFSZ. The second is a ucsprof_sink_t. */
int ucsprof_file_write_pieces(ucsprof_file_t *file, const struct iovec *pieces, int piece_count,
                              uint64_t offset);
int ucsprof_file_write(void *file, const void *bytes, size_t size, uint64_t offset);

/* Maps a range, shared, and stores its address in *memory. `advice` is passed to madvise(). */
int ucsprof_file_map(ucsprof_file_t *file, uint64_t offset, size_t size, int advice, void **memory);

/* The same, but atomically replaces the mapping at `address`. */
int ucsprof_file_map_at(ucsprof_file_t *file, uint64_t offset, size_t size, int advice,
                        void *address);

/* Copies the first `size` bytes of `source`. Needs 16 KiB of stack. */
int ucsprof_file_copy(ucsprof_file_t *destination, ucsprof_file_t *source, uint64_t size);

/* Gives later descriptors numbers near 1024 instead of 64. Call it before starting a thread that
 * uses them, since the program may close all descriptors and open many others at any moment. */
void ucsprof_file_use_high_descriptors(void);

/* True if `path` refers to `file`. */
bool ucsprof_file_is_at(const ucsprof_file_t *file, const char *path);

/* True if file->path still refers to `file`. */
bool ucsprof_file_has_valid_path(const ucsprof_file_t *file);

/* True if the file is still open and has no link left. */
bool ucsprof_file_is_unlinked(const ucsprof_file_t *file);

/* Closes the descriptor. ucsprof_file_get_fd() can reopen it. */
void ucsprof_file_release_fd(ucsprof_file_t *file);

void ucsprof_file_close(ucsprof_file_t *file);

/* Unlinks the file and closes it. */
void ucsprof_file_discard(ucsprof_file_t *file);

static inline bool ucsprof_is_disk_full(int error)
{
    return error == -ENOSPC || error == -EDQUOT;
}

uint64_t ucsprof_generate_random_id(void);

#pragma GCC visibility pop

#endif
