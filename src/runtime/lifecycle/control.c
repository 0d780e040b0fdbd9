/* Pause, resume and filter, from inside the program. */
#include "format/control.h"
#include "runtime/state/lock.h"
#include "runtime/state/process.h"

#include <bsd/string.h>
#include <errno.h>

/* Also holds for a restart, if the live file is lost before or during the call. */
static void set_paused(bool is_paused)
{
    ucsprof_signal_guard_t guard;

    if (ucsprof_open()) {
        STORE(ucsprof_process.pause_time, ucsprof_read_ticks());
        ucsprof_note_paused(is_paused);
        ucsprof_control_set_paused(ucsprof_process.control, is_paused);
        ucsprof_note_generation();
    } else if (ACQUIRE(ucsprof_process.state) == UCSPROF_STATE_LOST) {
        ucsprof_lock(&guard);
        if (ucsprof_process.control != nullptr) {
            ucsprof_control_set_paused(ucsprof_process.control, is_paused);
        }
        ucsprof_unlock(&guard);
    }
}

void ucsprof_pause(void)
{
    set_paused(true);
}

void ucsprof_resume(void)
{
    set_paused(false);
}

int ucsprof_is_on(void)
{
    if (ucsprof_is_open()) {
        return !ucsprof_is_paused();
    }
    return ucsprof_configure() && LOAD(ucsprof_enabled) &&
           !(ucsprof_config.mode & UCSPROF_MODE_PAUSED);
}

int ucsprof_filter(const char *patterns)
{
    ucsprof_signal_guard_t guard;

    if (!ucsprof_filter_is_valid(patterns)) {
        return -EINVAL;
    }
    if (!ucsprof_open()) {
        return -ENODATA;
    }
    ucsprof_lock(&guard);
    /* The copy is for a restart after the loss of the live file. */
    strlcpy(ucsprof_config.filter, patterns ? patterns : "", sizeof(ucsprof_config.filter));
    ucsprof_process.filter_time = ucsprof_read_ticks();
    ucsprof_control_set_filter(ucsprof_process.control, ucsprof_config.filter);
    ucsprof_unlock(&guard);
    return 0;
}
