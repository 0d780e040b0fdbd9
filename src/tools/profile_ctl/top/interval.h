/* What a running process has recorded between two successive snapshots. */
#ifndef UCSPROF_TOOLS_PROFILE_CTL_TOP_INTERVAL_H
#define UCSPROF_TOOLS_PROFILE_CTL_TOP_INTERVAL_H

#include "tools/profile_ctl/target/target.h"
#include "tools/profile_ctl/top/rows.h"

typedef struct {
    target_t *target;
    uint64_t length;    /* in nanoseconds */
    GPtrArray *rows;    /* interval_row_t *, in the order of their sites */
    profile_t *profile; /* of the latest snapshot */

    GHashTable *totals; /* with `accum`: the statistics of the whole run, at the latest snapshot */
    uint64_t start;     /* control.start at that snapshot; a reset changes it */
} interval_t;

/* Takes the first snapshot, whose interval is the whole run so far. */
interval_t *interval_new(target_t *target, GError **error);

/* Takes another snapshot, and replaces `length`, `rows` and `profile`. */
bool interval_advance(interval_t *interval, GError **error);

void interval_free(interval_t *interval);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(interval_t, interval_free)

#endif
