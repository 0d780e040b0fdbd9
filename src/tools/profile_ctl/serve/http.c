/* Listens on loopback, rejects requests that do not come from the page, and calls the routes. */
#include "tools/profile_ctl/serve/http.h"

#include "tools/cli/error.h"

#include <arpa/inet.h>
#include <bsd/stdlib.h>
#include <errno.h>
#include <microhttpd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int TOKEN_WORD_COUNT = 4;
constexpr unsigned MAX_BODY_SIZE = 64 << 10;
constexpr unsigned MAX_CONNECTIONS = 64;
constexpr unsigned IDLE_TIMEOUT_SECONDS = 60;

struct http {
    struct MHD_Daemon *daemon;
    unsigned port;
    GString *prefix; /* "/TOKEN" */
    const route_t *routes;
    server_t *server;
};

static enum MHD_Result send_response(struct MHD_Connection *connection, unsigned status,
                                     struct MHD_Response *response, const char *content_type)
{
    static const char *const headers[][2] = {
        {"Cache-Control", "no-store"},
        {"Content-Security-Policy", "frame-ancestors 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
    };
    enum MHD_Result result;

    if (response == nullptr) {
        return MHD_NO;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    }
    MHD_add_response_header(response, "Content-Type", content_type);
    result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

/* Adds the header `header` with `value`, unless `header` is nullptr. */
static enum MHD_Result send_text(struct MHD_Connection *connection, unsigned status,
                                 const char *text, const char *header, const char *value)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(text), (char *)text, MHD_RESPMEM_MUST_COPY);

    if (response != nullptr && header != nullptr) {
        MHD_add_response_header(response, header, value);
    }
    return send_response(connection, status, response, "text/plain; charset=utf-8");
}

static enum MHD_Result send_error(struct MHD_Connection *connection, unsigned status,
                                  const char *reason)
{
    return send_text(connection, status, reason, nullptr, nullptr);
}

static enum MHD_Result send_file(struct MHD_Connection *connection, const exchange_t *exchange)
{
    off_t size = lseek(exchange->fd, 0, SEEK_END);
    struct MHD_Response *response = MHD_create_response_from_fd64((uint64_t)size, exchange->fd);

    if (response == nullptr) {
        close(exchange->fd);
    } else if (exchange->file_name != nullptr) {
        g_autofree char *name = g_uri_escape_string(exchange->file_name, nullptr, FALSE);
        g_autofree char *value = g_strconcat("attachment; filename*=UTF-8''", name, nullptr);

        MHD_add_response_header(response, "Content-Disposition", value);
    }
    return send_response(connection, MHD_HTTP_OK, response, exchange->content_type);
}

static enum MHD_Result call_route(const http_t *http, struct MHD_Connection *connection,
                                  const route_t *route, const GString *body)
{
    exchange_t exchange = {.body = body->str,
                           .accept =
                               MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Accept"),
                           .content_type = route->content_type,
                           .fd = -1};
    g_autoptr(GError) error = nullptr;
    enum MHD_Result result;

    if (body->len > MAX_BODY_SIZE) {
        result = send_error(connection, MHD_HTTP_CONTENT_TOO_LARGE,
                            "the request body is over the limit of 64 KiB");
    } else if (!route->handle(&exchange, http->server, &error)) {
        bool is_bad_request = g_error_matches(error, CLI_ERROR, STATUS_USAGE);

        result = send_error(connection, is_bad_request ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_CONFLICT,
                            error->message);
    } else if (exchange.text != nullptr) {
        result = send_response(connection, MHD_HTTP_OK,
                               MHD_create_response_from_buffer(strlen(exchange.text), exchange.text,
                                                               MHD_RESPMEM_MUST_FREE),
                               exchange.content_type);
    } else if (exchange.fd < 0) {
        result = send_text(connection, MHD_HTTP_NO_CONTENT, "", nullptr, nullptr);
    } else {
        result = send_file(connection, &exchange);
    }
    g_free(exchange.file_name);
    return result;
}

/* Accepts any port, because ssh may forward a different one. Rejects other names that resolve to
 * loopback, which prevents DNS rebinding. */
static bool is_loopback_host(const char *host)
{
    return host != nullptr &&
           g_regex_match_simple("^(localhost|127\\.0\\.0\\.1|\\[::1\\])(:[0-9]+)?$", host,
                                G_REGEX_CASELESS | G_REGEX_DOLLAR_ENDONLY, 0);
}

static bool is_same_origin(const char *origin, const char *host)
{
    g_autofree char *expected = g_strconcat("http://", host, nullptr);

    return origin == nullptr || g_ascii_strcasecmp(origin, expected) == 0;
}

