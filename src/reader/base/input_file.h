/* The files that a profile reads chunks from. A profile may have more files than RLIMIT_NOFILE
 * allows, so a pool closes and reopens the excess on demand. */
#ifndef UCSPROF_READER_BASE_INPUT_FILE_H
#define UCSPROF_READER_BASE_INPUT_FILE_H

#include <stddef.h>
#include <stdint.h>

typedef struct file_pool file_pool_t;
typedef struct input_file input_file_t;

file_pool_t *file_pool_new(void);

/* Closes and frees all files of `pool`. */
void file_pool_free(file_pool_t *pool);

/* Takes ownership of `fd`. If `path` is nullptr the file cannot be reopened, so it stays open. */
input_file_t *file_pool_add(file_pool_t *pool, const char *path, int fd);

/* Creates an unlinked file in TMPDIR. Returns nullptr and sets errno on failure. */
input_file_t *file_pool_add_temporary(file_pool_t *pool);

/* Returns -1 if the file cannot be reopened. The descriptor stays valid until another file of the
 * pool is added or accessed. */
int input_file_get_fd(input_file_t *file);

/* Returns the current size, or 0 on an error. */
uint64_t input_file_get_size(input_file_t *file);

/* Returns the number of bytes read, which is below `size` at the end of the file or on an error. */
size_t input_file_read(input_file_t *file, void *buffer, size_t size, uint64_t offset);

#endif
