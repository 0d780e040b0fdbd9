/* Warnings on stderr: the runtime's only output besides its files. */
#ifndef UCSPROF_RUNTIME_BASE_WARN_H
#define UCSPROF_RUNTIME_BASE_WARN_H

#include <stddef.h>

#pragma GCC visibility push(hidden)

/* Records which file stderr is. */
void ucsprof_stderr_init(void);

/* False once descriptor 2 refers to another file, which may hold the program's data. */
bool ucsprof_stderr_is_original(void);

/* Writes all `size` bytes without raising SIGPIPE or SIGXFSZ. Returns 0 or a negative errno. */
int ucsprof_write_without_signals(int fd, const char *text, size_t size);

/* Prints one line, with control characters escaped. Preserves errno, and needs little stack. */
[[gnu::format(printf, 1, 2), gnu::cold]] void ucsprof_warn(const char *format, ...);

/* Describes an errno of either sign. Async-signal-safe, unlike strerror(). */
const char *ucsprof_get_error_text(int error);

/* Warns unless the bool `has_warned` is set, and sets it. */
#define UCSPROF_WARN_ONCE(has_warned, ...)                                 \
    do {                                                                   \
        if (!__atomic_load_n(&(has_warned), __ATOMIC_RELAXED) &&           \
            !__atomic_exchange_n(&(has_warned), true, __ATOMIC_RELAXED)) { \
            ucsprof_warn(__VA_ARGS__);                                     \
        }                                                                  \
    } while (0)

#pragma GCC visibility pop

#endif
