/* Rejects each option that does not apply to the chosen output, so that none is ignored. */
#include "tools/profile_dump/options.h"

#define BIT(name) (UINT64_C(1) << OPTION_##name)

/* Sets of options, as masks for cli_arguments_t.given. */
constexpr uint64_t ALWAYS_ACCEPTED = BIT(PID) | BIT(RANK) | BIT(HOST) | BIT(OUTPUT) | BIT(RAW);
constexpr uint64_t THREAD_SELECTION = BIT(THREADS) | BIT(TID);
constexpr uint64_t RECORD_SELECTION = BIT(NAME) | BIT(FROM) | BIT(TO);
constexpr uint64_t COMPARISON = BIT(DIFF) | BIT(FAIL_ABOVE) | BIT(BASE_FROM) | BIT(BASE_TO);
constexpr uint64_t ANY_TABLE = ALWAYS_ACCEPTED | BIT(FORMAT) | BIT(TIME_UNIT) | BIT(WIDTH);

static uint64_t get_export_options(const export_t *export)
{
    return ALWAYS_ACCEPTED | BIT(EXPORT) |
           (export->flags & EXPORT_LACKS_COMMAND ? 0 : BIT(INCLUDE_COMMAND_LINE)) |
           (export->flags & (EXPORT_TIMELINE | EXPORT_WHOLE) ? BIT(OUTLIERS) : 0) |
           (export->flags & EXPORT_WHOLE ? 0 : THREAD_SELECTION | RECORD_SELECTION) |
           (export->flags & EXPORT_TAKES_DIFF ? COMPARISON : 0);
}

/* `accepts` has VIEW_ACCEPTS_ flags. */
static uint64_t get_table_options(unsigned accepts)
{
    return ANY_TABLE | (accepts & VIEW_ACCEPTS_RANGE ? BIT(FROM) | BIT(TO) : 0) |
           (accepts & VIEW_ACCEPTS_NAMES ? BIT(NAME) : 0) |
           (accepts & VIEW_ACCEPTS_THREADS ? THREAD_SELECTION : 0) |
           (accepts & VIEW_ACCEPTS_OUTLIERS ? BIT(OUTLIERS) : 0) |
           (accepts & VIEW_ACCEPTS_INTERVAL ? BIT(INTERVAL) : 0) |
           (accepts & VIEW_ACCEPTS_LAST ? BIT(LAST) : 0) |
           (accepts & VIEW_ACCEPTS_SORTING ? BIT(SORT) | BIT(REVERSE) | BIT(TOP) : 0);
}

/* Returns the options that apply to the chosen output, and names that output in `title`. */
static uint64_t get_accepted_options(const options_t *options, GString *title)
{
    const view_t *view = options->view;

    if (options->export != nullptr) {
        g_string_printf(title, "--export=%s", options->export->name);
        return get_export_options(options->export);
    }
    /* A trace is a log view that always includes the outliers, and a diff compares summaries. */
    if (options->trace != nullptr) {
        g_string_assign(title, "--trace");
        return get_table_options(TRACE_ACCEPTS) | BIT(TRACE) | BIT(OUTLIERS) |
               (view != nullptr && view->fill == view_log ? BIT(VIEW) : 0);
    }
    if (options_has_base(options)) {
        g_string_assign(title,
                        options->base_paths != nullptr ? "--diff" : "a comparison of periods");
        return get_table_options(VIEW_ACCEPTS_SELECTION | VIEW_ACCEPTS_SORTING) | COMPARISON |
               (view != nullptr && view->fill == view_summary ? BIT(VIEW) : 0);
    }
    if (view == nullptr && options->format == FORMAT_TABLE) {
        g_string_assign(title, "the default output");
        return get_table_options(OVERVIEW_ACCEPTS) | BIT(BY);
    }
    view = view ?: &views[0];
    g_string_printf(title, "--view=%s", view->name);
    /* A sentence has a unit for each of its values. */
    if (view->fill == view_changepoints) {
        return (get_table_options(view->accepts) | BIT(VIEW)) & ~BIT(TIME_UNIT);
    }
    return get_table_options(view->accepts) | BIT(VIEW) | (view->groupings != 0 ? BIT(BY) : 0);
}

