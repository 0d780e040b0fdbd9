/* Writes the trigger files, and keeps the newest of them. */
#include "runtime/output/trigger_snapshot.h"

#include "runtime/base/path.h"
#include "runtime/output/archive.h"
#include "runtime/output/existing_profile.h"
#include "runtime/output/own_snapshot.h"
#include "runtime/stalls/watchdog.h"
#include "runtime/state/files.h"
#include "runtime/state/lock.h"
#include "runtime/state/trigger.h"

#include <bsd/string.h>
#include <errno.h>
#include <pthread.h>
#include <sys/param.h>

typedef struct UCSPROF_PAGE_ALIGNED {
    pthread_mutex_t mutex; /* between the writer thread and the thread that calls exit() */
    uint64_t last_time_ns;
    uint32_t last_number;
    uint32_t last_removed_number;
    char output_path[PATH_MAX]; /* a copy that needs no lock */
} trigger_files_t;

static trigger_files_t trigger_files;
UCSPROF_WIPE_ON_FORK(trigger_files);

static int format_path(char *path, const trigger_files_t *files, uint32_t number)
{
    return ucsprof_path_add_suffix(path, files->output_path, ".trigger-%u", number);
}

/* Renames temp->file to the next free number, and removes the files that exceed the limit. */
static int install_file(trigger_files_t *files, ucsprof_temp_profile_t *temp)
{
    uint32_t number = files->last_number;
    int result;

    do {
        result = format_path(temp->final_path, files, ++number)
                     ?: ucsprof_file_rename_exclusive(&temp->file, temp->final_path);
    } while (result == -EEXIST);
    if (result != 0) {
        return result;
    }
    ucsprof_file_close(&temp->file);
    files->last_number = number;
    while (number - files->last_removed_number > ucsprof_config.max_trigger_files) {
        if (format_path(temp->final_path, files, ++files->last_removed_number) == 0) {
            ucsprof_remove_profile(temp->final_path);
        }
    }
    return 0;
}

static int write_file(trigger_files_t *files)
{
    ucsprof_temp_profile_t *temp = ucsprof_temp_profile_create();
    ucsprof_signal_guard_t guard;
    int result;

    if (temp == nullptr) {
        return -ENOMEM;
    }
    if (files->last_number == 0) {
        ucsprof_lock(&guard);
        strlcpy(files->output_path, ucsprof_files.output.path, PATH_MAX);
        ucsprof_unlock(&guard);
    }
    strlcpy(temp->final_path, files->output_path, PATH_MAX);
    result =
        ucsprof_temp_profile_write(temp, (ucsprof_snapshot_t){.ended = UCSPROF_ENDED_SNAPSHOT});
    if (result == 0 && files->last_number == 0) {
        /* An earlier run's output may have been removed without its trigger files. */
        ucsprof_archive_triggers(files->output_path);
    }
    result = result ?: install_file(files, temp);
    ucsprof_temp_profile_destroy(temp);
    return result;
}

void ucsprof_trigger_save_pending(void)
{
    ucsprof_trigger_state_t expected = UCSPROF_TRIGGER_FIRED;
    int result = 0;

    pthread_mutex_lock(&trigger_files.mutex);
    if (COMPARE_EXCHANGE(ucsprof_trigger.state, &expected, UCSPROF_TRIGGER_COOLDOWN)) {
        trigger_files.last_time_ns = ucsprof_read_clock_ns(CLOCK_MONOTONIC);
        ucsprof_watchdog_flush();
        result = write_file(&trigger_files);
    }
    pthread_mutex_unlock(&trigger_files.mutex);
    if (result != 0) {
        UCSPROF_WARN_ONCE(ucsprof_process.warned_no_space,
                          "cannot write a trigger file next to %s: %s", trigger_files.output_path,
                          ucsprof_get_error_text(result));
    }
}

uint64_t ucsprof_trigger_rearm(void)
{
    uint64_t timeout_ns = UCSPROF_SECOND;

    pthread_mutex_lock(&trigger_files.mutex);
    if (LOAD(ucsprof_trigger.state) == UCSPROF_TRIGGER_COOLDOWN) {
        uint64_t elapsed_ns = ucsprof_read_clock_ns(CLOCK_MONOTONIC) - trigger_files.last_time_ns;

        if (elapsed_ns >= ucsprof_config.trigger_interval_ns) {
            RELEASE(ucsprof_trigger.state, UCSPROF_TRIGGER_ARMED);
        } else {
            timeout_ns = MIN(timeout_ns, ucsprof_config.trigger_interval_ns - elapsed_ns);
        }
    }
    pthread_mutex_unlock(&trigger_files.mutex);
    return timeout_ns;
}
