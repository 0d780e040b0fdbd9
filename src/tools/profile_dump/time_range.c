/* Completes the dates of typed times from the profile, and checks the range. */
#include "tools/profile_dump/time_range.h"

#include "text/wall_time.h"

constexpr int64_t NS_PER_SECOND = 1'000'000'000;

/* Nanoseconds on the timeline, which are negative before its start. No input overflows it. */
typedef __int128 wide_time_t;

bool option_parse_time(const option_t *option, const char *text, GError **error)
{
    const char *expected = time_parse(text, option->value);

    return expected == nullptr || option_reject(option, text, error, "%s", expected);
}

static bool is_wall_time(const parsed_time_t *time)
{
    return time->kind >= TIME_SINCE_1970;
}

static bool lacks_date(const parsed_time_t *time)
{
    return time->kind == TIME_CALENDAR && time->day == 0;
}

/* Converts a TIME_CALENDAR. If it omits the date, or only the year, it gets that of `reference`
 * plus `step_count` days or years. */
static wide_time_t convert_calendar_time(const parsed_time_t *time, const profile_t *profile,
                                         wide_time_t reference, int step_count)
{
    g_autoptr(GTimeZone) zone =
        time->zone[0] != '\0' ? g_time_zone_new_identifier(time->zone) : g_time_zone_new_local();
    g_autoptr(GDateTime) local = profile_get_date_time(profile, (uint64_t)reference);
    g_autoptr(GDateTime) zoned = g_date_time_to_timezone(local, zone);
    g_autoptr(GDateTime) day = time->day == 0 ? g_date_time_add_days(zoned, step_count)
                                              : g_date_time_add_years(zoned, step_count);
    g_autoptr(GDateTime) date = g_date_time_new(
        zone, time->year ?: g_date_time_get_year(day), time->month ?: g_date_time_get_month(day),
        time->day ?: g_date_time_get_day_of_month(day), time->hour, time->minute, time->second);

    if (date == nullptr) {
        return INT64_MAX; /* February 29 of a common year */
    }
    return (wide_time_t)g_date_time_to_unix(date) * NS_PER_SECOND + time->ns - profile->real_time;
}

/* Of the days or years that `time` may mean, takes the latest up to `limit`. If that is before the
 * profile, takes the one that is nearest to the span from 0 to `limit`. */
static wide_time_t resolve_time(const parsed_time_t *time, const profile_t *profile,
                                wide_time_t limit)
{
    wide_time_t later;
    wide_time_t earlier;

    if (time->kind != TIME_CALENDAR) {
        return time->kind == TIME_SINCE_1970 ? (wide_time_t)time->ns - profile->real_time
               : time->kind == TIME_FROM_END ? subtract_saturating(profile->end, time->ns)
                                             : time->ns;
    }
    later = convert_calendar_time(time, profile, limit, 0);
    earlier = convert_calendar_time(time, profile, limit, -1);
    return later <= limit || (earlier < 0 && later - limit < -earlier) ? later : earlier;
}

/* A time of day is on the day of `from`, or on the next one if the range passes midnight. A date
 * alone includes its whole day. */
static wide_time_t resolve_end(const parsed_time_t *time, const profile_t *profile,
                               const wide_time_t *from)
{
    static const parsed_time_t midnight = {.kind = TIME_CALENDAR};
    parsed_time_t end = *time;

    if (lacks_date(time) && from != nullptr) {
        wide_time_t same_day = convert_calendar_time(time, profile, *from, 0);
        wide_time_t next_day = convert_calendar_time(time, profile, *from, 1);

        end = midnight;
        memcpy(end.zone, time->zone, sizeof(end.zone));
        return same_day < *from && convert_calendar_time(&end, profile, *from, 1) <= profile->end
                   ? next_day
                   : same_day;
    }
    if (time->kind == TIME_CALENDAR && !time->has_time) {
        return convert_calendar_time(&midnight, profile, resolve_time(time, profile, profile->end),
                                     1);
    }
    return resolve_time(time, profile, profile->end);
}

static bool reject_outside(const time_range_t *range, const char *name, const parsed_time_t *time,
                           const profile_t *profile, GError **error)
{
    g_autofree char *span = profile_format_wall_range(profile, 0, profile->end);
    g_autoptr(GDateTime) end = profile_get_date_time(profile, profile->end);

    return FAIL(error, STATUS_USAGE, "--%s%s=%s is %s the run, which covers %s %s", range->prefix,
                name, time->text, time == &range->from ? "after" : "before", span,
                g_date_time_get_timezone_abbreviation(end));
}

bool time_range_resolve(const time_range_t *range, const profile_t *profile, selection_t *selection,
                        GError **error)
{
    bool has_end = range->to.kind != TIME_UNSET;
    wide_time_t from = resolve_time(&range->from, profile, profile->end);
    wide_time_t to = profile->end;

    if (has_end) {
        to = resolve_end(&range->to, profile, is_wall_time(&range->from) ? &from : nullptr);
    }
    if (has_end && lacks_date(&range->from) && !lacks_date(&range->to)) {
        from = resolve_time(&range->from, profile, CLAMP(to, 0, profile->end));
    }
    if (is_wall_time(&range->from) && from > profile->end) {
        return reject_outside(range, "from", &range->from, profile, error);
    }
    if (is_wall_time(&range->to) && to <= 0 && (range->from.kind == TIME_UNSET || from <= to)) {
        return reject_outside(range, "to", &range->to, profile, error);
    }
    if (has_end && from > to) {
        return FAIL(error, STATUS_USAGE, "--%sfrom (%s) is after --%sto (%s)", range->prefix,
                    range->from.text, range->prefix, range->to.text);
    }
    selection->from = (uint64_t)MAX(from, 0);
    selection->to = has_end ? (uint64_t)CLAMP(to, 1, UINT64_MAX) : 0;
    return true;
}
