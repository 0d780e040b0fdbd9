/* The totals of one process by name and kind, with a limit on the number of rows. */
#ifndef UCSPROF_EXPORT_PROMETHEUS_NAME_TOTALS_H
#define UCSPROF_EXPORT_PROMETHEUS_NAME_TOTALS_H

#include "model/totals.h"

/* Its strings are interned, so keys compare by pointer. */
typedef struct {
    const char *name;
    const char *kind;  /* as site_get_kind_name(), or "request" */
    const char *stage; /* of a request's stage, else nullptr */
} name_key_t;

typedef struct {
    name_key_t key;
    uint64_t count;
    uint64_t total;
    uint64_t volume;
    histogram_t histogram;
    bool has_counter_value;
    double counter_value; /* the latest */
    uint64_t counter_time;
} name_totals_t;

/* Returns a new array of name_totals_t *. The first `max_names` keys that the process registered
 * have their own rows, so that the choice is the same in later snapshots. The other keys are summed
 * in a row "(other)" for each kind, and *merged_count is set to their number. */
GPtrArray *name_totals_compute(const process_t *process, size_t max_names, size_t *merged_count);

#endif
