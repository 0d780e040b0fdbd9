/* Keeps the output a valid profile at every moment, whatever happens to it or to the process. */
#include "runtime/output/update.h"

#include "runtime/output/own_snapshot.h"
#include "runtime/state/lock.h"
#include "runtime/state/process_info.h"
#include "runtime/storage/stream_file.h"
#include "runtime/thread/context_list.h"

#include <bsd/string.h>
#include <errno.h>
#include <unistd.h>

static struct UCSPROF_PAGE_ALIGNED {
    bool of_damage;
} has_warned;
UCSPROF_WIPE_ON_FORK(has_warned);

static bool is_streaming(void)
{
    return ucsprof_config.mode & UCSPROF_MODE_STREAM;
}

static bool is_damaged(ucsprof_output_status_t status)
{
    return status == UCSPROF_OUTPUT_TRUNCATED || status == UCSPROF_OUTPUT_OVERWRITTEN;
}

/* For a section that points to the live file. A stream's records need no second copy. */
static ucsprof_snapshot_t get_interim_options(const ucsprof_files_t *files)
{
    return (ucsprof_snapshot_t){.ended = UCSPROF_ENDED_SNAPSHOT,
                                .totals_only = is_streaming(),
                                .live_path = files->live.path};
}

/* Makes the renamed temp->file the output. */
static void adopt_output(ucsprof_files_t *files, ucsprof_temp_profile_t *temp)
{
    ucsprof_file_close(&files->output);
    ucsprof_file_release_fd(&temp->file);
    files->output = temp->file;
    files->output.is_temporary = false;
    files->output_size = temp->size;
    files->has_hole = false;
    ucsprof_file_close(&temp->file);
    strlcpy(ucsprof_process.control->output, files->output.path,
            sizeof(ucsprof_process.control->output));
    if (!ucsprof_process.is_exiting) {
        /* While it is open, no other file can get its inode number. */
        (void)ucsprof_file_get_fd(&files->output);
    }
    if (is_streaming()) {
        RELEASE(ucsprof_process.control->stream_end, temp->size);
        ucsprof_stream_file_resume(&ucsprof_stream_file);
    }
}

static int write_interim_profile(const ucsprof_files_t *files, ucsprof_temp_profile_t *temp)
{
    if (!is_streaming()) {
        return ucsprof_temp_profile_write(temp, get_interim_options(files));
    }
    /* A new stream has no chunks yet. */
    RELEASE(ucsprof_process.control->stream_end, sizeof(ucsprof_header_t));
    return ucsprof_file_create_hidden(&temp->file, temp->final_path)
               ?: ucsprof_append_own_section(&temp->file, get_interim_options(files),
                                             sizeof(ucsprof_header_t), &temp->size);
}

int ucsprof_output_write_initial(ucsprof_files_t *files, const ucsprof_name_request_t *request)
{
    ucsprof_temp_profile_t *temp = ucsprof_temp_profile_create();
    int result;

    ASSERT_LOCK_HELD();
    if (temp == nullptr) {
        return -ENOMEM;
    }
    strlcpy(temp->final_path, request->path, PATH_MAX);
    result =
        write_interim_profile(files, temp) ?: ucsprof_reserve_output_path(&temp->file, request);
    if (result == 0) {
        adopt_output(files, temp);
    }
    ucsprof_temp_profile_destroy(temp);
    return result;
}

/* Puts temp->file in the output's place or, if another program's data is there now, next to it. */
static int install_output(ucsprof_files_t *files, ucsprof_temp_profile_t *temp)
{
    ucsprof_output_status_t status = ucsprof_files_check_output(files);
    int result;

    if (status == UCSPROF_OUTPUT_OVERWRITTEN || !ucsprof_file_has_valid_path(&files->output)) {
        ucsprof_entry_t process_entry =
            ucsprof_process_info_to_entry(&ucsprof_process_info, files->run);

        result = ucsprof_reserve_output_path(
            &temp->file, &(ucsprof_name_request_t){.path = temp->final_path,
                                                   .own_process = &process_entry,
                                                   .is_quiet = is_damaged(status)});
    } else if (ucsprof_process.is_exiting) {
        result = ucsprof_file_replace(&temp->file, temp->final_path);
    } else {
        result = ucsprof_file_rename(&temp->file, temp->final_path);
    }
    if (result != 0) {
        return result;
    }
    if (is_damaged(status)) {
        UCSPROF_WARN_ONCE(has_warned.of_damage,
                          "%s was %s while the process ran%s; writing the profile again to %s",
                          temp->final_path,
                          status == UCSPROF_OUTPUT_TRUNCATED ? "truncated" : "overwritten",
                          is_streaming() ? ", and the records streamed until then are lost" : "",
                          temp->file.path);
    }
    adopt_output(files, temp);
    return 0;
}

/* Writes a new output. Holds the lock only to install it, unless the caller holds it. */
static int replace_output(ucsprof_files_t *files, bool is_final)
{
    ucsprof_temp_profile_t *temp = ucsprof_temp_profile_create();
    ucsprof_signal_guard_t guard;
    int result;

    if (temp == nullptr) {
        return -ENOMEM;
    }
    ucsprof_lock(&guard);
    strlcpy(temp->final_path, files->output.path, PATH_MAX);
    ucsprof_unlock(&guard);
    result =
        is_final
            ? ucsprof_temp_profile_write(temp, (ucsprof_snapshot_t){.ended = UCSPROF_ENDED_EXIT})
            : write_interim_profile(files, temp);
    ucsprof_lock(&guard);
    /* An interim snapshot must not replace the final one. */
    if (result == 0 && is_final == ucsprof_process.is_exiting) {
        result = install_output(files, temp);
    }
    ucsprof_unlock(&guard);
    ucsprof_temp_profile_destroy(temp);
    return result;
}