/* Returns a suggestion to append to the message that rejects the option, or "". */
static const char *get_hint(const options_t *options, option_index_t index)
{
    if (options->export != nullptr && (options->export->flags & EXPORT_WHOLE) &&
        ((THREAD_SELECTION | RECORD_SELECTION) >> index & 1)) {
        return ", which copies whole processes: select with --pid, --rank or --host";
    }
    switch (index) {
    case OPTION_TOP:
        return options->view != nullptr && options->view->fill == view_log ? ": use --last" : "";
    case OPTION_LAST:
        return ": it needs --view=log";
    case OPTION_OUTLIERS:
        return ": it needs --view=log or a timeline export";
    case OPTION_INCLUDE_COMMAND_LINE:
        return options->export == nullptr ? ": it needs --export" : "";
    default:
        return "";
    }
}

static bool check_grouping(const options_t *options, const option_t *option, const char *title,
                           GError **error)
{
    unsigned groupings = (options->view ?: &views[0])->groupings;
    grouping_t grouping = options->view_options.grouping;
    g_autoptr(GPtrArray) accepted = g_ptr_array_new();
    g_autofree char *expected = nullptr;

    if (!options_is_given(options, OPTION_BY) || groupings >> grouping & 1) {
        return true;
    }
    for (size_t i = 0; option->choices[i] != nullptr; i++) {
        if (groupings >> i & 1) {
            g_ptr_array_add(accepted, (char *)option->choices[i]);
        }
    }
    g_ptr_array_add(accepted, nullptr);
    expected = join_choices((const char **)accepted->pdata);
    return FAIL(error, STATUS_USAGE, "--by=%s does not apply to %s: expected %s",
                option->choices[grouping], title, expected);
}

/* CSV and JSON have no width, and their times are nanoseconds. */
static bool check_text_layout(const options_t *options, GError **error)
{
    const char *format = table_format_names[options->format];

    if (options->format == FORMAT_TABLE) {
        return true;
    }
    if (options_is_given(options, OPTION_TIME_UNIT) && options->unit != TIME_UNIT_NSEC) {
        return FAIL(error, STATUS_USAGE,
                    "--time-unit does not apply to --format=%s, whose times are nanoseconds",
                    format);
    }
    return !options_is_given(options, OPTION_WIDTH) ||
           FAIL(error, STATUS_USAGE, "--width does not apply to --format=%s", format);
}

static bool check_export(const options_t *options, GError **error)
{
    const export_t *export = options->export;

    if (export->write == nullptr) {
        return FAIL(error, STATUS_USAGE, "this build has no %s export: it needs %s", export->name,
                    export->needs);
    }
    if (options->output == nullptr) {
        return FAIL(error, STATUS_USAGE, "--export needs -o PATH, or -o - for standard output");
    }
    return (export->suffixes[1] == nullptr && !(export->flags & EXPORT_DIRECTORY)) ||
           !g_str_equal(options->output, "-") ||
           FAIL(error, STATUS_USAGE, "the %s export is several files, so -o needs a path",
                export->name);
}

bool options_check(const options_t *options, const option_t *table, GError **error)
{
    g_autoptr(GString) title = g_string_new(nullptr);
    uint64_t rejected = options->arguments.given & ~get_accepted_options(options, title);

    if (options->arguments.operands[0] == nullptr) {
        return FAIL(error, STATUS_USAGE, "no profile is given");
    }
    if (options_is_given(options, OPTION_FAIL_ABOVE) && !options_has_base(options)) {
        return FAIL(error, STATUS_USAGE, "--fail-above needs --diff=BASE");
    }
    if (rejected != 0) {
        option_index_t index = __builtin_ctzll(rejected);

        return FAIL(error, STATUS_USAGE, "--%s does not apply to %s%s", table[index].name,
                    title->str, get_hint(options, index));
    }
    if (options->export != nullptr) {
        return check_export(options, error);
    }
    return check_grouping(options, &table[OPTION_BY], title->str, error) &&
           check_text_layout(options, error);
}
