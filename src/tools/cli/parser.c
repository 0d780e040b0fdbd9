/* Runs getopt_long() over an option table. GOption cannot parse `-tusec`, which UCX's reader
 * accepts. */
#include "tools/cli/parser.h"

#include <getopt.h>
#include <string.h>

/* getopt_long() returns this plus the table index for a long option. It is above every character.
 */
constexpr int LONG_OPTION_BASE = 256;
constexpr int HELP_CODE = LONG_OPTION_BASE + CLI_MAX_OPTIONS;

typedef struct {
    struct option long_options[CLI_MAX_OPTIONS + 2]; /* with --help and the terminator */
    char short_options[2 * (size_t)CLI_MAX_OPTIONS + sizeof("+:h")];
} getopt_tables_t;

static void build_getopt_tables(const cli_syntax_t *syntax, getopt_tables_t *tables)
{
    char *end = stpcpy(tables->short_options, syntax->stops_at_operand ? "+:h" : ":h");
    int count = 0;

    for (const option_t *option = syntax->options; option && option->name; option++, count++) {
        g_assert(count < CLI_MAX_OPTIONS);
        tables->long_options[count] =
            (struct option){option->name, option->value_name ? required_argument : no_argument,
                            nullptr, LONG_OPTION_BASE + count};
        if (option->short_name != 0) {
            *end++ = option->short_name;
            end = stpcpy(end, option->value_name != nullptr ? ":" : "");
        }
    }
    tables->long_options[count] = (struct option){"help", no_argument, nullptr, HELP_CODE};
}

/* `code` is a result of getopt_long() that names an option of the table. */
static size_t get_option_index(const cli_syntax_t *syntax, int code)
{
    size_t index = 0;

    if (code >= LONG_OPTION_BASE) {
        return (size_t)(code - LONG_OPTION_BASE);
    }
    while (syntax->options[index].short_name != code) {
        index++;
    }
    return index;
}

/* `code` is '?' or ':', and `argument` is the element of argv that getopt_long() consumed last. */
static bool report_bad_option(int code, const char *argument, GError **error)
{
    int name_length = (int)strcspn(argument, "=");

    if (code == ':') {
        return FAIL(error, STATUS_USAGE, "%s needs a value", argument);
    }
    if (optopt >= LONG_OPTION_BASE) {
        return FAIL(error, STATUS_USAGE, "%.*s takes no value", name_length, argument);
    }
    if (optopt != 0) {
        return FAIL(error, STATUS_USAGE, "unknown option -%c", optopt);
    }
    return FAIL(error, STATUS_USAGE, "unknown option %.*s", name_length, argument);
}

bool cli_parse(const cli_syntax_t *syntax, int argc, char **argv, cli_arguments_t *arguments,
               GError **error)
{
    getopt_tables_t tables = {};
    int code;

    build_getopt_tables(syntax, &tables);
    *arguments = (cli_arguments_t){.operands = argv + argc};
    while ((code = getopt_long(argc, argv, tables.short_options, tables.long_options, nullptr)) !=
           -1) {
        size_t index;

        if (code == '?' || code == ':') {
            return report_bad_option(code, argv[optind - 1], error);
        }
        if (code == 'h' || code == HELP_CODE) {
            cli_print_help(syntax);
            arguments->is_help = true;
            return true;
        }
        index = get_option_index(syntax, code);
        arguments->given |= UINT64_C(1) << index;
        if (!syntax->options[index].parse(&syntax->options[index], optarg, error)) {
            return false;
        }
    }
    arguments->operands = argv + optind;
    return true;
}
