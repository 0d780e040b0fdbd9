/* Responses that are written to a temporary file. */
#include "tools/profile_ctl/serve/server.h"

#include "tools/profile_ctl/target/capture.h"

#include <errno.h>
#include <unistd.h>

FILE *exchange_open_stream(GError **error)
{
    int fd = open_temp_file(error);
    FILE *stream = fd >= 0 ? fdopen(fd, "w") : nullptr;

    if (fd >= 0 && stream == nullptr) {
        g_error("fdopen() failed: %s", g_strerror(errno));
    }
    return stream;
}

bool exchange_close_stream(exchange_t *exchange, FILE *stream, GError **error)
{
    exchange->fd = fflush(stream) == 0 && !ferror(stream) ? dup(fileno(stream)) : -1;
    if (exchange->fd < 0) {
        g_set_error(error, CLI_ERROR, STATUS_FAILED, "cannot write a temporary file in %s: %s",
                    g_get_tmp_dir(), g_strerror(errno));
    }
    fclose(stream);
    return exchange->fd >= 0;
}
