/* The options that select a time range, and their conversion to times of a profile. */
#ifndef UCSPROF_TOOLS_PROFILE_DUMP_TIME_RANGE_H
#define UCSPROF_TOOLS_PROFILE_DUMP_TIME_RANGE_H

#include "analysis/analysis.h"
#include "tools/cli/option.h"
#include "tools/profile_dump/time_parser.h"

typedef struct {
    parsed_time_t from;
    parsed_time_t to;
    const char *prefix; /* of the options' names, for messages: "" or "base-" */
} time_range_t;

option_parser_t option_parse_time; /* parsed_time_t */

static inline bool time_range_is_set(const time_range_t *range)
{
    return range->from.kind != TIME_UNSET || range->to.kind != TIME_UNSET;
}

/* Sets selection->from and ->to. Fails if the range is reversed, or if a wall-clock time puts it
 * outside `profile`. */
bool time_range_resolve(const time_range_t *range, const profile_t *profile, selection_t *selection,
                        GError **error);

#endif
