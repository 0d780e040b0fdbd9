/* Switches the terminal to the alternate screen and unbuffered key input, and restores it. */
#include "tools/profile_ctl/top/screen.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

/* The alternate screen, the cursor, and the wrapping of long lines. */
#define ENTER_SCREEN   "\033[?1049h\033[?25l\033[?7l"
#define RESTORE_SCREEN "\033[?7h\033[?25h\033[?1049l"
#define HOME           "\033[H"
#define CLEAR_LINE     "\033[2K"
#define CLEAR_BELOW    "\033[J"

static sigset_t signals;
static int signal_fd = -1;
static struct termios saved_settings;
static bool has_keyboard;

static void enter_screen(void)
{
    has_keyboard = tcgetattr(STDIN_FILENO, &saved_settings) == 0;
    if (has_keyboard) {
        struct termios settings = saved_settings;

        settings.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        settings.c_cc[VMIN] = 1;
        tcsetattr(STDIN_FILENO, TCSANOW, &settings);
    }
    fputs(ENTER_SCREEN, stdout);
    fflush(stdout);
}

static void restore_screen(void)
{
    fputs(RESTORE_SCREEN, stdout);
    fflush(stdout);
    if (has_keyboard) {
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &saved_settings);
    }
}

void screen_open(void)
{
    static const int handled_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH};

    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(handled_signals); i++) {
        sigaddset(&signals, handled_signals[i]);
    }
    signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
    if (signal_fd >= 0) {
        sigprocmask(SIG_BLOCK, &signals, nullptr);
    }
    enter_screen();
}

void screen_close(void)
{
    restore_screen();
    sigprocmask(SIG_UNBLOCK, &signals, nullptr);
    close(signal_fd);
}

unsigned screen_get_height(void)
{
    struct winsize size;

    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 ? size.ws_row : 24;
}

void screen_draw(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) output = g_string_new(HOME);
    unsigned height = screen_get_height();

    for (unsigned i = 0; i < height && lines[i] != nullptr; i++) {
        g_string_append_printf(output, "%s%s%s", i > 0 ? "\n" : "",
                               lines[i + 1] != nullptr ? CLEAR_LINE : CLEAR_BELOW, lines[i]);
    }
    fputs(output->str, stdout);
    fflush(stdout);
}

/* Restores the terminal, lets the pending signal take its default action, and re-enters the screen
 * if the process continues. */
static void deliver_signal(void)
{
    struct signalfd_siginfo info;

    if (read(signal_fd, &info, sizeof(info)) == sizeof(info) && info.ssi_signo != SIGWINCH) {
        restore_screen();
        raise((int)info.ssi_signo);
        sigprocmask(SIG_UNBLOCK, &signals, nullptr);
        sigprocmask(SIG_BLOCK, &signals, nullptr);
        enter_screen();
    }
}

int screen_wait(gint64 deadline)
{
    struct pollfd inputs[] = {{.fd = signal_fd, .events = POLLIN},
                              {.fd = has_keyboard ? STDIN_FILENO : -1, .events = POLLIN}};
    unsigned char key;

    for (;;) {
        gint64 remaining_us = MAX(deadline - g_get_monotonic_time(), 0);

        if (poll(inputs, G_N_ELEMENTS(inputs), (int)MIN((remaining_us + 999) / 1000, G_MAXINT)) ==
            0) {
            return SCREEN_TIMEOUT;
        }
        if (inputs[0].revents != 0) {
            deliver_signal();
            return SCREEN_REDRAW;
        }
        if (inputs[1].revents != 0) {
            if (read(STDIN_FILENO, &key, 1) == 1) {
                return key;
            }
            inputs[1].fd = -1;
        }
    }
}
