/* The command-line parser of both tools: getopt_long() and --help, driven by one option table. */
#ifndef UCSPROF_TOOLS_CLI_PARSER_H
#define UCSPROF_TOOLS_CLI_PARSER_H

#include "tools/cli/option.h"

constexpr int CLI_MAX_OPTIONS = 64; /* the bits of cli_arguments_t.given */

typedef struct {
    const char *usage;       /* follows "Usage: " */
    const char *summary;     /* precedes the options in --help */
    const char *epilog;      /* follows them; may be nullptr */
    const option_t *options; /* without -h and --help; may be nullptr */
    bool stops_at_operand;   /* every argument after the first operand is an operand */
} cli_syntax_t;

typedef struct {
    char **operands; /* points into argv, and ends with nullptr */
    uint64_t given;  /* bit i is set if options[i] occurred */
    bool is_help;    /* --help was given and printed; the remaining arguments were not parsed */
} cli_arguments_t;

/* Calls the parser of each option in argv[1] to argv[argc - 1], in order, and may permute argv.
 * Call it once per process: getopt_long() has global state. */
bool cli_parse(const cli_syntax_t *syntax, int argc, char **argv, cli_arguments_t *arguments,
               GError **error);

void cli_print_help(const cli_syntax_t *syntax);

#endif
