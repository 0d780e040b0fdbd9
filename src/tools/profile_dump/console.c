/* The progress line and the pager. The line is erased before other output reaches the terminal. */
#include "tools/profile_dump/console.h"

#include "text/terminal.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int PROGRESS_DELAY = G_USEC_PER_SEC;
constexpr int PROGRESS_PERIOD = G_USEC_PER_SEC / 10;

void console_init(console_t *console)
{
    *console = (console_t){
        .shows_progress = terminal_supports_escapes(STDERR_FILENO),
        .next_progress = g_get_monotonic_time() + PROGRESS_DELAY,
    };
}

void console_show_progress(const char *task, uint64_t done, uint64_t total, void *data)
{
    console_t *console = data;

    if (console->shows_progress && g_get_monotonic_time() >= console->next_progress) {
        console->next_progress = g_get_monotonic_time() + PROGRESS_PERIOD;
        console->has_progress_line = true;
        fprintf(stderr, "\r%s: %s, %.0f%%\033[K", g_get_prgname(), task,
                100.0 * (double)MIN(done, total) / (double)MAX(total, 1));
    }
}

void console_clear_progress(console_t *console)
{
    if (console->has_progress_line) {
        console->has_progress_line = false;
        fputs("\r\033[K", stderr);
    }
}

void console_print_messages(const GPtrArray *messages)
{
    for (guint i = 0; i < messages->len; i++) {
        print_error("%s", (const char *)messages->pdata[i]);
    }
}

/* Returns nullptr if $PAGER is empty or names a program that is not installed. */
static FILE *open_pager(void)
{
    const char *command = g_getenv("PAGER") ?: "less";
    g_auto(GStrv) words = nullptr;
    g_autofree char *program = nullptr;
    FILE *pager;

    if (!g_shell_parse_argv(command, nullptr, &words, nullptr)) {
        return nullptr;
    }
    program = g_find_program_in_path(words[0]);
    /* Quit if all fits, pass colours, scroll wide lines sideways, and leave the text on screen. */
    g_setenv("LESS", "FRSX", false);
    // NOLINTNEXTLINE(bugprone-command-processor): $PAGER is a shell command.
    pager = program != nullptr ? popen(command, "we") : nullptr;
    if (pager != nullptr) {
        /* The pager owns the terminal until it exits, so this process must not exit first. */
        signal(SIGPIPE, SIG_IGN);
        signal(SIGINT, SIG_IGN);
    }
    return pager;
}

static void prepare_first_write(console_t *console)
{
    int fd = fileno(console->target);
    struct stat status;

    /* Output to a pipe is likely to reach the same terminal as the progress line. */
    if (isatty(fd) || (fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode))) {
        console_clear_progress(console);
        console->shows_progress = false;
    }
    console->pager = console->uses_pager ? open_pager() : nullptr;
    console->has_written = true;
}

static ssize_t write_output(void *data, const char *bytes, size_t size)
{
    console_t *console = data;
    FILE *stream;

    if (!console->has_written) {
        prepare_first_write(console);
    }
    stream = console->pager ?: console->target;
    if (fwrite(bytes, 1, size, stream) != size || fflush(stream) != 0) {
        /* It is no error if the user quits the pager early. */
        console->write_errno = console->pager != nullptr ? 0 : errno;
        return 0;
    }
    return (ssize_t)size;
}

static int close_output(void *data)
{
    console_t *console = data;

    if (console->pager != nullptr) {
        pclose(g_steal_pointer(&console->pager));
    }
    return 0;
}

static FILE *open_unbuffered(console_t *console, cookie_io_functions_t functions)
{
    FILE *stream = fopencookie(console, "w", functions);

    g_assert(stream != nullptr);
    setvbuf(stream, nullptr, _IONBF, 0);
    return stream;
}

FILE *console_open_output(console_t *console, FILE *target, bool paged)
{
    console->target = target;
    console->uses_pager = paged;
    /* The table writers buffer, and each of their blocks should be one write. */
    setvbuf(target, nullptr, _IONBF, 0);
    return open_unbuffered(console,
                           (cookie_io_functions_t){.write = write_output, .close = close_output});
}

static ssize_t write_notes(void *console, const char *bytes, size_t size)
{
    console_clear_progress(console);
    return (ssize_t)fwrite(bytes, 1, size, stderr);
}

FILE *console_open_notes(console_t *console)
{
    return open_unbuffered(console, (cookie_io_functions_t){.write = write_notes});
}
