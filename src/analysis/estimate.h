/* Values that may be estimates, and the properties of the clocks that produce them. */
#ifndef UCSPROF_ANALYSIS_ESTIMATE_H
#define UCSPROF_ANALYSIS_ESTIMATE_H

#include "model/profile.h"

#include <math.h>

constexpr uint64_t VALUE_UNKNOWN = UINT64_MAX;

typedef struct {
    uint64_t value; /* VALUE_UNKNOWN if there is none */
    uint64_t error; /* the standard error; VALUE_UNKNOWN if `value` is exact */
} estimate_t;

/* Returns VALUE_UNKNOWN if `variance` is 0. */
static inline uint64_t get_standard_error(double variance)
{
    return variance > 0 ? (uint64_t)fmin(ceil(sqrt(variance)), 0x1p63) : VALUE_UNKNOWN;
}

/* A `variance` of 0 gives an exact value. */
static inline estimate_t estimate_create(uint64_t value, double variance)
{
    return (estimate_t){value, get_standard_error(variance)};
}

static inline bool estimate_is_exact(estimate_t estimate)
{
    return estimate.error == VALUE_UNKNOWN;
}

/* UCSPROF_CLOCK_FAST logged every record, but advanced the times of scopes, samples, arguments and
 * counters in steps of about this many nanoseconds. Only older files have that clock. */
constexpr uint64_t FAST_TICK = UCSPROF_FAST_TICK_NS;

/* The shortest scope duration that the process's log can resolve; 0 if its times are exact. */
static inline uint64_t process_get_log_resolution(const process_t *process)
{
    return process->clock == UCSPROF_CLOCK_FAST ? 2 * FAST_TICK : 0;
}

/* True if the timestamps of the site's records are accurate only to FAST_TICK. */
static inline bool site_is_coarse(const site_t *site, const process_t *process)
{
    return process->clock == UCSPROF_CLOCK_FAST &&
           (site->kind <= UCS_PROFILE_TYPE_SCOPE || site->kind == UCS_PROFILE_TYPE_PHASE ||
            site->kind == UCS_PROFILE_TYPE_ARG || site->kind == UCS_PROFILE_TYPE_COUNTER);
}

/* `time` is a timestamp of a record of `site`, or an age measured from one. */
static inline estimate_t estimate_logged_time(uint64_t time, const site_t *site,
                                              const process_t *process)
{
    return (estimate_t){time, site_is_coarse(site, process) ? FAST_TICK : VALUE_UNKNOWN};
}

#endif
