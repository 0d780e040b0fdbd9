/* Detects terminal capabilities, and prints error messages. */
#include "text/terminal.h"

#include "text/escape.h"

#include <stdio.h>
#include <unistd.h>

bool terminal_supports_escapes(int fd)
{
    return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void print_error(const char *format, ...)
{
    g_autofree char *message = nullptr;
    g_auto(GStrv) lines = nullptr;
    va_list arguments;

    va_start(arguments, format);
    message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    lines = g_strsplit(g_strchomp(message), "\n", 0);
    for (char **line = lines; *line != nullptr; line++) {
        g_autoptr(GString) escaped = g_string_new(nullptr);

        escape_terminal(*line, escaped);
        fprintf(stderr, "%s: %s\n", g_get_prgname() ?: "ucsprof", escaped->str);
    }
}
