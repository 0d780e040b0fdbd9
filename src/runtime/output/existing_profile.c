/* Operations on the profiles that other processes have left. */
#include "runtime/output/existing_profile.h"

#include "format/control.h"
#include "runtime/base/memory.h"
#include "runtime/base/path.h"
#include "runtime/output/profile_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

constexpr int READ_FLAGS = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW;

int ucsprof_get_live_path(char *live_path, const char *sibling_path, const ucsprof_entry_t *process)
{
    char name[64];

    (void)snprintf(name, sizeof(name), ".ucsprof-%" PRIu64 "-%016" PRIx64 ".live",
                   process->numbers[UCSPROF_PROCESS_PID], process->numbers[UCSPROF_PROCESS_RUN]);
    return ucsprof_path_get_sibling(live_path, sibling_path, name);
}

bool ucsprof_is_live_file_name(const char *name)
{
    return strncmp(name, ".ucsprof-", strlen(".ucsprof-")) == 0 &&
           strcmp(strrchr(name, '.'), ".live") == 0;
}

/* Reads the header, or as much as there is. Returns false if the file is foreign. */
static bool read_header(int fd, ucsprof_header_t *header)
{
    ssize_t size = pread(fd, header, sizeof(*header), 0);

    return size >= 0 &&
           memcmp(header->magic, UCSPROF_MAGIC, MIN((size_t)size, sizeof(header->magic))) == 0;
}

static bool read_process_chunk(ucsprof_inspection_t *inspection, int fd)
{
    const uint8_t *payload = inspection->process_chunk.payload;

    return pread(fd, &inspection->process_chunk, sizeof(inspection->process_chunk),
                 (off_t)inspection->header.section) > 0 &&
           inspection->process_chunk.chunk.kind == UCSPROF_CHUNK_PROCESS &&
           ucsprof_entry_get(payload, payload + sizeof(inspection->process_chunk.payload),
                             &inspection->file.process);
}

/* Returns false unless `fd` is the live file of the run that inspection->header names. Another
 * user's profile must not direct this process to a file that its owner could not touch. */
static bool inspect_live_file(ucsprof_inspection_t *inspection, int fd)
{
    ucsprof_existing_file_t *file = &inspection->file;
    struct stat status;

    if (fstat(fd, &status) != 0 || status.st_uid != inspection->status.st_uid ||
        ucsprof_control_read(fd, &inspection->control) != 0 ||
        inspection->control.header.run != inspection->header.run ||
        !ucsprof_control_get_process_info(&inspection->control, &file->process)) {
        return false;
    }
    file->has_live_file = true;
    file->is_running = ucsprof_live_is_running(fd);
    file->is_unfinished = !inspection->control.exited;
    file->mtime_ns = MAX(file->mtime_ns, ucsprof_timespec_to_ns(status.st_mtim));
    return true;
}

int ucsprof_open_regular_file(const char *path)
{
    struct stat status;

    /* Opening a device can have side effects. */
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, READ_FLAGS) : -1;
}

static bool open_live_file(ucsprof_inspection_t *inspection)
{
    int fd = ucsprof_open_regular_file(inspection->live_path);

    if (fd >= 0 && inspect_live_file(inspection, fd)) {
        inspection->live_fd = fd;
    } else if (fd >= 0) {
        close(fd);
    }
    return inspection->live_fd >= 0;
}

static bool open_live_file_next_to(ucsprof_inspection_t *inspection, const char *path)
{
    return ucsprof_get_live_path(inspection->live_path, path, &inspection->file.process) == 0 &&
           open_live_file(inspection);
}

/* The directory may have been moved, or mounted elsewhere, so look next to `path` first. */
static void follow_live_path(ucsprof_inspection_t *inspection, const char *path)
{
    ucsprof_text_t live_path = inspection->file.process.strings[UCSPROF_PROCESS_LIVE_PATH];

    if (!open_live_file_next_to(inspection, path)) {
        (void)snprintf(inspection->live_path, PATH_MAX, "%.*s", (int)live_path.size,
                       live_path.data);
        if (!open_live_file(inspection)) {
            open_live_file_next_to(inspection, UCSPROF_SHARED_MEMORY_DIRECTORY "/");
        }
    }
}

