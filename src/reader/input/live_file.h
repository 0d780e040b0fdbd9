/* Reads the live file of a running or killed process, by taking a snapshot of it. */
#ifndef UCSPROF_READER_INPUT_LIVE_FILE_H
#define UCSPROF_READER_INPUT_LIVE_FILE_H

#include "reader/input/session.h"

/* Returns a snapshot of the live file at `fd`. Returns nullptr if its control block is unusable, or
 * after adding a problem. */
section_t *live_file_read(const input_t *input, int fd);

/* Returns a snapshot of the live file that section->live_path names, or nullptr if there is none
 * with the section's run id. The file may also have been moved or copied along with `input`. */
section_t *live_file_follow_path(const input_t *input, const section_t *section);

/* Says that the live file of `section` was not found: as a problem if it has all of the data. */
void live_file_report_missing(const input_t *input, section_t *section);

/* If `path` is a valid live file whose output exists in the same directory, sets *run to its run id
 * and returns the output's path as a new string. Else returns nullptr. */
char *live_file_find_output(const char *path, uint64_t *run);

/* True if `path` is the live file of a process that has ended, and its output is neither in the
 * same directory nor where it was written. Then sets *run to its run id. */
bool live_file_lacks_output(const char *path, uint64_t *run);

#endif
