/* profile_dump's option table, and the parsers of the values that only it takes. */
#include "tools/profile_dump/options.h"

#include "model/history.h"
#include "tools/profile_dump/gate.h"

#include <string.h>

static const char *const grouping_names[] = {"site", "name",    "thread", "process",
                                             "size", "request", nullptr};
static const char *const grouping_plurals[] = {"sites", "names",    "threads", "processes",
                                               "sizes", "requests", nullptr};
/* In the order of time_unit_t, from TIME_UNIT_SEC. */
static const char *const unit_names[] = {"sec", "msec", "usec", "nsec", nullptr};
static const char *const unit_symbols[] = {"s", "ms", "us", "ns", nullptr};

/* The names and descriptions of the views or the exports, in the form that option_t takes. */
typedef struct {
    const char *names[32];
    const char *descriptions[32];
    unsigned selected_index;
} choice_list_t;

static void add_choice(choice_list_t *list, size_t index, const char *name, const char *description)
{
    g_assert(index + 1 < G_N_ELEMENTS(list->names));
    list->names[index] = name;
    list->descriptions[index] = description;
}

static void list_choices(choice_list_t *view_list, choice_list_t *export_list)
{
    for (size_t i = 0; views[i].name != nullptr; i++) {
        add_choice(view_list, i, views[i].name, views[i].description);
    }
    for (size_t i = 0; exports[i].name != nullptr; i++) {
        add_choice(export_list, i, exports[i].name,
                   exports[i].write != nullptr ? exports[i].description : "(not in this build)");
    }
}

/* Stores a time_unit_t. */
static bool parse_time_unit(const option_t *option, const char *text, GError **error)
{
    g_autoptr(GString) ascii = g_string_new(text);

    /* The micro sign and the Greek letter mu. */
    g_string_replace(ascii, "\u00b5", "u", 1);
    g_string_replace(ascii, "\u03bc", "u", 1);
    if (!option_parse_choice(option, ascii->str, error)) {
        return false;
    }
    *(time_unit_t *)option->value += TIME_UNIT_SEC;
    return true;
}

/* Stores ns. */
static bool parse_interval(const option_t *option, const char *text, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    uint64_t *ns = option->value;

    return (parse_duration(trimmed, ns) && *ns != 0 && *ns % HISTORY_RESOLUTION == 0) ||
           option_reject(option, text, error,
                         "a whole number of seconds with a unit, such as 10s or 1h");
}

/* Lets the suffix of -o choose the format or the export, unless an option has chosen it. */
static void infer_from_suffix(options_t *options)
{
    const char *suffix = options->output != nullptr ? strrchr(options->output, '.') : nullptr;
    int format;

    if (suffix == nullptr || options->export != nullptr ||
        options_is_given(options, OPTION_FORMAT)) {
        return;
    }
    format = find_choice(suffix + 1, table_format_names);
    if (format >= 0) {
        options->format = format;
    } else if (options->view == nullptr && options->trace == nullptr) {
        options->export = export_for_ending(suffix);
    }
}

/* The values that options_parse() converts after parsing. */
typedef struct {
    choice_list_t views;
    choice_list_t exports;
    gate_options_t gate;
} raw_values_t;

static void define_action_options(option_t *table, options_t *options, raw_values_t *raw)
{
    table[OPTION_VIEW] = (option_t){"view",
                                    0,
                                    "VIEW",
                                    "print one table:",
                                    option_parse_choice,
                                    .value = &raw->views.selected_index,
                                    .choices = raw->views.names,
                                    .descriptions = raw->views.descriptions};
    table[OPTION_TRACE] =
        (option_t){"trace",
                   0,
                   "NAME",
                   "print the records around the slowest call or request of this name",
                   option_parse_string,
                   .value = &options->trace};
    table[OPTION_DIFF] = (option_t){"diff",
                                    0,
                                    "BASE",
                                    "compare with the run in BASE; may be repeated",
                                    option_parse_list,
                                    .value = &options->base_paths};
    table[OPTION_FAIL_ABOVE] =
        (option_t){"fail-above",
                   0,
                   "LIMITS",
                   "with --diff: exit with 3 on a slowdown above a limit: 10%, or "
                   "per metric, as in p99:20%,avg:5%",
                   gate_parse_limits,
                   .value = &raw->gate};
    table[OPTION_EXPORT] = (option_t){"export",
                                      0,
                                      "FORMAT",
                                      "convert, to the path that -o gives:",
                                      option_parse_choice,
                                      .value = &raw->exports.selected_index,
                                      .choices = raw->exports.names,
                                      .descriptions = raw->exports.descriptions};
    table[OPTION_INCLUDE_COMMAND_LINE] = (option_t){"include-command-line",
                                                    0,
                                                    nullptr,
                                                    "put the program's arguments in the export",
                                                    option_parse_flag,
                                                    .value = &options->include_command_line};
}

