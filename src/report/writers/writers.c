/* Selects a writer, and detects the style of a terminal. */
#include "report/writers/writers.h"

#include "text/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

constexpr int DEFAULT_WIDTH = 80;

const char *const table_format_names[] = {"table", "csv", "json", nullptr};

text_style_t text_style_detect(int fd)
{
    const char *no_color = g_getenv("NO_COLOR");
    struct winsize size = {};

    if (!isatty(fd)) {
        return (text_style_t){};
    }
    ioctl(fd, TIOCGWINSZ, &size);
    return (text_style_t){
        .width = size.ws_col > 0 ? size.ws_col : DEFAULT_WIDTH,
        .color = (no_color == nullptr || no_color[0] == '\0') && terminal_supports_escapes(fd),
    };
}

table_writer_t *table_writer_new(table_format_t format, FILE *out, FILE *notes,
                                 const text_style_t *style)
{
    if (format == FORMAT_TABLE) {
        return text_writer_new(out, style);
    }
    return format == FORMAT_CSV ? csv_writer_new(out, notes) : json_writer_new(out, notes);
}
