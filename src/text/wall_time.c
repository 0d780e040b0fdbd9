/* Formats times of the timeline in the local time zone. */
#include "text/wall_time.h"

constexpr int64_t NS_PER_US = 1000;
constexpr uint64_t ALMOST_ONE_SECOND = 999'999'999;

GDateTime *profile_get_date_time(const profile_t *profile, uint64_t time)
{
    /* Any int64_t of nanoseconds lies between the years 1677 and 2263, which GDateTime covers. */
    int64_t ns = (int64_t)((uint64_t)profile->real_time + time);
    g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_local(0);

    return g_date_time_add(epoch, ns / NS_PER_US);
}

static bool is_same_day(GDateTime *first, GDateTime *second)
{
    return g_date_time_get_year(first) == g_date_time_get_year(second) &&
           g_date_time_get_day_of_year(first) == g_date_time_get_day_of_year(second);
}

char *profile_format_wall_time(const profile_t *profile, uint64_t time)
{
    g_autoptr(GDateTime) start = profile_get_date_time(profile, 0);
    g_autoptr(GDateTime) end = profile_get_date_time(profile, profile->end);
    g_autoptr(GDateTime) date = profile_get_date_time(profile, time);

    return g_date_time_format(date, is_same_day(start, end) ? "%T" : "%F %T");
}

char *profile_format_wall_range(const profile_t *profile, uint64_t from, uint64_t to)
{
    g_autoptr(GDateTime) start = profile_get_date_time(profile, from);
    g_autoptr(GDateTime) end = profile_get_date_time(profile, to + ALMOST_ONE_SECOND);
    g_autofree char *start_text = g_date_time_format(start, "%F %T");
    g_autofree char *end_text = g_date_time_format(end, is_same_day(start, end) ? "%T" : "%F %T");

    return g_strconcat(start_text, " to ", end_text, nullptr);
}
