/* Splits a typed time into its time of day, its zone and its date, and parses each. */
#include "tools/profile_dump/time_parser.h"

#include "common/text.h"

#include <time.h>

constexpr uint64_t NS_PER_SECOND = 1'000'000'000;
constexpr uint64_t HOURS_PER_DAY = 24;

static const char expected_time[] =
    "a time such as 14:05, \"2027-01-08 14:05:39\", 1.5s from the start or -5min from the end";

/* Returns nullptr unless `text` matches `pattern`. `text` must outlive the result. */
static GMatchInfo *match_pattern(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;

    return g_regex_match(regex, text, 0, &match) ? g_steal_pointer(&match) : nullptr;
}

/* Returns the text of a named group, which is "" if the group matched nothing. */
static char *get_group(const GMatchInfo *match, const char *name)
{
    return g_match_info_fetch_named(match, name) ?: g_strdup("");
}

static uint64_t get_number(const GMatchInfo *match, const char *name)
{
    g_autofree char *digits = get_group(match, name);

    return g_ascii_strtoull(digits, nullptr, 10);
}

/* Returns the group `fraction`, which has the digits after a decimal point, in nanoseconds. */
static uint64_t get_fraction(const GMatchInfo *match)
{
    g_autofree char *digits = get_group(match, "fraction");
    g_autofree char *padded = g_strconcat(digits, "000000000", nullptr);

    padded[9] = '\0';
    return g_ascii_strtoull(padded, nullptr, 10);
}

bool parse_duration(const char *text, uint64_t *ns)
{
    g_autoptr(GMatchInfo) match = nullptr;
    g_autofree char *rest = nullptr;
    g_autofree char *number = nullptr;
    g_autofree char *unit = nullptr;
    g_autofree char *quantity = nullptr;
    uint64_t rest_ns = 0;
    bool is_days;

    if (ucsprof_text_to_ns(ucsprof_text_from_string(text), ns)) {
        return true;
    }
    match = match_pattern("^(?<number>[0-9.]+) ?(?<unit>[a-z]+) ?(?<rest>.{0,40})$", text);
    if (match == nullptr) {
        return false;
    }
    number = get_group(match, "number");
    unit = get_group(match, "unit");
    rest = get_group(match, "rest");
    is_days = g_regex_match_simple("^d(ays?)?$", unit, G_REGEX_CASELESS, 0);
    quantity = g_strconcat(number, is_days ? "h" : unit, nullptr);
    return ucsprof_text_to_ns(ucsprof_text_from_string(quantity), ns) &&
           (rest[0] == '\0' || parse_duration(rest, &rest_ns)) &&
           !__builtin_mul_overflow(*ns, is_days ? HOURS_PER_DAY : 1, ns) &&
           !__builtin_add_overflow(*ns, rest_ns, ns);
}

/* Parses `now`, `5 min ago`, and Unix time in seconds or milliseconds. */
static bool parse_real_time(const char *text, uint64_t *ns)
{
    g_autoptr(GMatchInfo) relative = match_pattern("^(?:now|(?<age>.+) ago)$", text);
    g_autoptr(GMatchInfo) unix_time = match_pattern(
        "^@?(?<seconds>[1-8][0-9]{9})(?|[.](?<fraction>[0-9]+)|(?<fraction>[0-9]{3}))?$", text);
    g_autofree char *age = relative != nullptr ? get_group(relative, "age") : nullptr;
    uint64_t age_ns = 0;

    if (unix_time != nullptr) {
        *ns = get_number(unix_time, "seconds") * NS_PER_SECOND + get_fraction(unix_time);
        return true;
    }
    if (age == nullptr || (age[0] != '\0' && !parse_duration(age, &age_ns))) {
        return false;
    }
    *ns = (uint64_t)g_get_real_time() * 1000;
    *ns -= MIN(age_ns, *ns);
    return true;
}

/* Returns the UTC offset in seconds that the local zone has under `abbreviation`, as "CET". */
static bool find_local_offset(const char *abbreviation, int *offset)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();

    for (int months = 0; months < 12; months += 3) {
        g_autoptr(GDateTime) date = g_date_time_add_months(now, -months);

        if (g_ascii_strcasecmp(g_date_time_get_timezone_abbreviation(date), abbreviation) == 0) {
            *offset = (int)(g_date_time_get_utc_offset(date) / G_USEC_PER_SEC);
            return true;
        }
    }
    return false;
}

static bool parse_zone(const char *text, parsed_time_t *time)
{
    g_autoptr(GTimeZone) zone = nullptr;
    int offset = 0;

    if (text[0] == '\0') {
        return true;
    }
    /* Other abbreviations are ambiguous, and GLib would take some of them for a POSIX rule. */
    if (g_regex_match_simple("^(z|utc|gmt)$", text, G_REGEX_CASELESS, 0) ||
        find_local_offset(text, &offset)) {
        zone = g_time_zone_new_offset(offset);
    } else if (strpbrk(text, "+-/") != nullptr) {
        zone = g_time_zone_new_identifier(text);
    }
    return zone != nullptr && g_strlcpy(time->zone, g_time_zone_get_identifier(zone),
                                        sizeof(time->zone)) < sizeof(time->zone);
}