/* Needs the lock, and an intact output. Needs only its descriptor, not its path. */
static int append_to_output(ucsprof_files_t *files, ucsprof_snapshot_t options)
{
    ucsprof_output_tail_t tail;
    ucsprof_header_t header;
    uint64_t end = 0;
    int result;

    /* Only a stream may have bytes past its length, as an interrupted append leaves them. */
    ucsprof_header_init(&header, files->run, UCSPROF_FEATURE_STREAM);
    ucsprof_files_read_tail(files, &tail);
    result = ucsprof_file_write(&files->output, &header, offsetof(ucsprof_header_t, section), 0)
                 ?: ucsprof_append_own_section(&files->output, options, files->output_size, &end);
    result = ucsprof_files_verify_tail(files, &tail) ? result : -EIO;
    if (result == 0) {
        files->output_size = end;
    }
    if (result == 0 && is_streaming()) {
        RELEASE(ucsprof_process.control->stream_end, end);
    }
    return result;
}

static int refresh_stream(ucsprof_files_t *files)
{
    ucsprof_signal_guard_t guard;
    int result = 0;

    ucsprof_lock(&guard);
    if (ucsprof_process.is_exiting) {
        result = 0;
    } else if (is_damaged(ucsprof_files_check_output(files))) {
        result = replace_output(files, false);
    } else if (ucsprof_stream_file_is_writable(&ucsprof_stream_file) ||
               files->is_live_file_remote) {
        result = append_to_output(files, get_interim_options(files));
        result = files->has_hole ? replace_output(files, false) : result;
    }
    ucsprof_unlock(&guard);
    return result;
}

void ucsprof_output_refresh(ucsprof_files_t *files)
{
    int result = is_streaming() ? refresh_stream(files) : replace_output(files, false);

    if (result != 0) {
        UCSPROF_WARN_ONCE(ucsprof_process.warned_no_space,
                          "cannot update the profile: %s; its data is in the live file %s",
                          ucsprof_get_error_text(result), files->live.path);
    }
}

static int write_final_profile(ucsprof_files_t *files)
{
    const ucsprof_snapshot_t options = {.ended = UCSPROF_ENDED_EXIT};
    ucsprof_signal_guard_t guard;
    bool can_append;
    bool is_appended;
    int result;

    ucsprof_lock(&guard);
    can_append = ucsprof_files_check_output(files) == UCSPROF_OUTPUT_INTACT &&
                 !ucsprof_file_is_unlinked(&files->output);
    if (can_append && is_streaming()) {
        result = append_to_output(files, options);
        if (!files->has_hole) {
            ucsprof_unlock(&guard);
            return result;
        }
        can_append = false;
    }
    is_appended = can_append && !ucsprof_file_has_valid_path(&files->output) &&
                  append_to_output(files, options) == 0;
    ucsprof_unlock(&guard);
    /* After chroot() or a rename of the directory, the paths lead elsewhere. If only the output was
     * renamed, the user expects a profile at the original path too. */
    if (is_appended && !ucsprof_file_has_valid_path(&files->live)) {
        return 0;
    }
    result = replace_output(files, true);
    if (result != 0 && can_append && !is_appended) {
        /* After setuid(), the descriptor is writable and the directory is not. */
        ucsprof_lock(&guard);
        is_appended = append_to_output(files, options) == 0;
        ucsprof_unlock(&guard);
    }
    return is_appended ? 0 : result;
}

/* True if the process has merely lost access to both files, as after closefrom() with setuid() or
 * chroot(). The output then still points to the complete live file next to it. */
static bool has_lost_access(ucsprof_files_t *files)
{
    return !files->is_live_file_remote &&
           ucsprof_files_check_output(files) == UCSPROF_OUTPUT_INACCESSIBLE &&
           ucsprof_file_get_fd(&files->live) < 0;
}

void ucsprof_output_finish(ucsprof_files_t *files)
{
    ucsprof_signal_guard_t guard;
    bool is_empty_child;
    int result;

    ucsprof_lock(&guard);
    ucsprof_process.is_exiting = true;
    is_empty_child = ucsprof_process.is_child && !ucsprof_process.has_restarted &&
                     ucsprof_contexts.last_serial == 0;
    if (is_empty_child) {
        ucsprof_file_discard(&files->output);
    }
    ucsprof_unlock(&guard);
    STORE(ucsprof_process.control->alive, ucsprof_read_ticks());
    RELEASE(ucsprof_process.control->exited, 1);
    result = is_empty_child ? 0 : write_final_profile(files);

    ucsprof_lock(&guard);
    if (result == 0 && ucsprof_file_has_valid_path(&files->live)) {
        unlink(files->live.path);
    } else if (result != 0 && !has_lost_access(files)) {
        UCSPROF_WARN_ONCE(ucsprof_process.warned_no_space,
                          "cannot write %s: %s; the profile's data is in the live file %s",
                          files->output.path, ucsprof_get_error_text(result), files->live.path);
    }
    ucsprof_unlock(&guard);
}
