/* profile_dump's terminal handling: the progress line and the pager. */
#ifndef UCSPROF_TOOLS_PROFILE_DUMP_CONSOLE_H
#define UCSPROF_TOOLS_PROFILE_DUMP_CONSOLE_H

#include "model/profile.h"

#include <stdio.h>

typedef struct {
    bool shows_progress;
    bool has_progress_line;
    int64_t next_progress; /* in microseconds of the monotonic clock */

    bool uses_pager;
    FILE *target;
    FILE *pager;
    bool has_written;
    int write_errno; /* of the failed write, or 0 */
} console_t;

void console_init(console_t *console);

/* A profile_progress_t for a console_t. It shows nothing during the first second. */
void console_show_progress(const char *task, uint64_t done, uint64_t total, void *data);
void console_clear_progress(console_t *console);

/* Prints each string of `messages` to stderr, after the name of the program. */
void console_print_messages(const GPtrArray *messages);

/* Returns a stream that writes to `target`. Only the first write starts the pager, so that progress
 * shows until then. Closing the stream waits for the pager. */
FILE *console_open_output(console_t *console, FILE *target, bool paged);

/* Returns a stream to stderr that erases the progress line before each write. */
FILE *console_open_notes(console_t *console);

#endif