static const char *parse_time_of_day(const GMatchInfo *match, parsed_time_t *time)
{
    g_autofree char *half = get_group(match, "half");
    g_autofree char *zone = get_group(match, "zone");

    time->has_time = true;
    time->hour = (int)get_number(match, "hour");
    time->minute = (int)get_number(match, "minute");
    time->second = (int)get_number(match, "second");
    time->ns = get_fraction(match);
    if (time->hour > (half[0] != '\0' ? 12 : 23) || time->minute > 59 || time->second > 59) {
        return "a time of day from 00:00:00 to 23:59:59, or up to 12:59:59 with am or pm";
    }
    if (half[0] != '\0') {
        time->hour = time->hour % 12 + (g_ascii_tolower(half[0]) == 'p' ? 12 : 0);
    }
    return parse_zone(zone, time)
               ? nullptr
               : "UTC, an offset such as +01:00, or a name such as Europe/Berlin as the time zone";
}

/* Returns whether all of `text` has `format`, and is a date that exists. */
static bool parse_date_as(const char *text, const char *format, parsed_time_t *time)
{
    constexpr int LEAP_YEAR = 2000;
    struct tm fields = {.tm_year = LEAP_YEAR - 1900};
    const char *end = strptime(text, format, &fields);
    int year = fields.tm_year + 1900;

    if (end == nullptr || *end != '\0' || year < 1970 || year > 2250 ||
        !g_date_valid_dmy((GDateDay)fields.tm_mday, fields.tm_mon + 1, (GDateYear)year)) {
        return false;
    }
    time->year = strstr(format, "%Y") != nullptr ? year : 0;
    time->month = fields.tm_mon + 1;
    time->day = fields.tm_mday;
    return true;
}

static const char *parse_date(const char *text, parsed_time_t *time)
{
    static const char *const formats[] = {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y",
                                          "%d %b %Y", "%d-%b-%Y", "%d/%b/%Y", "%b %d %Y",
                                          "%b %d",    "%d %b"};
    static const char *const day_names[] = {"today", "yesterday", nullptr};
    int age = ucsprof_text_find(ucsprof_text_from_string(text), day_names);
    parsed_time_t day_first = *time;

    if (age >= 0) {
        g_autoptr(GDateTime) now = g_date_time_new_now_local();
        g_autoptr(GDateTime) date = g_date_time_add_days(now, -age);

        g_date_time_get_ymd(date, &time->year, &time->month, &time->day);
        return nullptr;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (parse_date_as(text, formats[i], time)) {
            return nullptr;
        }
    }
    if (!parse_date_as(text, "%m/%d/%Y", time)) {
        return parse_date_as(text, "%d/%m/%Y", time) ? nullptr : expected_time;
    }
    return parse_date_as(text, "%d/%m/%Y", &day_first) && day_first.day != time->day
               ? "YYYY-MM-DD, because this date does not say which number is the month"
               : nullptr;
}

/* Returns `text` with each match of `pattern` replaced by a space, and without outer spaces. */
static char *replace_by_space(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, nullptr);

    return g_strstrip(g_regex_replace_literal(regex, text, -1, 0, " ", 0, nullptr));
}

static const char *parse_calendar_time(const char *text, parsed_time_t *time)
{
    /* The time of day follows a space, or the `T` or `:` after a date. Its hour is followed by
     * minutes, or by am or pm. A zone is no month's name. */
    static const char time_pattern[] =
        "(?:^| |(?<=[0-9])[t_]|(?<=[0-9]{4}):)(?<hour>[0-9]{1,2})(?=:| ?[ap]\\.?m)"
        "(?::(?<minute>[0-9]{2})(?::(?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]+))?)?)?"
        "(?: ?(?<half>[ap])\\.?m\\.?)?"
        "(?: ?(?:utc(?=[+-])|gmt(?=[+-]))?(?!jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|today)"
        "(?<zone>[+-][0-9:]+|[a-z]+/[-a-z_/]+|[a-z]{1,5}))?(?=,? |$)";
    static const char filler_pattern[] =
        "(?:[ ,]|\\b(?:at|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?)\\b|"
        "(?<=[0-9])(?:st|nd|rd|th)\\b)+";
    g_autoptr(GMatchInfo) match = match_pattern(time_pattern, text);
    g_autoptr(GString) remainder = g_string_new(text);
    g_autofree char *date = nullptr;
    const char *expected = match != nullptr ? parse_time_of_day(match, time) : nullptr;
    int start;
    int end;

    if (match != nullptr && g_match_info_fetch_pos(match, 0, &start, &end)) {
        g_string_insert_c(g_string_erase(remainder, start, end - start), start, ' ');
    }
    date = replace_by_space(filler_pattern, remainder->str);
    if (expected != nullptr || (time->has_time && remainder->len == 1)) {
        return expected;
    }
    return parse_date(date, time);
}

const char *time_parse(const char *text, parsed_time_t *time)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    /* Pasted times have no-break spaces, quotes and brackets. */
    g_autofree char *clean = replace_by_space("[][\\s\\p{Z}\"'\\x{feff}]+", valid);
    size_t sign_size = g_str_has_prefix(clean, "\u2212") ? 3 : clean[0] == '-' || clean[0] == '+';

    *time = (parsed_time_t){.text = text};
    time->kind = sign_size > 0 && clean[0] != '+' ? TIME_FROM_END : TIME_FROM_START;
    if (g_str_equal(clean, "0") || parse_duration(clean + sign_size, &time->ns)) {
        return nullptr;
    }
    time->kind = TIME_SINCE_1970;
    if (parse_real_time(clean, &time->ns)) {
        return nullptr;
    }
    *time = (parsed_time_t){.kind = TIME_CALENDAR, .text = text};
    return parse_calendar_time(clean, time);
}
