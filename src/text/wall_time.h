/* Converts between times on a profile's timeline and local wall-clock time. */
#ifndef UCSPROF_TEXT_WALL_TIME_H
#define UCSPROF_TEXT_WALL_TIME_H

#include "model/profile.h"

/* Returns the local date and time of `time`, truncated to microseconds. */
GDateTime *profile_get_date_time(const profile_t *profile, uint64_t time);

/* "14:05:39", or "2027-01-08 14:05:39" if the run spans midnight. The caller frees it. */
char *profile_format_wall_time(const profile_t *profile, uint64_t time);

/* "2027-01-08 14:05:39 to 14:06:00", with a second date if it differs. `to` is rounded up to a
 * whole second. The caller frees it. */
char *profile_format_wall_range(const profile_t *profile, uint64_t from, uint64_t to);

#endif
