/* profile_dump's command line. */
#ifndef UCSPROF_TOOLS_PROFILE_DUMP_OPTIONS_H
#define UCSPROF_TOOLS_PROFILE_DUMP_OPTIONS_H

#include "export/exports.h"
#include "report/views/views.h"
#include "report/writers/writers.h"
#include "tools/cli/parser.h"
#include "tools/profile_dump/time_range.h"

/* Indexes into the option table, in the order of --help. */
typedef enum {
    OPTION_VIEW,
    OPTION_TRACE,
    OPTION_DIFF,
    OPTION_FAIL_ABOVE,
    OPTION_EXPORT,
    OPTION_INCLUDE_COMMAND_LINE,
    OPTION_NAME,
    OPTION_THREADS,
    OPTION_TID,
    OPTION_PID,
    OPTION_RANK,
    OPTION_HOST,
    OPTION_FROM,
    OPTION_TO,
    OPTION_BASE_FROM,
    OPTION_BASE_TO,
    OPTION_LAST,
    OPTION_OUTLIERS,
    OPTION_FORMAT,
    OPTION_BY,
    OPTION_INTERVAL,
    OPTION_SORT,
    OPTION_REVERSE,
    OPTION_TOP,
    OPTION_TIME_UNIT,
    OPTION_OUTPUT,
    OPTION_WIDTH,
    OPTION_RAW,
    OPTION_VERSION,
    OPTION_COUNT
} option_index_t;

typedef struct {
    cli_arguments_t arguments; /* the operands are the input paths */

    /* These four choose the output. If none is set, it is the overview, or the summary in CSV and
     * JSON. An export may come with base_paths. */
    const view_t *view;
    const export_t *export;
    const char *trace;
    char **base_paths;

    diff_limits_t limits;
    bool include_command_line;

    selection_t selection; /* without its time range, which depends on the profile */
    time_range_t range;
    time_range_t base_range; /* without base_paths, it selects the base from the operands */

    view_options_t view_options;
    table_format_t format;
    const char *sort;
    bool reverse;
    uint64_t top;
    time_unit_t unit;
    const char *output;
    uint64_t width;
    bool is_raw;
    bool is_version;
} options_t;

static inline bool options_is_given(const options_t *options, option_index_t index)
{
    return options->arguments.given >> index & 1;
}

/* True if the output is a comparison with another run, or with another period of the same run. */
static inline bool options_has_base(const options_t *options)
{
    return options->base_paths != nullptr || time_range_is_set(&options->base_range);
}

/* Prints the help if --help is given. Call options_clear() afterwards, also on failure. */
bool options_parse(options_t *options, int argc, char **argv, GError **error);
void options_clear(options_t *options);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(options_t, options_clear)

/* Implemented by check.c, as the last step of options_parse(). `table` is the option table. */
bool options_check(const options_t *options, const option_t *table, GError **error);

#endif
