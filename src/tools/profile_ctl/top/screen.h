/* Full-screen terminal output and key input. The terminal is restored when the program is stopped,
 * is interrupted or exits. */
#ifndef UCSPROF_TOOLS_PROFILE_CTL_TOP_SCREEN_H
#define UCSPROF_TOOLS_PROFILE_CTL_TOP_SCREEN_H

#include <glib.h>

/* Besides these, screen_wait() returns keys. */
enum {
    SCREEN_TIMEOUT = -1,
    SCREEN_REDRAW = -2
};

void screen_open(void);
void screen_close(void);

unsigned screen_get_height(void);

/* Replaces what is succeeded with as many of the text's lines as fit. */
void screen_draw(const char *text);

/* `deadline` is in g_get_monotonic_time(). A signal that ends the program does so from here. */
int screen_wait(gint64 deadline);

#endif
