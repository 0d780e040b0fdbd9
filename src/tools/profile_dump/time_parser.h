/* Parses a time as people type it or paste it from a log. docs/profile_dump.md lists the forms. */
#ifndef UCSPROF_TOOLS_PROFILE_DUMP_TIME_PARSER_H
#define UCSPROF_TOOLS_PROFILE_DUMP_TIME_PARSER_H

#include <glib.h>
#include <stdint.h>

typedef enum {
    TIME_UNSET,
    TIME_FROM_START, /* `ns` after the start of the profile */
    TIME_FROM_END,   /* `ns` before its end */
    TIME_SINCE_1970, /* `ns` of real time */
    TIME_CALENDAR    /* the other fields */
} time_kind_t;

typedef struct {
    time_kind_t kind;
    const char *text; /* borrowed: what was parsed */
    uint64_t ns;      /* in TIME_CALENDAR, the fraction of `second` */
    int year;         /* 0 if it was omitted */
    int month;        /* from 1; with `day`, 0 if the date was omitted */
    int day;
    bool has_time; /* else the next three are 0 */
    int hour;
    int minute;
    int second;
    char zone[48]; /* for g_time_zone_new_identifier(); "" for the local zone */
} parsed_time_t;

/* Parses one quantity such as `1.5s`, or a sum such as `1d 2h30m`. */
bool parse_duration(const char *text, uint64_t *ns);

/* Returns nullptr on success, or else a description of what was expected. */
const char *time_parse(const char *text, parsed_time_t *time);

#endif
