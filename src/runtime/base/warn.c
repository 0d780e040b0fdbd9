/* Writes to stderr without harm to the host. */
#include "runtime/base/warn.h"

#include "common/escape.h"
#include "runtime/base/private_stack.h"
#include "runtime/base/signal_guard.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr size_t MAX_LINE_SIZE = 1024;

static struct {
    bool is_known;
    struct stat status;
} original_stderr;

void ucsprof_stderr_init(void)
{
    original_stderr.is_known = true;
    (void)fstat(STDERR_FILENO, &original_stderr.status);
}

bool ucsprof_stderr_is_original(void)
{
    struct stat now;

    return !original_stderr.is_known ||
           (fstat(STDERR_FILENO, &now) == 0 && now.st_dev == original_stderr.status.st_dev &&
            now.st_ino == original_stderr.status.st_ino);
}

static void discard_new_signal(int signal_number, const sigset_t *pending_before)
{
    sigset_t signals;

    if (!sigismember(pending_before, signal_number)) {
        sigemptyset(&signals);
        sigaddset(&signals, signal_number);
        sigtimedwait(&signals, nullptr, &(struct timespec){});
    }
}

int ucsprof_write_without_signals(int fd, const char *text, size_t size)
{
    ucsprof_signal_guard_t guard;
    sigset_t pending;
    int error = 0;

    ucsprof_signal_guard_enter(&guard);
    sigpending(&pending);
    for (size_t written = 0; error == 0 && written < size;) {
        ssize_t result = write(fd, text + written, size - written);

        error = result < 0 && errno != EINTR ? errno : 0;
        written += result > 0 ? (size_t)result : 0;
    }
    if (error == EPIPE || error == EFBIG) {
        discard_new_signal(error == EPIPE ? SIGPIPE : SIGXFSZ, &pending);
    }
    ucsprof_signal_guard_exit(&guard);
    return -error;
}

typedef struct {
    const char *format;
    va_list arguments;
} message_t;

/* The compiler has checked the format at the call of ucsprof_warn(). */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static void print_message(void *argument)
{
    message_t *message = argument;
    char text[MAX_LINE_SIZE] = "ucsprof: ";
    char line[MAX_LINE_SIZE];
    size_t length = strlen(text);

    (void)vsnprintf(text + length, sizeof(text) - length, message->format, message->arguments);
    length = ucsprof_escape_string(line, sizeof(line), text);
    line[length++] = '\n';
    if (ucsprof_stderr_is_original()) {
        ucsprof_write_without_signals(STDERR_FILENO, line, length);
    }
}
#pragma GCC diagnostic pop

void ucsprof_warn(const char *format, ...)
{
    message_t message = {.format = format};

    va_start(message.arguments, format);
    ucsprof_call_on_private_stack(print_message, &message);
    va_end(message.arguments);
}

const char *ucsprof_get_error_text(int error)
{
    const char *text = strerrordesc_np(abs(error));

    return text ? text : "Unknown error";
}
