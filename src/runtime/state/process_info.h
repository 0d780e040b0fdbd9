/* The identity of this process: what goes into the output's name and the PROCESS entry. */
#ifndef UCSPROF_RUNTIME_STATE_PROCESS_INFO_H
#define UCSPROF_RUNTIME_STATE_PROCESS_INFO_H

#include "format/entry.h"
#include "runtime/state/launcher.h"

#include <limits.h>

#pragma GCC visibility push(hidden)

constexpr size_t UCSPROF_MAX_COMMAND_SIZE = 4096;

/* A forked child inherits it. */
typedef struct {
    ucsprof_launch_t launch;
    char host[HOST_NAME_MAX + 1];
    char program[128];
    char user[64];       /* only if PROFILE_FILE has %u */
    char start_time[32]; /* only if PROFILE_FILE has %t */
    char boot_id[40];
    char command[UCSPROF_MAX_COMMAND_SIZE];
    char directory[PATH_MAX]; /* the working directory at start-up */
} ucsprof_process_info_t;

extern ucsprof_process_info_t ucsprof_process_info;

/* Collects what needs libc's locks or may change later. Call it after reading the settings. */
void ucsprof_process_info_init(ucsprof_process_info_t *info);

/* Returns the fields of the PROCESS entry that stay constant while the process runs. The entry
 * fits in the control block. */
ucsprof_entry_t ucsprof_process_info_to_entry(const ucsprof_process_info_t *info, uint64_t run);

/* Reads up to capacity - 1 bytes into `buffer` and terminates them. The result is empty on error.
 */
ucsprof_text_t ucsprof_read_small_file(const char *path, char *buffer, size_t capacity);

/* Numbered as in proc(5). */
typedef enum {
    UCSPROF_STAT_STATE = 3,
    UCSPROF_STAT_FOREGROUND_GROUP = 8, /* of the controlling terminal */
    UCSPROF_STAT_THREAD_COUNT = 20,
    UCSPROF_STAT_START_TIME = 22
} ucsprof_stat_field_t;

/* Returns a field of /proc/self/stat, or 0. The state is returned as its letter. */
uint64_t ucsprof_read_stat_field(ucsprof_stat_field_t field);

#pragma GCC visibility pop

#endif
