/* ucsprof_dump(): saves a snapshot under a name that the program chooses. */
#include "runtime/base/path.h"
#include "runtime/base/unwind.h"
#include "runtime/output/existing_profile.h"
#include "runtime/output/own_snapshot.h"
#include "runtime/stalls/watchdog.h"
#include "runtime/state/files.h"
#include "runtime/state/lock.h"
#include "runtime/state/process.h"

#include <bsd/string.h>
#include <errno.h>

static int check_destination(const char *path)
{
    ucsprof_signal_guard_t guard;
    bool is_own_file;

    ucsprof_lock(&guard);
    is_own_file = ucsprof_file_is_at(&ucsprof_files.live, path) ||
                  ucsprof_file_is_at(&ucsprof_files.output, path);
    ucsprof_unlock(&guard);
    return is_own_file ? -EBUSY : ucsprof_is_foreign_file(path) ? -EEXIST : 0;
}

static int write_dump(ucsprof_temp_profile_t *temp, const char *path)
{
    int result = strlcpy(temp->final_path, path, PATH_MAX) < PATH_MAX ? 0 : -ENAMETOOLONG;

    result = result ?: ucsprof_path_resolve(temp->final_path);
    result = result ?: check_destination(temp->final_path);
    result = result
                 ?: ucsprof_temp_profile_write(
                        temp, (ucsprof_snapshot_t){.ended = UCSPROF_ENDED_SNAPSHOT});
    result = result ?: ucsprof_file_rename(&temp->file, temp->final_path);
    if (result == 0) {
        ucsprof_file_close(&temp->file);
    }
    return result;
}

int ucsprof_dump(const char *path)
{
    ucsprof_signal_guard_t guard;
    ucsprof_temp_profile_t *temp;
    int result = -ENOMEM;

    if (path == nullptr || path[0] == '\0') {
        return -EINVAL;
    }
    if (!ucsprof_open()) {
        return -ENODATA;
    }
    ucsprof_signal_guard_enter(&guard);
    ucsprof_watchdog_flush();
    temp = ucsprof_temp_profile_create();
    if (temp != nullptr) {
        ucsprof_abandoned_result = -ENODATA;
        result = write_dump(temp, path);
        ucsprof_abandoned_result = 0;
        ucsprof_temp_profile_destroy(temp);
    }
    ucsprof_signal_guard_exit(&guard);
    return result;
}