static void define_selection_options(option_t *table, options_t *options)
{
    selection_t *selection = &options->selection;

    table[OPTION_NAME] =
        (option_t){"name",
                   0,
                   "PATTERNS",
                   "sites, by name or domain",
                   option_parse_list,
                   .value = &selection->names,
                   .heading = "Selection. Commas separate the items of a list. Patterns "
                              "take * and ?."};
    table[OPTION_THREADS] = (option_t){"threads",
                                       'T',
                                       "LIST",
                                       "threads: numbers from 1, name patterns, or all",
                                       option_parse_list,
                                       .value = &selection->threads};
    table[OPTION_TID] = (option_t){"tid",
                                   0,
                                   "LIST",
                                   "threads, by kernel thread id",
                                   option_parse_list,
                                   .value = &selection->tids};
    table[OPTION_PID] = (option_t){
        "pid", 0, "LIST", "processes, by pid", option_parse_list, .value = &selection->pids};
    table[OPTION_RANK] = (option_t){"rank",
                                    0,
                                    "LIST",
                                    "processes, by rank, such as 0,4-7",
                                    option_parse_list,
                                    .value = &selection->ranks};
    table[OPTION_HOST] = (option_t){"host",
                                    0,
                                    "PATTERNS",
                                    "processes, by host name",
                                    option_parse_list,
                                    .value = &selection->hosts};
    table[OPTION_LAST] = (option_t){"last",
                                    0,
                                    "N",
                                    "only the last N records of each thread's log",
                                    option_parse_count,
                                    .value = &options->view_options.last,
                                    1,
                                    UINT32_MAX};
    table[OPTION_OUTLIERS] =
        (option_t){"outliers",        0,
                   nullptr,           "add the older records that were retained around slow calls",
                   option_parse_flag, .value = &selection->outliers};
}

static void define_range_options(option_t *table, options_t *options)
{
    options->range.prefix = "";
    options->base_range.prefix = "base-";
    table[OPTION_FROM] = (option_t){
        "from",
        0,
        "TIME",
        "start of the time range: 14:05, \"2027-01-08 14:05:39\", 1.5s from the start, or -5min "
        "from the end",
        option_parse_time,
        .value = &options->range.from};
    table[OPTION_TO] = (option_t){
        "to", 0, "TIME", "end of the time range", option_parse_time, .value = &options->range.to};
    table[OPTION_BASE_FROM] =
        (option_t){"base-from",
                   0,
                   "TIME",
                   "compare with the period that starts then, in the same run or in that of --diff",
                   option_parse_time,
                   .value = &options->base_range.from};
    table[OPTION_BASE_TO] = (option_t){"base-to",
                                       0,
                                       "TIME",
                                       "end of that period",
                                       option_parse_time,
                                       .value = &options->base_range.to};
}

