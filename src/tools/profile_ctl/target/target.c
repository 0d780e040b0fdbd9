/* Opens a live file, and controls its process by writing to the control block. */
#include "tools/profile_ctl/target/target.h"

#include "tools/cli/error.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static int read_control(target_t *target)
{
    ucsprof_control_t control;
    int result = ucsprof_control_read(target->fd, &control);

    if (result != 0) {
        return result;
    }
    target->control = control;
    return ucsprof_control_get_process_info(&target->control, &target->process_info) ? 0 : -EBADMSG;
}

static void set_output_and_title(target_t *target, const char *root)
{
    const char *output = target->control.output;
    g_autofree char *program = target_get_string(target, UCSPROF_PROCESS_PROGRAM);

    target->output =
        output[0] != '\0'
            ? g_strdup_printf("%s%.*s", root, (int)sizeof(target->control.output), output)
            : g_strdup(target->path);
    target->title = g_strdup_printf(
        "process %u (%s)", (unsigned)target->process_info.numbers[UCSPROF_PROCESS_PID], program);
}

target_t *target_open(const char *root, const char *path)
{
    target_t *target = g_new0(target_t, 1);
    struct stat status;
    int result = -EBADMSG;

    target->path = g_strconcat(root, path, nullptr);
    target->fd = -1;
    /* A process may map a device, and opening a device can have side effects. */
    if (stat(target->path, &status) != 0) {
        result = -errno;
    } else if (S_ISREG(status.st_mode)) {
        target->fd = open(target->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        result = target->fd < 0 ? -errno : read_control(target);
    }
    if (result != 0 || target->control.header.section != 0) {
        target_free(target);
        errno = result != 0 ? -result : EBADMSG;
        return nullptr;
    }
    set_output_and_title(target, root);
    return target;
}

void target_free(target_t *target)
{
    if (target->fd >= 0) {
        close(target->fd);
    }
    g_free(target->path);
    g_free(target->output);
    g_free(target->title);
    g_free(target);
}

bool target_refresh(target_t *target)
{
    return read_control(target) == 0 && !target->control.exited &&
           ucsprof_live_is_running(target->fd);
}

bool target_check_running(target_t *target, GError **error)
{
    struct stat status;

    if (target_refresh(target)) {
        return true;
    }
    if (fstat(target->fd, &status) == 0 && status.st_ino != target->control.inode) {
        return FAIL(error, STATUS_FAILED, "%s is a copy, not the live file of %s", target->path,
                    target->title);
    }
    return FAIL(error, STATUS_FAILED, "%s has already ended; `profile_dump %s` reads its profile",
                target->title, target->output);
}

bool target_is_streaming(const target_t *target)
{
    return target->process_info.numbers[UCSPROF_PROCESS_MODE] & UCSPROF_MODE_STREAM;
}

bool target_is_paused(const target_t *target)
{
    return target->control.generation & UCSPROF_GENERATION_PAUSED;
}

const char *target_get_filter(const target_t *target)
{
    return ucsprof_control_get_filter(&target->control, target->control.generation);
}

char *target_get_string(const target_t *target, unsigned index)
{
    ucsprof_text_t text = target->process_info.strings[index];

    return g_utf8_make_valid(text.size > 0 ? text.data : "", (gssize)text.size);
}

/* Takes the flock that serializes controllers, refreshes `target`, and maps its control block for
 * writing. unmap_control() releases both. Returns nullptr, with the lock released, on failure. */
static ucsprof_control_t *map_control_locked(target_t *target, GError **error)
{
    /* Reopen through the descriptor, because target->path may have been replaced. */
    g_autofree char *fd_path = g_strdup_printf("/proc/self/fd/%d", target->fd);
    void *control = MAP_FAILED;
    int fd;

    flock(target->fd, LOCK_EX);
    if (target_check_running(target, error)) {
        fd = open(fd_path, O_RDWR | O_CLOEXEC);
        if (fd >= 0) {
            control =
                mmap(nullptr, sizeof(target->control), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        }
        if (control == MAP_FAILED) {
            g_set_error(error, CLI_ERROR, STATUS_FAILED, "cannot control %s: %s: %s", target->title,
                        target->path, g_strerror(errno));
        }
        if (fd >= 0) {
            close(fd);
        }
    }
    if (control == MAP_FAILED) {
        flock(target->fd, LOCK_UN);
        return nullptr;
    }
    return control;
}

static void unmap_control(target_t *target, ucsprof_control_t *control)
{
    munmap(control, sizeof(*control));
    flock(target->fd, LOCK_UN);
}

bool target_set_paused(target_t *target, bool paused, GError **error)
{
    ucsprof_control_t *control = map_control_locked(target, error);

    if (control == nullptr) {
        return false;
    }
    ucsprof_control_set_paused(control, paused);
    ucsprof_control_write_backup(control, target->fd, UCSPROF_PAUSED_ATTRIBUTE, paused ? "1" : "0");
    unmap_control(target, control);
    return true;
}

bool target_reset(target_t *target, GError **error)
{
    ucsprof_control_t *control = map_control_locked(target, error);
    bool is_supported;

    if (control == nullptr) {
        return false;
    }
    /* The library of format 1, which has no site key, would never notice the reset. */
    is_supported = control->site_key != 0;
    if (is_supported) {
        ucsprof_control_reset(control);
        ucsprof_control_invalidate_sites(control);
    }
    unmap_control(target, control);
    return is_supported ||
           FAIL(error, STATUS_FAILED, "cannot reset %s: it runs ucsprof 0.1, which lacks that",
                target->title);
}

static bool check_filter(const char *patterns, GError **error)
{
    if (strlen(patterns) >= UCSPROF_FILTER_MAX) {
        return FAIL(error, STATUS_USAGE, "the filter would have %zu bytes, and the limit is %d",
                    strlen(patterns), UCSPROF_FILTER_MAX - 1);
    }
    return ucsprof_filter_is_valid(patterns) ||
           FAIL(error, STATUS_USAGE, "invalid filter \"%s\": expected " UCSPROF_FILTER_SYNTAX,
                patterns);
}

bool target_edit_filter(target_t *target, filter_edit_t *edit, const void *data, GError **error)
{
    ucsprof_control_t *control = map_control_locked(target, error);
    g_autofree char *patterns = nullptr;
    bool valid;

    if (control == nullptr) {
        return false;
    }
    patterns = edit(target_get_filter(target), data, error);
    valid = patterns != nullptr && check_filter(patterns, error);
    if (valid) {
        ucsprof_control_set_filter(control, patterns);
        ucsprof_control_write_backup(control, target->fd, UCSPROF_FILTER_ATTRIBUTE, patterns);
    }
    unmap_control(target, control);
    return valid;
}

static char *replace_filter(const char *, const void *replacement, GError **)
{
    return g_strstrip(g_strdup(replacement));
}

bool target_set_filter(target_t *target, const char *patterns, GError **error)
{
    return target_edit_filter(target, replace_filter, patterns, error);
}