/* Compares in constant time. */
static bool has_token(const http_t *http, const char *path)
{
    unsigned difference = 0;

    if (strlen(path) < http->prefix->len) {
        return false;
    }
    for (size_t i = 0; i < http->prefix->len; i++) {
        difference |= (unsigned char)(path[i] ^ http->prefix->str[i]);
    }
    return difference == 0;
}

/* Returns the reason to reject the request, or nullptr if it is authorized. */
static const char *check_authorization(const http_t *http, struct MHD_Connection *connection,
                                       const char *path)
{
    const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    const char *origin = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin");

    if (!is_loopback_host(host)) {
        return "invalid Host header: expected localhost, 127.0.0.1 or [::1]";
    }
    if (!is_same_origin(origin, host)) {
        return "invalid Origin header: expected the origin of this server";
    }
    return has_token(http, path) ? nullptr
                                 : "invalid token: open the URL that profile_ctl serve printed";
}

/* `subpath` is the path after the token. */
static enum MHD_Result dispatch_request(const http_t *http, struct MHD_Connection *connection,
                                        const char *method, const char *subpath,
                                        const GString *body)
{
    const char *route_method = g_str_equal(method, "HEAD") ? "GET" : method;

    /* The page's relative URLs need the trailing slash. */
    if (subpath[0] == '\0') {
        g_autofree char *page = g_strconcat(http->prefix->str, "/", nullptr);

        return send_text(connection, MHD_HTTP_FOUND, "", "Location", page);
    }
    for (const route_t *route = http->routes; subpath[0] == '/' && route->name != nullptr;
         route++) {
        if (!g_str_equal(subpath + 1, route->name)) {
            continue;
        }
        return g_str_equal(route_method, route->method)
                   ? call_route(http, connection, route, body)
                   : send_text(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "method not allowed",
                               "Allow", route->method);
    }
    return send_error(connection, MHD_HTTP_NOT_FOUND, "not found");
}

/* Called once for the headers, once for each chunk of the body, and once more at its end. */
static enum MHD_Result on_request(void *http, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *, const char *chunk,
                                  size_t *chunk_size, void **state)
{
    GString *body = *state;

    if (body == nullptr) {
        const char *reason = check_authorization(http, connection, path);

        if (reason != nullptr) {
            return send_error(connection, MHD_HTTP_FORBIDDEN, reason);
        }
        *state = g_string_new(nullptr);
        return MHD_YES;
    }
    if (*chunk_size > 0) {
        if (body->len <= MAX_BODY_SIZE) {
            g_string_append_len(body, chunk, (gssize)*chunk_size);
        }
        *chunk_size = 0;
        return MHD_YES;
    }
    return dispatch_request(http, connection, method, path + ((http_t *)http)->prefix->len, body);
}

static void on_completed(void *, struct MHD_Connection *, void **state,
                         enum MHD_RequestTerminationCode)
{
    if (*state != nullptr) {
        g_string_free(*state, TRUE);
    }
}

/* Not left to libmicrohttpd, which would not report errno. Sets *port to the bound port. */
static int listen_on_loopback(unsigned *port, GError **error)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)*port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof(address);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, MAX_CONNECTIONS) == 0 &&
        getsockname(fd, (struct sockaddr *)&address, &size) == 0) {
        *port = ntohs(address.sin_port);
        return fd;
    }
    g_set_error(error, CLI_ERROR, STATUS_FAILED, "cannot listen on port %u: %s", *port,
                g_strerror(errno));
    if (fd >= 0) {
        close(fd);
    }
    return -1;
}

http_t *http_start(unsigned port, const route_t *routes, server_t *server, GError **error)
{
    int fd = listen_on_loopback(&port, error);
    g_autoptr(http_t) http = nullptr;

    if (fd < 0) {
        return nullptr;
    }
    http = g_new(http_t, 1);
    *http = (http_t){.port = port, .prefix = g_string_new("/"), .routes = routes, .server = server};
    for (int i = 0; i < TOKEN_WORD_COUNT; i++) {
        g_string_append_printf(http->prefix, "%08x", arc4random());
    }
    http->daemon =
        MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, 0, nullptr, nullptr, on_request, http,
                         MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_NOTIFY_COMPLETED, on_completed,
                         nullptr, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
                         MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_SECONDS, MHD_OPTION_END);
    if (http->daemon == nullptr) {
        g_set_error(error, CLI_ERROR, STATUS_FAILED, "cannot start the server: %s",
                    g_strerror(errno));
        return nullptr;
    }
    return g_steal_pointer(&http);
}

void http_stop(http_t *http)
{
    g_clear_pointer(&http->daemon, MHD_stop_daemon);
    g_string_free(http->prefix, TRUE);
    g_free(http);
}

unsigned http_get_port(const http_t *http)
{
    return http->port;
}

char *http_format_url(const http_t *http)
{
    return g_strdup_printf("http://127.0.0.1:%u%s/", http->port, http->prefix->str);
}
