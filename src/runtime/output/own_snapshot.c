/* Runs the snapshot routine on the process's own mappings. */
#include "runtime/output/own_snapshot.h"

#include "runtime/base/memory.h"
#include "runtime/state/files.h"
#include "runtime/state/lock.h"
#include "runtime/storage/block_allocator.h"
#include "runtime/thread/names.h"

#include <errno.h>
#include <unistd.h>

static bool read_live_file(void *buffer, size_t size, uint64_t offset)
{
    return ucsprof_live_file_read(&ucsprof_allocator.live_file, buffer, size, offset);
}

static ssize_t read_stream(void *buffer, size_t size, uint64_t offset)
{
    ucsprof_signal_guard_t guard;
    ssize_t result = -EBADF;

    for (int attempt = 0; result == -EBADF && attempt < UCSPROF_MAX_FILE_ATTEMPTS; attempt++) {
        ucsprof_lock(&guard);
        result = ucsprof_file_get_fd(&ucsprof_files.output);
        ucsprof_unlock(&guard);
        if (result >= 0 && (result = pread((int)result, buffer, size, (off_t)offset)) < 0) {
            result = -errno;
        }
    }
    return result;
}

/* Keeps thread contexts from being retired until end_snapshot(). Needs the lock. */
static void begin_snapshot(ucsprof_snapshot_t *options)
{
    ASSERT_LOCK_HELD();
    options->read_ops.read_live = read_live_file;
    ucsprof_threads_refresh_names();
    ucsprof_process.snapshot_count++;
}

static void end_snapshot(void)
{
    ucsprof_signal_guard_t guard;

    ucsprof_lock(&guard);
    ucsprof_process.snapshot_count--;
    ucsprof_unlock(&guard);
}

ucsprof_temp_profile_t *ucsprof_temp_profile_create(void)
{
    ucsprof_temp_profile_t *temp = ucsprof_map_private(sizeof(*temp), MADV_NORMAL);

    if (temp != nullptr) {
        temp->file.is_temporary = true;
    }
    return temp;
}

int ucsprof_temp_profile_write(ucsprof_temp_profile_t *temp, ucsprof_snapshot_t options)
{
    ucsprof_signal_guard_t guard;
    int result;

    /* A fault during the snapshot would leave temp->file behind. */
    ucsprof_lock(&guard);
    ucsprof_live_file_probe(&ucsprof_allocator.live_file);
    ucsprof_unlock(&guard);
    result = ucsprof_file_create_hidden(&temp->file, temp->final_path);
    if (result != 0) {
        return result;
    }
    ucsprof_lock(&guard);
    begin_snapshot(&options);
    if (ucsprof_config.mode & UCSPROF_MODE_STREAM) {
        options.read_ops.read_stream = read_stream;
        /* The reader reports the chunks that are missing, by their sequence numbers. */
        options.omits_stream = ucsprof_files_check_output(&ucsprof_files) != UCSPROF_OUTPUT_INTACT;
    }
    ucsprof_unlock(&guard);
    result = ucsprof_write_profile(&temp->file, &options, ucsprof_files.run, &temp->size);
    end_snapshot();
    return result;
}

void ucsprof_temp_profile_destroy(ucsprof_temp_profile_t *temp)
{
    ucsprof_file_discard(&temp->file);
    munmap(temp, sizeof(*temp));
}

int ucsprof_append_own_section(ucsprof_file_t *file, ucsprof_snapshot_t options, uint64_t offset,
                               uint64_t *end)
{
    ucsprof_header_t header;
    int result;

    ucsprof_header_init(&header, ucsprof_files.run, UCSPROF_FEATURE_STREAM);
    header.section = offset;
    begin_snapshot(&options);
    result = ucsprof_write_section(file, &options, &header);
    end_snapshot();
    *end = header.length;
    return result ?: ucsprof_file_write(file, &header, sizeof(header), 0);
}
