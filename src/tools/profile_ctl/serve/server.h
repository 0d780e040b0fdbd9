/* What the route handlers share. */
#ifndef UCSPROF_TOOLS_PROFILE_CTL_SERVE_SERVER_H
#define UCSPROF_TOOLS_PROFILE_CTL_SERVE_SERVER_H

#include "tools/profile_ctl/scrape.h"
#include "tools/profile_ctl/serve/http.h"

#include <stdio.h>

struct server {
    target_t *target;
    /* The process that GET metrics follows after `target` has ended, or nullptr. */
    target_t *successor;
    metrics_t *latest_metrics; /* or nullptr */
    scrape_options_t scrape_options;
};

/* Returns a temporary file for the body of a response, or nullptr. */
FILE *exchange_open_stream(GError **error);

/* Closes `stream`, and sets exchange->fd to its file unless a write has failed. */
bool exchange_close_stream(exchange_t *exchange, FILE *stream, GError **error);

#endif
