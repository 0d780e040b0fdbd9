/* Copies what a process has recorded so far, without stopping it. */
#ifndef UCSPROF_TOOLS_PROFILE_CTL_TARGET_CAPTURE_H
#define UCSPROF_TOOLS_PROFILE_CTL_TARGET_CAPTURE_H

#include "tools/profile_ctl/target/target.h"

/* What to copy. Each includes the one before. */
typedef enum {
    CAPTURE_ACCUMULATORS,
    CAPTURE_TOTALS,
    CAPTURE_RINGS,  /* everything but a stream, so the size is bounded */
    CAPTURE_STREAM, /* everything, marked as still running */
    CAPTURE_SAVED   /* everything, marked as a snapshot */
} capture_t;

/* Writes a profile to `fd`, which error messages call `name`. `fd` should be a regular file: while
 * a write blocks, the process overwrites the rings that are not yet copied. */
bool capture_write(const target_t *target, capture_t content, int fd, const char *name,
                   GError **error);

/* Returns the descriptor of a new, unlinked file in $TMPDIR, or -1. */
int open_temp_file(GError **error);

/* Writes a profile to such a file. Returns its descriptor, positioned at offset 0, or -1. */
int capture_to_temp_file(const target_t *target, capture_t content, GError **error);

/* Captures a profile and opens it. The caller frees it. */
profile_t *capture_profile(const target_t *target, capture_t content, GError **error);

#endif
