/* Reads and changes the control block of a live file, for the process itself and for the tools. */
#ifndef UCSPROF_FORMAT_CONTROL_H
#define UCSPROF_FORMAT_CONTROL_H

#include "format/live.h"

/* Locks or unlocks one of the UCSPROF_LOCK_ bytes without blocking. `type` is F_RDLCK, F_WRLCK or
 * F_UNLCK. Returns 0 or a negative errno. */
int ucsprof_lock_byte(int fd, int byte, short type);

/* True if another open file description holds the byte. */
bool ucsprof_byte_is_locked(int fd, int byte);

/* True while a process records into the live file open at `fd`. */
bool ucsprof_live_is_running(int fd);

/* For the live file at `fd`, whose process neither runs nor has exited. True if the file may be
 * from before the death: a copy that was taken earlier, or what a power loss has left. */
bool ucsprof_live_may_be_stale(int fd, const ucsprof_control_t *control);

/* Returns 0, or a negative errno: -EBADMSG if `fd` is not a valid live file. */
int ucsprof_control_read(int fd, ucsprof_control_t *control);

/* Validates a private copy of a control block, and terminates its strings. Returns 0 or -EBADMSG.
 */
int ucsprof_control_check(ucsprof_control_t *control);

/* Decodes the PROCESS entry of a validated copy. Its strings point into `control`. */
bool ucsprof_control_get_process_info(const ucsprof_control_t *control,
                                      ucsprof_entry_t *process_info);

/* From here on, `control` is a shared mapping of the live file. */
void ucsprof_control_set_paused(ucsprof_control_t *control, bool paused);

/* Begins a reset, which readers see at once. A caller in another process then invalidates the
 * sites, so that the process notices it. */
void ucsprof_control_reset(ucsprof_control_t *control);

/* Makes every site register again at its next record. */
void ucsprof_control_invalidate_sites(ucsprof_control_t *control);

/* `patterns` has passed ucsprof_filter_is_valid(). Callers in other processes serialize with
 * flock().
 */
void ucsprof_control_set_filter(ucsprof_control_t *control, const char *patterns);

/* A controller also stores each setting that it changes in an extended attribute of the live file.
 * That survives a truncation, after which the process restarts with the setting. */
#define UCSPROF_PAUSED_ATTRIBUTE "user.ucsprof.paused" /* "1" or "0" */
#define UCSPROF_FILTER_ATTRIBUTE "user.ucsprof.filter"

typedef struct {
    uint64_t time; /* of the change, in ticks */
    char text[UCSPROF_FILTER_MAX];
} ucsprof_setting_backup_t;

/* Stores `text` in `attribute` of the live file at `fd`, or removes an older value if it cannot. */
void ucsprof_control_write_backup(const ucsprof_control_t *control, int fd, const char *attribute,
                                  const char *text);

/* Returns true if `attribute` of the live file at `fd` was written after `min_time`. */
bool ucsprof_control_read_backup(int fd, const char *attribute, uint64_t min_time,
                                 ucsprof_setting_backup_t *backup);

#endif
