/* Writes the parts of a snapshot in order. */
#include "format/control.h"
#include "snapshot/context.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

/* The process sets `retiring` and then tests UCSPROF_LOCK_READING; a reader takes that lock and
 * then tests `retiring`. So no thread context is merged into the retired totals during a snapshot,
 * which would count it twice or not at all. */
static int read_stable_control(ucsprof_snapshot_context_t *snapshot)
{
    int fd = snapshot->options->live_fd;
    int result = ucsprof_control_read(fd, &snapshot->control);

    for (int attempt = 0;
         result == 0 && snapshot->is_running && snapshot->control.retiring && attempt < 1000;
         attempt++) {
        nanosleep(&(struct timespec){.tv_nsec = 1'000'000}, nullptr);
        result = ucsprof_control_read(fd, &snapshot->control);
    }
    return result;
}

/* The totals precede the logs, so that a truncated file keeps them. */
static int write_parts(ucsprof_snapshot_context_t *snapshot)
{
    int result = ucsprof_snapshot_write_process(snapshot);

    if (result != 0) {
        return result;
    }
    snapshot->block_budget = 3 * ((uint64_t)snapshot->status.st_size / UCSPROF_BLOCK_SIZE + 1);
    ucsprof_snapshot_write_sites(snapshot);
    ucsprof_snapshot_write_contexts(snapshot);
    /* Read again, to include the chunks that moved from the rings to the stream meanwhile. */
    ucsprof_snapshot_read(snapshot, &snapshot->control.stream_end,
                          sizeof(snapshot->control.stream_end),
                          offsetof(ucsprof_control_t, stream_end));
    if (ucsprof_snapshot_copies_stream(snapshot) && !snapshot->options->totals_only &&
        !snapshot->options->omits_stream) {
        ucsprof_snapshot_write_stream(snapshot);
    }
    ucsprof_snapshot_write_end(snapshot);
    return snapshot->writer->error;
}

static int snapshot_own_process(ucsprof_snapshot_context_t *snapshot)
{
    int result = ucsprof_snapshot_read(snapshot, &snapshot->control, sizeof(snapshot->control), 0)
                     ? ucsprof_control_check(&snapshot->control)
                     : -EBADMSG;

    snapshot->is_running = true;
    return result ? result : write_parts(snapshot);
}

static int snapshot_other_process(ucsprof_snapshot_context_t *snapshot)
{
    int fd = snapshot->options->live_fd;
    int result;

    snapshot->is_running = ucsprof_live_is_running(fd);
    ucsprof_lock_byte(fd, UCSPROF_LOCK_READING, F_RDLCK);
    result = fstat(fd, &snapshot->status) == 0 ? read_stable_control(snapshot) : -errno;
    result = result ? result : write_parts(snapshot);
    ucsprof_lock_byte(fd, UCSPROF_LOCK_READING, F_UNLCK);
    return result;
}

int ucsprof_snapshot_section(const ucsprof_snapshot_t *options, ucsprof_writer_t *writer)
{
    ucsprof_snapshot_context_t *snapshot = ucsprof_snapshot_context_create();
    int result;

    if (snapshot == nullptr) {
        return -errno;
    }
    snapshot->options = options;
    snapshot->writer = writer;
    result = options->read_ops.read_live ? snapshot_own_process(snapshot)
                                         : snapshot_other_process(snapshot);
    ucsprof_snapshot_context_destroy(snapshot);
    return result;
}

int ucsprof_snapshot_file(const ucsprof_snapshot_t *options, int fd)
{
    ucsprof_header_t header;
    ucsprof_writer_t writer;
    int result;
    int close_result;

    if (pread(options->live_fd, &header, sizeof(header), 0) != sizeof(header)) {
        return -EBADMSG;
    }
    ucsprof_header_init(&header, header.run, 0);
    ucsprof_writer_open(&writer, fd, -1, header.run);
    ucsprof_writer_put_bytes(&writer, &header, sizeof(header));
    result = ucsprof_snapshot_section(options, &writer);
    close_result = ucsprof_writer_close(&writer);
    /* A pipe cannot seek, and needs no length: END shows that the section is complete. */
    if (result == 0 && close_result == 0 && lseek(fd, 0, SEEK_CUR) == (off_t)writer.written &&
        !(fcntl(fd, F_GETFL) & O_APPEND)) {
        (void)!pwrite(fd, &writer.written, sizeof(header.length),
                      offsetof(ucsprof_header_t, length));
    }
    return result ? result : close_result;
}
