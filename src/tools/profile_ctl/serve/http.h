/* A small single-user HTTP server. It listens on loopback, requires a secret token in the path, and
 * rejects cross-origin requests. It does not depend on profiles. */
#ifndef UCSPROF_TOOLS_PROFILE_CTL_SERVE_HTTP_H
#define UCSPROF_TOOLS_PROFILE_CTL_SERVE_HTTP_H

#include <glib.h>

/* The handlers' state, which is opaque here. */
typedef struct server server_t;

/* A request and its response. A handler sets `text` or `fd`, or neither for status 204. */
typedef struct {
    const char *body;         /* of the request */
    const char *accept;       /* its Accept header, or nullptr */
    const char *content_type; /* of the response; initially the route's */
    char *text;               /* for free() */
    int fd;                   /* a file to send and then close; initially -1 */
    char *file_name; /* for g_free(); if set, the browser downloads the file under this name */
} exchange_t;

/* On failure, the response is the error's message, with status 400 for STATUS_USAGE, else 409. */
typedef bool route_handler_t(exchange_t *exchange, server_t *server, GError **error);

typedef struct {
    const char *method;
    const char *name; /* the path after the token */
    const char *content_type;
    route_handler_t *handle;
} route_t;

typedef struct http http_t;

/* `routes` ends with an all-zero element. Handlers get `server`, and run one at a time on the
 * server's thread. If `port` is 0, the kernel chooses a free port. */
http_t *http_start(unsigned port, const route_t *routes, server_t *server, GError **error);
void http_stop(http_t *http);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(http_t, http_stop)

unsigned http_get_port(const http_t *http);

/* Returns the URL of the route whose name is empty. The caller frees it. */
char *http_format_url(const http_t *http);

#endif
