/* The process's two files. */
#include "runtime/state/files.h"

#include "format/chunk.h"
#include "runtime/state/lock.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

ucsprof_files_t ucsprof_files;

ucsprof_output_status_t ucsprof_files_check_output(ucsprof_files_t *files)
{
    ucsprof_header_t header = {};
    struct stat status;
    ssize_t size = -1;

    ASSERT_LOCK_HELD();
    for (int attempt = 0; size < 0 && attempt < UCSPROF_MAX_FILE_ATTEMPTS; attempt++) {
        int fd = ucsprof_file_get_fd(&files->output);

        if (fd < 0) {
            break;
        }
        size = fstat(fd, &status) == 0 ? pread(fd, &header, sizeof(header), 0) : -1;
    }
    if (size < 0) {
        return UCSPROF_OUTPUT_INACCESSIBLE;
    }
    if (files->has_hole && header.run == 0) {
        size = (ssize_t)strnlen((const char *)header.magic, sizeof(header.magic));
    }
    if (memcmp(header.magic, UCSPROF_MAGIC, MIN((size_t)size, sizeof(header.magic))) != 0 ||
        (size == sizeof(header) && header.run != files->run)) {
        return UCSPROF_OUTPUT_OVERWRITTEN;
    }
    return files->has_hole || (uint64_t)status.st_size < files->output_size
               ? UCSPROF_OUTPUT_TRUNCATED
               : UCSPROF_OUTPUT_INTACT;
}

static ssize_t read_output(ucsprof_files_t *files, void *buffer, size_t size, uint64_t offset)
{
    return pread(ucsprof_file_get_fd(&files->output), buffer, size, (off_t)offset);
}

void ucsprof_files_read_tail(ucsprof_files_t *files, ucsprof_output_tail_t *tail)
{
    ASSERT_LOCK_HELD();
    tail->size = MIN(files->output_size - sizeof(ucsprof_header_t), sizeof(tail->bytes));
    tail->offset = files->output_size - tail->size;
    tail->read_size = read_output(files, tail->bytes, tail->size, tail->offset);
}

bool ucsprof_files_verify_tail(ucsprof_files_t *files, const ucsprof_output_tail_t *tail)
{
    uint8_t bytes[sizeof(tail->bytes)];
    ssize_t size = read_output(files, bytes, tail->size, tail->offset);

    if (size >= 0 && tail->read_size >= 0) {
        files->has_hole |= (size_t)tail->read_size != tail->size || (size_t)size != tail->size ||
                           memcmp(bytes, tail->bytes, tail->size) != 0;
    }
    return !files->has_hole;
}
