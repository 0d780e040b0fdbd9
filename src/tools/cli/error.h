/* The exit statuses of the tools, and the GError domain that carries one. */
#ifndef UCSPROF_TOOLS_CLI_ERROR_H
#define UCSPROF_TOOLS_CLI_ERROR_H

#include <glib.h>

typedef enum {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_SLOWER = 3,       /* profile_dump --fail-above */
    STATUS_CANNOT_RUN = 126, /* this and the next: profile_ctl run, as in the shell */
    STATUS_NOT_FOUND = 127
} exit_status_t;

/* The code of an error in this domain is an exit_status_t. */
#define CLI_ERROR g_quark_from_static_string("ucsprof-cli")

/* Sets a CLI_ERROR from a printf format, and evaluates to false. */
#define FAIL(error, status, ...) (g_set_error(error, CLI_ERROR, status, __VA_ARGS__), false)

/* An error of another domain gives STATUS_FAILED. */
static inline exit_status_t get_exit_status(const GError *error)
{
    return error->domain == CLI_ERROR ? (exit_status_t)error->code : STATUS_FAILED;
}

#endif