static void inspect_file(ucsprof_inspection_t *inspection, int fd, const char *path)
{
    ucsprof_existing_file_t *file = &inspection->file;

    file->is_foreign = fstat(fd, &inspection->status) != 0 ||
                       !S_ISREG(inspection->status.st_mode) ||
                       !read_header(fd, &inspection->header);
    file->is_read_only = (inspection->status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0;
    file->mtime_ns = ucsprof_timespec_to_ns(inspection->status.st_mtim);
    if (file->is_foreign || !ucsprof_header_is_valid(&inspection->header)) {
        return;
    }
    if (inspection->header.section == 0) {
        file->has_process = inspect_live_file(inspection, fd);
    } else if (read_process_chunk(inspection, fd)) {
        bool has_live_path = file->process.strings[UCSPROF_PROCESS_LIVE_PATH].size > 0;

        file->has_process = true;
        file->is_unfinished =
            has_live_path || file->process.numbers[UCSPROF_PROCESS_ENDED] == UCSPROF_ENDED_DIED;
        if (has_live_path) {
            follow_live_path(inspection, path);
        }
    }
}

ucsprof_inspection_t *ucsprof_inspection_create(int fd, const char *path)
{
    ucsprof_inspection_t *inspection = ucsprof_map_private(sizeof(*inspection), MADV_NORMAL);

    if (inspection != nullptr) {
        inspection->live_fd = -1;
        inspect_file(inspection, fd, path);
    }
    return inspection;
}

void ucsprof_inspection_destroy(ucsprof_inspection_t *inspection)
{
    if (inspection->live_fd >= 0) {
        close(inspection->live_fd);
    }
    munmap(inspection, sizeof(*inspection));
}

void ucsprof_inspection_unlink_live_file(ucsprof_inspection_t *inspection, const char *path)
{
    /* A finished profile has no live path, but after setuid() or chroot() its process could not
     * unlink the live file. */
    if (inspection->live_fd >= 0 ||
        (inspection->file.has_process && inspection->header.features & UCSPROF_FEATURE_STREAM &&
         open_live_file_next_to(inspection, path))) {
        unlink(inspection->live_path);
    }
}

bool ucsprof_is_foreign_file(const char *path)
{
    int fd = open(path, READ_FLAGS);
    ucsprof_header_t header;
    bool is_foreign = fd >= 0 ? !read_header(fd, &header) : access(path, F_OK) == 0;

    if (fd >= 0) {
        close(fd);
    }
    return is_foreign;
}

typedef void (*action_t)(ucsprof_inspection_t *inspection, int fd, const char *path,
                         uint64_t max_size);

/* Runs `action` if `path` is a writable profile whose process has ended. Returns false if it runs.
 */
static bool apply_to_ended_profile(const char *path, action_t action, uint64_t max_size)
{
    int fd = open(path, READ_FLAGS);
    ucsprof_inspection_t *inspection = fd >= 0 ? ucsprof_inspection_create(fd, path) : nullptr;
    bool is_running = inspection != nullptr && inspection->file.is_running;

    if (inspection != nullptr) {
        if (inspection->file.has_process && !inspection->file.is_read_only && !is_running) {
            action(inspection, fd, path, max_size);
        }
        ucsprof_inspection_destroy(inspection);
    }
    if (fd >= 0) {
        close(fd);
    }
    return !is_running;
}

static void unlink_files(ucsprof_inspection_t *inspection, int, const char *path, uint64_t)
{
    if (unlink(path) == 0) {
        ucsprof_inspection_unlink_live_file(inspection, path);
    }
}

void ucsprof_remove_profile(const char *path)
{
    apply_to_ended_profile(path, unlink_files, 0);
}

static void compact_files(ucsprof_inspection_t *inspection, int fd, const char *path,
                          uint64_t max_size)
{
    bool is_stream = inspection->header.features & UCSPROF_FEATURE_STREAM;
    ucsprof_snapshot_t options = {
        .live_fd = inspection->live_fd, .stream_fd = is_stream ? fd : -1, .output_path = path};
    ucsprof_file_t temp_file = {.is_temporary = true};
    struct stat status;

    if (inspection->live_fd < 0 || fstat(inspection->live_fd, &status) != 0 ||
        status.st_uid != geteuid() ||
        (uint64_t)(status.st_blocks + inspection->status.st_blocks) * S_BLKSIZE > max_size ||
        ucsprof_file_create_hidden(&temp_file, path) != 0) {
        return;
    }
    if (ucsprof_write_profile(&temp_file, &options, inspection->header.run, nullptr) == 0 &&
        lstat(path, &status) == 0 && status.st_ino == inspection->status.st_ino &&
        ucsprof_file_rename(&temp_file, path) == 0) {
        unlink(inspection->live_path);
        ucsprof_file_close(&temp_file);
    } else {
        ucsprof_file_discard(&temp_file);
    }
}

bool ucsprof_compact_profile(const char *path, uint64_t max_size)
{
    return apply_to_ended_profile(path, compact_files, max_size);
}
