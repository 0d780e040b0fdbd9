/* Creates the live file, then an output that points to it. */
#include "runtime/output/create.h"

#include "runtime/base/file_system.h"
#include "runtime/base/path.h"
#include "runtime/output/children.h"
#include "runtime/output/crash_loop.h"
#include "runtime/output/existing_profile.h"
#include "runtime/output/path_template.h"
#include "runtime/output/update.h"
#include "runtime/state/clock.h"
#include "runtime/state/files.h"
#include "runtime/state/lock.h"
#include "runtime/storage/block_allocator.h"
#include "runtime/storage/liveness.h"

#include <errno.h>

static int find_output_path(char *path)
{
    return ucsprof_expand_output_path(path, ucsprof_config.file, &ucsprof_process_info)
               ?: ucsprof_path_resolve(path);
}

static bool needs_remote_live_file(char *output_path)
{
    ASSERT_LOCK_HELD();
    return ucsprof_config.live_dir[0] != '\0' || !ucsprof_file_system_is_mappable(output_path);
}

bool ucsprof_output_needs_remote_live_file(void)
{
    char output_path[PATH_MAX];

    return find_output_path(output_path) == 0 && needs_remote_live_file(output_path);
}

static int create_live_file(ucsprof_files_t *files, const char *output_path,
                            const ucsprof_entry_t *process_entry)
{
    const char *setting =
        ucsprof_config.live_dir[0] ? ucsprof_config.live_dir : UCSPROF_SHARED_MEMORY_DIRECTORY;
    char directory[PATH_MAX];
    int result = files->is_live_file_remote
                     ? ucsprof_expand_directory(directory, setting, &ucsprof_process_info)
                     : 0;

    result = result
                 ?: ucsprof_get_live_path(files->live.path,
                                          files->is_live_file_remote ? directory : output_path,
                                          process_entry);
    result = result ?: ucsprof_file_create(&files->live);
    return result
               ?: ucsprof_live_file_open(&ucsprof_allocator.live_file, &files->live, process_entry);
}

static int handle_failure(ucsprof_files_t *files, const char *path, int error)
{
    UCSPROF_WARN_ONCE(ucsprof_process.warned_no_space, "cannot create %s: %s; profiling is off%s",
                      path,
                      error == -ENOTSUP ? "Not a regular file" : ucsprof_get_error_text(error),
                      ucsprof_is_disk_full(error) ? " until there is space" : "");
    ucsprof_process.control = nullptr;
    ucsprof_live_file_close(&ucsprof_allocator.live_file);
    ucsprof_file_discard(&files->live);
    return error;
}

int ucsprof_output_create(void (*init_control)(ucsprof_control_t *control))
{
    ucsprof_files_t *files = &ucsprof_files;
    ucsprof_entry_t process_entry =
        ucsprof_process_info_to_entry(&ucsprof_process_info, ucsprof_generate_random_id());
    char output_path[PATH_MAX];
    ucsprof_name_request_t request = {
        .path = output_path,
        .own_process = &process_entry,
        .needs_pid = ucsprof_process.is_child && ucsprof_config.file[0] != '\0' &&
                     strstr(ucsprof_config.file, "%p") == nullptr,
        .is_quiet = ucsprof_process.has_restarted,
    };
    int result = find_output_path(output_path);

    if (result != 0) {
        return handle_failure(files, output_path, result);
    }
    files->run = process_entry.numbers[UCSPROF_PROCESS_RUN];
    files->is_live_file_remote = needs_remote_live_file(output_path);
    result = create_live_file(files, output_path, &process_entry);
    if (result != 0) {
        return handle_failure(files, files->is_live_file_remote ? files->live.path : output_path,
                              result);
    }
    ucsprof_process.control = ucsprof_allocator.live_file.control;
    STORE(ucsprof_allocator.retry_time, 0);
    ucsprof_timebase_init(&ucsprof_timebase, ucsprof_process.control);
    init_control(ucsprof_process.control);
    result = ucsprof_output_write_initial(files, &request);
    if (result != 0) {
        return handle_failure(files, output_path, result);
    }
    ucsprof_exit_timestamp_freeze_atime(&ucsprof_liveness, ucsprof_file_get_fd(&files->output));
    ucsprof_process.warned_no_space = false;
    if (ucsprof_process.is_child) {
        ucsprof_children_register(files->output.path);
    }
    ucsprof_crash_loop_prune(files);
    return 0;
}

void ucsprof_output_close_inherited(void)
{
    ucsprof_file_close(&ucsprof_files.live);
    ucsprof_file_close(&ucsprof_files.output);
}

void ucsprof_output_discard_if_empty(void)
{
    ucsprof_files_t *files = &ucsprof_files;

    if (!files->is_live_file_remote && !(ucsprof_config.mode & UCSPROF_MODE_STREAM) &&
        ucsprof_files_check_output(files) != UCSPROF_OUTPUT_OVERWRITTEN) {
        ucsprof_file_discard(&files->output);
    }
}
