/* Applies the naming rules, safely against processes that start at the same time. */
#include "runtime/output/naming.h"

#include "format/control.h"
#include "runtime/base/path.h"
#include "runtime/base/warn.h"
#include "runtime/output/archive.h"
#include "runtime/output/existing_profile.h"
#include "runtime/state/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

constexpr int MAX_ATTEMPTS = 1000;

/* Acts on the inspected file at `path`. Returns -EEXIST if it must stay, and -EAGAIN if it has been
 * moved aside. */
static int take_over_path(ucsprof_file_t *file, const char *path, ucsprof_inspection_t *inspection,
                          ucsprof_name_status_t status)
{
    int result;

    switch (status) {
    case UCSPROF_NAME_REPLACEABLE:
        result = ucsprof_file_replace(file, path);
        if (result == 0) {
            ucsprof_inspection_unlink_live_file(inspection, path);
        }
        if (result == 0 && ucsprof_config.trigger_count > 0) {
            ucsprof_archive_triggers(path);
        }
        return result;
    case UCSPROF_NAME_OF_DEAD_PROCESS:
        return ucsprof_archive_crash(path) == 0 ? -EAGAIN : -EEXIST;
    case UCSPROF_NAME_OF_PREDECESSOR:
        ucsprof_compact_profile(path, UCSPROF_SMALL_PROFILE_SIZE);
        return -EEXIST;
    default:
        return -EEXIST;
    }
}

/* The takeover lock keeps two processes that start together from both replacing the file. */
static int try_existing_path(ucsprof_file_t *file, const char *path,
                             const ucsprof_entry_t *own_process, ucsprof_name_status_t *status)
{
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    ucsprof_inspection_t *inspection = nullptr;
    struct stat current;
    int result = -EEXIST;

    if (fd < 0 && errno == ENOENT) {
        return -EAGAIN;
    }
    if (fd < 0) {
        *status = UCSPROF_NAME_OF_PROTECTED_FILE;
        return errno == EACCES || errno == EPERM || errno == ETXTBSY || errno == ELOOP ||
                       errno == EISDIR
                   ? -EEXIST
                   : -errno;
    }
    *status = UCSPROF_NAME_OF_OTHER_PROCESS;
    if (ucsprof_lock_byte(fd, UCSPROF_LOCK_TAKEOVER, F_WRLCK) != -EAGAIN) {
        inspection = ucsprof_inspection_create(fd, path);
    }
    if (inspection != nullptr) {
        if (stat(path, &current) == 0 && current.st_ino == inspection->status.st_ino) {
            *status = ucsprof_classify_existing_file(&inspection->file, own_process,
                                                     ucsprof_clock_get_load_time());
            result = take_over_path(file, path, inspection, *status);
        }
        ucsprof_inspection_destroy(inspection);
    }
    close(fd);
    return result;
}

/* Returns -EEXIST, and the reason in *status, if the file at `path` must stay. */
static int try_path(ucsprof_file_t *file, const char *path, const ucsprof_entry_t *own_process,
                    ucsprof_name_status_t *status)
{
    int result = -EAGAIN;

    for (int attempt = 0; result == -EAGAIN && attempt < MAX_ATTEMPTS; attempt++) {
        result = ucsprof_file_rename_exclusive(file, path);
        result = result != -EEXIST ? result : try_existing_path(file, path, own_process, status);
    }
    return result;
}

static const char *describe_status(ucsprof_name_status_t status)
{
    switch (status) {
    case UCSPROF_NAME_OF_FOREIGN_FILE:
        return "exists and is not a ucsprof profile";
    case UCSPROF_NAME_OF_PROTECTED_FILE:
        return "is not writable";
    default:
        return "holds another process's profile";
    }
}

int ucsprof_reserve_output_path(ucsprof_file_t *file, const ucsprof_name_request_t *request)
{
    ucsprof_name_status_t status = UCSPROF_NAME_OF_OTHER_COPY;
    int result =
        request->needs_pid ? -EEXIST : try_path(file, request->path, request->own_process, &status);
    bool should_warn =
        result == -EEXIST && status != UCSPROF_NAME_OF_OTHER_COPY && !request->is_quiet;
    char path[PATH_MAX];

    for (int attempt = 1; result == -EEXIST && attempt < MAX_ATTEMPTS; attempt++) {
        result = attempt == 1
                     ? ucsprof_path_add_suffix(path, request->path, ".%d", getpid())
                     : ucsprof_path_add_suffix(path, request->path, ".%d-%d", getpid(), attempt);
        result = result ?: try_path(file, path, request->own_process, &(ucsprof_name_status_t){});
    }
    if (result == 0 && should_warn) {
        ucsprof_warn("%s %s; writing to %s", request->path, describe_status(status), file->path);
    }
    return result;
}
