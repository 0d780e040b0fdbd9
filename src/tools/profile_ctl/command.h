/* The commands of profile_ctl. Each is defined beside its implementation. */
#ifndef UCSPROF_TOOLS_PROFILE_CTL_COMMAND_H
#define UCSPROF_TOOLS_PROFILE_CTL_COMMAND_H

#include "report/writers/writers.h"
#include "tools/cli/option.h"

typedef struct {
    const char *name;
    const char *operands; /* for the usage line */
    const char *summary;
    const char *epilog;      /* follows the options in --help; may be nullptr */
    const option_t *options; /* may be nullptr */
    unsigned min_operands;
    unsigned max_operands;
    bool stops_at_operand; /* every argument after the first operand is an operand */
    /* Called after the options are parsed. `operands` ends with nullptr. */
    bool (*run)(char **operands, GError **error);
} command_t;

extern const command_t run_command, list_command, pause_command, resume_command, reset_command,
    filter_command, snapshot_command, top_command, serve_command, metrics_command;

/* The option_t for --format, which stores a table_format_t at `format`. */
#define FORMAT_OPTION(format)            \
    {"format",                           \
     0,                                  \
     "FORMAT",                           \
     "table (the default), csv or json", \
     option_parse_choice,                \
     .value = format,                    \
     .choices = table_format_names}

#endif
