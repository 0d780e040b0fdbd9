/* Serves the metrics in the format that the client prefers, and follows a restarted process. */
#include "tools/profile_ctl/serve/metrics_route.h"

#include "export/prometheus/monotonic.h"
#include "export/prometheus/protobuf_format.h"
#include "export/prometheus/text_format.h"
#include "tools/profile_ctl/serve/server.h"
#include "tools/profile_ctl/target/find.h"

/* Returns the latest process that has recorded into the output file of server->target. */
static const target_t *find_latest_target(server_t *server)
{
    target_t *target = server->successor ?: server->target;
    target_t *successor;

    if (target_refresh(target) ||
        (successor = find_target_by_path(server->target->output, nullptr)) == nullptr) {
        return target;
    }
    g_clear_pointer(&server->successor, target_free);
    return server->successor = successor;
}

/* True if the protobuf format is the first of the highest quality in the Accept header `accept`. */
static bool prefers_protobuf(const char *accept)
{
    g_autofree char *lowercase = g_ascii_strdown(accept ?: "", -1);
    g_auto(GStrv) media_ranges = g_strsplit(lowercase, ",", 0);
    double best_quality = 0;
    bool is_protobuf_best = false;

    for (char **range = media_ranges; *range != nullptr; range++) {
        const char *parameter = strstr(*range, ";q=") ?: strstr(*range, " q=");
        double quality = parameter != nullptr ? g_ascii_strtod(parameter + 3, nullptr) : 1;

        if (quality > best_quality) {
            best_quality = quality;
            is_protobuf_best = g_str_has_prefix(g_strchug(*range), METRICS_PROTOBUF_MEDIA_TYPE);
        }
    }
    return is_protobuf_best;
}

static bool update_metrics(server_t *server, GError **error)
{
    const target_t *target = find_latest_target(server);
    g_autoptr(metrics_t) metrics = metrics_new();

    if (!scrape_check_mode(target, error) ||
        !scrape_target(metrics, target, &server->scrape_options, false, error)) {
        return false;
    }
    if (server->latest_metrics != nullptr) {
        metrics_make_monotonic(metrics, server->latest_metrics);
        metrics_free(server->latest_metrics);
    }
    server->latest_metrics = g_steal_pointer(&metrics);
    return true;
}

bool get_metrics(exchange_t *exchange, server_t *server, GError **error)
{
    const metrics_t *metrics;
    FILE *out;

    if (!update_metrics(server, error) || (out = exchange_open_stream(error)) == nullptr) {
        return false;
    }
    metrics = server->latest_metrics;
    if (HAVE_PROTOBUF_C && prefers_protobuf(exchange->accept)) {
#if HAVE_PROTOBUF_C
        metrics_write_protobuf(metrics, out);
#endif
        exchange->content_type = METRICS_PROTOBUF_CONTENT_TYPE;
    } else {
        metrics_write_text(metrics,
                           &(metrics_text_options_t){.buckets_per_octave =
                                                         server->scrape_options.buckets_per_octave},
                           out);
        exchange->content_type = METRICS_TEXT_CONTENT_TYPE;
    }
    return exchange_close_stream(exchange, out, error);
}
