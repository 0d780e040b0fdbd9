/* Runs the snapshot routine on another process's live file. */
#include "tools/profile_ctl/target/capture.h"

#include "snapshot/snapshot.h"
#include "tools/cli/error.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Opens the output file, which holds the stream and need not be the live file. */
static int open_stream(const target_t *target, GError **error)
{
    int fd = g_str_equal(target->path, target->output) ? dup(target->fd)
                                                       : open(target->output, O_RDONLY | O_CLOEXEC);
    ucsprof_header_t header;

    if (fd >= 0 && pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
        header.run == target->control.header.run) {
        return fd;
    }
    g_set_error(error, CLI_ERROR, STATUS_FAILED, "cannot read the stream of %s: %s: %s",
                target->title, target->output,
                fd < 0 ? g_strerror(errno) : "the file was replaced");
    if (fd >= 0) {
        close(fd);
    }
    return -1;
}

bool capture_write(const target_t *target, capture_t content, int fd, const char *name,
                   GError **error)
{
    ucsprof_snapshot_t snapshot = {.live_fd = target->fd,
                                   .ended = content == CAPTURE_SAVED ? UCSPROF_ENDED_SNAPSHOT
                                                                     : UCSPROF_ENDED_RUNNING,
                                   .omits_history = content <= CAPTURE_TOTALS,
                                   .totals_only = content <= CAPTURE_TOTALS,
                                   .is_polled = content <= CAPTURE_TOTALS,
                                   .accumulators_only = content == CAPTURE_ACCUMULATORS,
                                   .stream_fd = -1};
    int result;

    if (content >= CAPTURE_STREAM && target_is_streaming(target) &&
        (snapshot.stream_fd = open_stream(target, error)) < 0) {
        return false;
    }
    result = ucsprof_snapshot_file(&snapshot, fd);
    if (snapshot.stream_fd >= 0) {
        close(snapshot.stream_fd);
    }
    if (result == -EBADMSG) {
        return FAIL(error, STATUS_FAILED, "%s is too damaged to read", target->path);
    }
    return result == 0 ||
           FAIL(error, STATUS_FAILED, "cannot write %s: %s", name, g_strerror(-result));
}

int open_temp_file(GError **error)
{
    g_autofree char *path = nullptr;
    int fd = g_file_open_tmp("profile_ctl-XXXXXX", &path, error);

    if (fd >= 0) {
        unlink(path);
    }
    return fd;
}

int capture_to_temp_file(const target_t *target, capture_t content, GError **error)
{
    g_autofree char *name = g_strconcat("a temporary file in ", g_get_tmp_dir(), nullptr);
    int fd = open_temp_file(error);

    if (fd < 0) {
        return -1;
    }
    if (!capture_write(target, content, fd, name, error)) {
        close(fd);
        return -1;
    }
    lseek(fd, 0, SEEK_SET);
    return fd;
}

/* The reader counts the records that a stream lacks as dropped. Here the stream was left out on
 * purpose, so they count as overwritten, as in a ring. */
static void count_unread_as_overwritten(process_t *process)
{
    for (size_t i = 0; i < process->context_count; i++) {
        thread_context_t *context = process->contexts[i];

        context->overwritten = context->records - MIN(context->logged, context->records);
        context->dropped -= context->overwritten;
        process->overwritten += context->overwritten;
        process->dropped -= context->overwritten;
    }
}

profile_t *capture_profile(const target_t *target, capture_t content, GError **error)
{
    int fd = capture_to_temp_file(target, content, error);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    profile_t *profile;

    if (fd < 0) {
        return nullptr;
    }
    /* The reader keeps a descriptor of its own. */
    profile = profile_open((const char *[]){path, nullptr}, nullptr, error);
    close(fd);
    if (profile != nullptr && content < CAPTURE_STREAM && target_is_streaming(target)) {
        count_unread_as_overwritten(profile->processes[0]);
    }
    return profile;
}
