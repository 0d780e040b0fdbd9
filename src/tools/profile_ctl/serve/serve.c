/* profile_ctl serve: runs the HTTP server for one target until SIGINT or SIGTERM. */
#include "tools/profile_ctl/command.h"
#include "tools/profile_ctl/serve/routes.h"
#include "tools/profile_ctl/serve/server.h"
#include "tools/profile_ctl/target/find.h"

#include <signal.h>
#include <stdio.h>

static uint64_t port;
static scrape_options_t scrape_options = SCRAPE_OPTIONS_INIT;

static const option_t options[] = {
    {"port", 'p', "N", "the port on 127.0.0.1 (default: a free one)", option_parse_count,
     .value = &port, 0, UINT16_MAX},
    SCRAPE_OPTIONS(&scrape_options),
    {},
};

#if HAVE_MICROHTTPD

/* Standard output gets only the URL, for scripts. */
static void print_url(const http_t *http)
{
    g_autofree char *url = http_format_url(http);

    puts(url);
    fflush(stdout);
    fprintf(stderr,
            "Open this URL. Anyone who has it can control the process. Ctrl-C stops serving.\n"
            "From another machine, first run there: ssh -N -L %u:127.0.0.1:%u %s\n",
            http_get_port(http), http_get_port(http), g_get_host_name());
}

static bool serve_until_stopped(server_t *server, GError **error)
{
    g_autoptr(http_t) http = nullptr;
    sigset_t stop_signals;
    int signal_number;

    /* Blocked before the server's thread starts, so that it inherits the mask. */
    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGINT);
    sigaddset(&stop_signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &stop_signals, nullptr);
    signal(SIGPIPE, SIG_IGN);
    http = http_start((unsigned)port, live_routes, server, error);
    if (http == nullptr) {
        return false;
    }
    print_url(http);
    sigwait(&stop_signals, &signal_number);
    return true;
}

#else

static bool serve_until_stopped(server_t *, GError **error)
{
    return FAIL(error, STATUS_FAILED,
                "serve needs libmicrohttpd, which this build was configured without");
}

#endif

static bool run_serve(char **operands, GError **error)
{
    g_autoptr(target_t) target = find_target(operands[0], error);
    server_t server = {.target = target, .scrape_options = scrape_options};
    bool succeeded = target != nullptr && serve_until_stopped(&server, error);

    g_clear_pointer(&server.successor, target_free);
    g_clear_pointer(&server.latest_metrics, metrics_free);
    return succeeded;
}

const command_t serve_command = {
    .name = "serve",
    .operands = "TARGET",
    .summary = "Show the report live in a browser, with controls",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_serve,
};
