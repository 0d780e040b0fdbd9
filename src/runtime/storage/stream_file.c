/* Appends chunks to the output, within the limits on its size. */
#include "runtime/storage/stream_file.h"

#include "format/writer.h"
#include "runtime/state/background_thread.h"
#include "runtime/state/clock.h"
#include "runtime/state/files.h"
#include "runtime/state/lock.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/vfs.h>

/* The stream leaves a twentieth of the disk free, or this much if that is less. */
constexpr uint64_t MAX_FREE_SPACE = UINT64_C(1) << 30;

ucsprof_stream_file_t ucsprof_stream_file;
UCSPROF_WIPE_ON_FORK(ucsprof_stream_file);

static bool has_disk_space(int fd, uint64_t size)
{
    struct statfs status;
    uint64_t block_size;

    if (fstatfs(fd, &status) != 0 || status.f_blocks == 0) {
        return true;
    }
    block_size = (uint64_t)status.f_bsize;
    return status.f_bavail * block_size >=
           size + MIN(status.f_blocks * block_size / 20, MAX_FREE_SPACE);
}

/* Returns false, for the caller to return. */
static bool suspend_stream(ucsprof_stream_file_t *stream, const char *reason, bool may_resume)
{
    STORE(stream->retry_time,
          may_resume ? ucsprof_timebase_get_retry_time(&ucsprof_timebase) : UINT64_MAX);
    UCSPROF_WARN_ONCE(ucsprof_process.warned_no_space,
                      "the stream to %s stops: %s; %s each thread keeps its newest records and "
                      "counts the rest as lost",
                      ucsprof_files.output.path, reason,
                      may_resume ? "until it can resume," : "from now on");
    return false;
}

/* Returns false, for the caller to return. */
static bool request_new_output(ucsprof_stream_file_t *stream)
{
    STORE(stream->retry_time, UINT64_MAX);
    STORE(stream->is_damaged, true);
    ucsprof_writer_thread_wake();
    return false;
}

static bool append_pieces(ucsprof_stream_file_t *stream, const struct iovec *pieces,
                          int piece_count, uint64_t reserved_size)
{
    ucsprof_output_status_t status = ucsprof_files_check_output(&ucsprof_files);
    uint64_t offset = ucsprof_process.control->stream_end;
    uint64_t size = ucsprof_iovec_get_size(pieces, piece_count);
    uint64_t size_limit = ucsprof_get_file_size_limit();
    ucsprof_output_tail_t tail;
    int result;

    if (status == UCSPROF_OUTPUT_TRUNCATED || status == UCSPROF_OUTPUT_OVERWRITTEN) {
        return request_new_output(stream);
    }
    if (offset + size > ucsprof_config.stream_limit) {
        return suspend_stream(stream, "it has reached PROFILE_STREAM_LIMIT", false);
    }
    /* The last eighth is for the rings and the totals. */
    if (offset + size > size_limit - size_limit / 8) {
        return suspend_stream(stream, "it is near the file size limit (RLIMIT_FSIZE)", false);
    }
    if (status == UCSPROF_OUTPUT_INTACT &&
        !has_disk_space(ucsprof_files.output.fd, size + reserved_size)) {
        return suspend_stream(stream, "the disk is nearly full", true);
    }
    ucsprof_files_read_tail(&ucsprof_files, &tail);
    result = ucsprof_file_write_pieces(&ucsprof_files.output, pieces, piece_count, offset);
    if (!ucsprof_files_verify_tail(&ucsprof_files, &tail)) {
        return request_new_output(stream);
    }
    if (result != 0) {
        return suspend_stream(stream, ucsprof_get_error_text(result), true);
    }
    ucsprof_files.output_size = offset + size;
    RELEASE(ucsprof_process.control->stream_end, offset + size);
    STORE(stream->retry_time, 0);
    return true;
}

bool ucsprof_stream_file_append(ucsprof_stream_file_t *stream, const struct iovec *pieces,
                                int piece_count, uint64_t reserved_size)
{
    bool is_appended;

    ASSERT_LOCK_HELD();
    if (!ucsprof_stream_file_is_writable(stream) || ucsprof_process.is_exiting ||
        stream->is_appending) {
        return false;
    }
    stream->is_appending = true;
    is_appended = append_pieces(stream, pieces, piece_count, reserved_size);
    stream->is_appending = false;
    return is_appended;
}

void ucsprof_stream_file_resume(ucsprof_stream_file_t *stream)
{
    ASSERT_LOCK_HELD();
    STORE(stream->is_damaged, false);
    STORE(stream->retry_time, 0);
}
