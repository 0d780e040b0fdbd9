/* Terminal capabilities, and error messages on stderr. */
#ifndef UCSPROF_TEXT_TERMINAL_H
#define UCSPROF_TEXT_TERMINAL_H

#include <glib.h>

/* True if `fd` is a terminal that accepts escape sequences for colour and the cursor. */
bool terminal_supports_escapes(int fd);

/* Prints "PROGRAM: message" to stderr for each line of the message, escaped for a terminal. */
[[gnu::format(printf, 1, 2)]] void print_error(const char *format, ...);

#endif
