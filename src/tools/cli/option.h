/* The description of one command-line option, and parsers for the common types of value. All of
 * them ignore letter case and surrounding spaces, and fail with STATUS_USAGE. */
#ifndef UCSPROF_TOOLS_CLI_OPTION_H
#define UCSPROF_TOOLS_CLI_OPTION_H

#include "tools/cli/error.h"

#include <stdint.h>

typedef struct option_spec option_t;

/* Converts `text` and stores it in option->value. `text` is nullptr for a flag. */
typedef bool option_parser_t(const option_t *option, const char *text, GError **error);

struct option_spec {
    const char *name;       /* without the dashes; nullptr ends a table */
    char short_name;        /* or 0 */
    const char *value_name; /* for --help; nullptr if the option is a flag */
    const char *help;       /* --help wraps it */
    option_parser_t *parse;
    void *value; /* of the type that `parse` names */

    uint64_t min; /* the range of option_parse_count(), inclusive */
    uint64_t max;
    const char *const *choices;      /* ends with nullptr */
    const char *const *aliases;      /* optional: a second spelling of each choice */
    const char *const *descriptions; /* optional: --help then lists the choices with these */
    const char *heading;             /* optional: starts a section of --help */
};

option_parser_t option_parse_flag;   /* bool */
option_parser_t option_parse_string; /* const char *, pointing into argv; must not be empty */
option_parser_t option_parse_list;   /* char **: appends a copy; free it with g_strfreev() */
option_parser_t option_parse_count;  /* uint64_t */
option_parser_t option_parse_choice; /* unsigned: the index in option->choices */

/* Sets the error `invalid value "TEXT" for --NAME: expected ...`, and returns false. */
[[gnu::format(printf, 4, 5)]] bool option_reject(const option_t *option, const char *text,
                                                 GError **error, const char *expected, ...);

/* The index of `word` in `choices`, or -1. */
int find_choice(const char *word, const char *const *choices);

/* Returns "a, b or c" for g_free(). `choices` must not be empty. */
char *join_choices(const char *const *choices);

#endif
