/* profile_ctl top: a table for each interval, either redrawn full-screen or printed in sequence. */
#include "common/text.h"
#include "text/display_names.h"
#include "text/number_format.h"
#include "text/terminal.h"
#include "tools/profile_ctl/command.h"
#include "tools/profile_ctl/target/find.h"
#include "tools/profile_ctl/top/screen.h"
#include "tools/profile_ctl/top/top_table.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

constexpr uint64_t MIN_INTERVAL_NS = 10'000'000;
constexpr uint64_t MAX_INTERVAL_NS = UINT64_C(24) * 3600 * 1'000'000'000;

static uint64_t interval_ns = 1'000'000'000;
static uint64_t max_refreshes; /* 0 for no limit */
static unsigned sort_index;    /* into top_sort_names */
static table_format_t format;

/* A number without a unit is in seconds. */
static bool parse_interval(const option_t *option, const char *text, GError **error)
{
    g_autofree char *in_seconds = g_strconcat(text, "s", nullptr);
    uint64_t *ns = option->value;

    return ((ucsprof_text_to_ns(ucsprof_text_from_string(text), ns) ||
             ucsprof_text_to_ns(ucsprof_text_from_string(in_seconds), ns)) &&
            *ns >= MIN_INTERVAL_NS && *ns <= MAX_INTERVAL_NS) ||
           option_reject(option, text, error, "a time from 10ms to 86400s");
}

static const option_t options[] = {
    {"interval", 'd', "TIME", "time between refreshes, such as 2 or 500ms (default: 1s)",
     parse_interval, .value = &interval_ns},
    {"count", 'n', "N", "exit after N refreshes", option_parse_count, .value = &max_refreshes, 0,
     UINT32_MAX},
    {"sort", 's', "COLUMN", "busy (the default), self, rate, avg, p50, p99, max or name",
     option_parse_choice, .value = &sort_index, .choices = top_sort_names},
    FORMAT_OPTION(&format),
    {},
};

typedef struct {
    interval_t *interval;
    bool is_full_screen;
    bool has_ended; /* the target process */
    uint64_t refresh_count;
} top_t;

static void write_heading(const top_t *top, table_t *table)
{
    const interval_t *interval = top->interval;
    process_t process = *interval->profile->processes[0];
    const char *state = top->has_ended                       ? "ended"
                        : process.mode & UCSPROF_MODE_PAUSED ? "paused"
                                                             : "recording";
    g_autofree char *mode = nullptr;

    process.mode &= ~UCSPROF_MODE_PAUSED;
    mode = process_format_mode(&process);
    table_write_message(table, MESSAGE_PLAIN, "%s (pid %u): %s, mode %s%s%s%s", process.program,
                        process.pid, state, mode,
                        process.is_sampled || process.clock == UCSPROF_CLOCK_FAST
                            ? ", fast clock: ~ marks estimates"
                            : "",
                        process.filter[0] != '\0' ? ", filter " : "", process.filter);
    table_write_message(table, MESSAGE_PLAIN, "%s %s: %s row%s, by %s%s",
                        top->refresh_count > 0 ? "The last" : "The first",
                        DURATION_TEXT(interval->length), COUNT_TEXT(interval->rows->len),
                        get_plural_suffix(interval->rows->len), top_sort_names[sort_index],
                        top->is_full_screen ? ". Keys: s sorts, q quits" : "");
}

/* Returns the complete output of one refresh, for g_free(). */
static char *format_refresh(const top_t *top)
{
    text_style_t style = text_style_detect(STDOUT_FILENO);
    char *text = nullptr;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    table_t *table = table_new(table_writer_new(format, out, stderr, &style));

    if (format == FORMAT_TABLE) {
        fputs(top->refresh_count > 1 && !top->is_full_screen ? "\n" : "", out);
        write_heading(top, table);
    }
    table->top = top->is_full_screen ? screen_get_height() : 0;
    top_table_fill(table, top->interval, sort_index);
    if (format == FORMAT_TABLE && top->interval->rows->len == 0) {
        table_write_message(table, MESSAGE_PLAIN, "Nothing was recorded.");
    }
    table_close(table);
    fclose(out);
    return text;
}

static bool print_refresh(const top_t *top, GError **error)
{
    g_autofree char *text = format_refresh(top);
    /* All refreshes form one CSV table, so only the first prints the header line. */
    bool omits_header = format == FORMAT_CSV && top->refresh_count > 1;

    return (fputs(omits_header ? strchr(text, '\n') + 1 : text, stdout) >= 0 &&
            fflush(stdout) == 0) ||
           FAIL(error, STATUS_FAILED, "cannot write to standard output: %s", g_strerror(errno));
}

static void redraw_screen(const top_t *top)
{
    g_autofree char *text = format_refresh(top);

    screen_draw(text);
}

/* Handles keys until the next refresh is due. Returns false if the user quits. */
static bool wait_for_refresh(top_t *top)
{
    gint64 deadline = g_get_monotonic_time() + (gint64)(interval_ns / 1000);
    int key = SCREEN_REDRAW;

    if (!top->is_full_screen) {
        g_usleep(interval_ns / 1000);
        return true;
    }
    for (; key != SCREEN_TIMEOUT && key != 'q' && key != 'Q'; key = screen_wait(deadline)) {
        if (key == 's' || key == 'S') {
            sort_index = top_sort_names[sort_index + 1] != nullptr ? sort_index + 1 : 0;
        }
        redraw_screen(top);
    }
    return key == SCREEN_TIMEOUT;
}

static bool run_refresh_loop(top_t *top, GError **error)
{
    while (!top->has_ended && (max_refreshes == 0 || top->refresh_count < max_refreshes) &&
           wait_for_refresh(top)) {
        top->has_ended = !target_refresh(top->interval->target);
        if (!interval_advance(top->interval, error)) {
            return false;
        }
        top->refresh_count++;
        if (!top->is_full_screen && !print_refresh(top, error)) {
            return false;
        }
    }
    return true;
}

static bool monitor_process(top_t *top, GError **error)
{
    bool succeeded;

    /* The alternate screen is discarded at exit, so --count does not use it. */
    top->is_full_screen =
        format == FORMAT_TABLE && max_refreshes == 0 && terminal_supports_escapes(STDOUT_FILENO);
    if (top->is_full_screen) {
        screen_open();
    }
    succeeded = run_refresh_loop(top, error);
    if (top->is_full_screen) {
        screen_close();
    }
    if (top->has_ended) {
        print_error("%s has ended", top->interval->target->title);
    }
    return succeeded;
}

static bool run_top(char **operands, GError **error)
{
    top_t top = {};
    g_autoptr(target_t) target = find_target(operands[0], error);
    g_autoptr(interval_t) interval = target != nullptr ? interval_new(target, error) : nullptr;

    top.interval = interval;
    return interval != nullptr && monitor_process(&top, error);
}

const command_t top_command = {
    .name = "top",
    .operands = "TARGET",
    .summary = "Show rates and percentiles as they change",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_top,
};
