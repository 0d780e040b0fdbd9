/* A profiled process, reached through its live file. find.h creates one from a pid or a path. */
#ifndef UCSPROF_TOOLS_PROFILE_CTL_TARGET_TARGET_H
#define UCSPROF_TOOLS_PROFILE_CTL_TARGET_TARGET_H

#include "format/control.h"
#include "model/profile.h"

typedef struct {
    int fd;
    char *path;   /* of the live file */
    char *output; /* of the final profile; equals `path` unless the live file is separate */
    char *title;  /* "process 1234 (server)" */
    ucsprof_control_t control;    /* as of the last target_refresh() */
    ucsprof_entry_t process_info; /* a PROCESS entry, whose strings point into `control` */
} target_t;

/* Opens the live file at the concatenation of `root` and `path`. On failure, returns nullptr and
 * sets errno, which is EBADMSG if the file is not a live file. */
target_t *target_open(const char *root, const char *path);
void target_free(target_t *target);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(target_t, target_free)

/* Reads the control block again. Returns whether the process still records. */
bool target_refresh(target_t *target);

/* Like target_refresh(), but sets `error` if the process no longer records. */
bool target_check_running(target_t *target, GError **error);

bool target_is_streaming(const target_t *target);
bool target_is_paused(const target_t *target);
const char *target_get_filter(const target_t *target);

/* Returns the string `index` of the PROCESS entry as valid UTF-8, for g_free(). */
char *target_get_string(const target_t *target, unsigned index);

/* --- Control --- */

bool target_set_paused(target_t *target, bool paused, GError **error);

/* Has the effect of ucsprof_reset() in the process. */
bool target_reset(target_t *target, GError **error);

/* Derives a filter from the current `patterns`. Returns it for g_free(), or nullptr with `error`.
 */
typedef char *filter_edit_t(const char *patterns, const void *data, GError **error);

/* Replaces the filter with the result of `edit`, atomically with respect to other controllers. */
bool target_edit_filter(target_t *target, filter_edit_t *edit, const void *data, GError **error);

bool target_set_filter(target_t *target, const char *patterns, GError **error);

#endif