static void define_output_options(option_t *table, options_t *options)
{
    table[OPTION_FORMAT] = (option_t){"format",
                                      0,
                                      "FORMAT",
                                      "table, csv or json; CSV and JSON have times in nanoseconds",
                                      option_parse_choice,
                                      .value = &options->format,
                                      .choices = table_format_names,
                                      .heading = "Output"};
    table[OPTION_BY] =
        (option_t){"by",
                   0,
                   "GROUP",
                   "summary rows by site, name, thread or process; request rows by site, "
                   "name, size (param32, in powers of two) or request",
                   option_parse_choice,
                   .value = &options->view_options.grouping,
                   .choices = grouping_names,
                   .aliases = grouping_plurals};
    table[OPTION_INTERVAL] =
        (option_t){"interval",     0,
                   "TIME",         "the width of a history row, such as 10s or 1h",
                   parse_interval, .value = &options->view_options.interval};
    table[OPTION_SORT] = (option_t){"sort",
                                    0,
                                    "COLUMN",
                                    "numbers in descending, text in ascending order",
                                    option_parse_string,
                                    .value = &options->sort};
    table[OPTION_REVERSE] = (option_t){"reverse",         0,
                                       nullptr,           "reverse the order of the rows",
                                       option_parse_flag, .value = &options->reverse};
    table[OPTION_TOP] = (option_t){"top",
                                   0,
                                   "N",
                                   "only the first N rows, at each level of a tree",
                                   option_parse_count,
                                   .value = &options->top,
                                   1,
                                   UINT32_MAX};
    table[OPTION_TIME_UNIT] = (option_t){"time-unit",
                                         't',
                                         "UNIT",
                                         "sec, msec, usec or nsec for all times in a table",
                                         parse_time_unit,
                                         .value = &options->unit,
                                         .choices = unit_names,
                                         .aliases = unit_symbols};
    table[OPTION_OUTPUT] =
        (option_t){"output",
                   'o',
                   "PATH",
                   "write to PATH; - is standard output. A suffix such as .html or .csv "
                   "selects that export or format",
                   option_parse_string,
                   .value = &options->output};
    table[OPTION_WIDTH] = (option_t){"width",
                                     0,
                                     "N",
                                     "fit tables to N columns; 0 for no limit",
                                     option_parse_count,
                                     .value = &options->width,
                                     0,
                                     UINT16_MAX};
    table[OPTION_RAW] = (option_t){"raw",
                                   'r',
                                   nullptr,
                                   "no colour and no pager, as in a pipe",
                                   option_parse_flag,
                                   .value = &options->is_raw};
    table[OPTION_VERSION] = (option_t){"version",         'V',
                                       nullptr,           "print the version",
                                       option_parse_flag, .value = &options->is_version};
}

bool options_parse(options_t *options, int argc, char **argv, GError **error)
{
    raw_values_t raw = {.gate = {diff_limits_create(NAN), NAN}};
    option_t table[OPTION_COUNT + 1] = {};
    const cli_syntax_t syntax = {
        .usage = "profile_dump [OPTION...] FILE|DIR...",
        .summary = "Print the header, the summary and each thread's last records of a profile.\n"
                   "Several files are merged. - is standard input.",
        .epilog = "Exit status: 0 success, 1 unreadable or damaged input, 2 bad usage or nothing\n"
                  "to compare, 3 slower than --fail-above allows.",
        .options = table,
    };

    *options = (options_t){};
    list_choices(&raw.views, &raw.exports);
    define_action_options(table, options, &raw);
    define_selection_options(table, options);
    define_range_options(table, options);
    define_output_options(table, options);
    if (!cli_parse(&syntax, argc, argv, &options->arguments, error)) {
        return false;
    }
    if (options_is_given(options, OPTION_VIEW)) {
        options->view = &views[raw.views.selected_index];
    }
    if (options_is_given(options, OPTION_EXPORT)) {
        options->export = &exports[raw.exports.selected_index];
    }
    options->limits = options_is_given(options, OPTION_FAIL_ABOVE)
                          ? gate_get_limits(&raw.gate)
                          : diff_limits_create(DIFF_DEFAULT_LIMIT);
    infer_from_suffix(options);
    return options->arguments.is_help || options->is_version ||
           options_check(options, table, error);
}

void options_clear(options_t *options)
{
    g_strfreev(options->base_paths);
    g_strfreev(options->selection.names);
    g_strfreev(options->selection.threads);
    g_strfreev(options->selection.tids);
    g_strfreev(options->selection.pids);
    g_strfreev(options->selection.ranks);
    g_strfreev(options->selection.hosts);
}
