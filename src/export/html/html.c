/* Assembles the page from its assets, its data, and a content security policy that allows nothing
 * else. */
#include "export/html/html.h"

#include "export/html/assets.h"
#include "export/html/sections/sections.h"
#include "export/html/timeline/call_ref.h"
#include "export/html/timeline/timeline.h"

#include <zlib.h>

/* In base64 and with the assets, this size gives a page of just under 10 MB. */
constexpr unsigned MAX_COMPRESSED_SIZE = 7'000'000;
constexpr unsigned MAX_LIMIT_SHIFT = 20;
constexpr int COMPRESSION_LEVEL = 5;

static void put_sections(page_data_t *data, const export_job_t *job)
{
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(call_ref_t));

    data_begin_object(data, nullptr);
    put_summary_section(data);
    put_tree_section(data);
    put_requests_section(data);
    put_call_sections(data, calls);
    put_stalls_section(data, calls);
    put_counters_section(data);
    put_history_section(data);
    if (job->analysis->process_count > 1) {
        put_ranks_section(data);
        put_messages_section(data);
    }
    if (job->base != nullptr) {
        put_diff_section(data, job);
    }
    put_timeline(data, calls);
    put_run_section(data, job);
    data_put_sites(data);
    data_end_object(data);
}

/* Initializes and fills `data`, with the smallest shift from `limit_shift` up at which its JSON is
 * not too large. */
static void build_data(page_data_t *data, const export_job_t *job, unsigned limit_shift)
{
    for (;; limit_shift++) {
        data_init(data, job->analysis, limit_shift);
        put_sections(data, job);
        if (!data_is_too_large(data) || limit_shift >= MAX_LIMIT_SHIFT) {
            return;
        }
        data_clear(data);
    }
}

/* Returns the JSON in zlib format and then in base64, which is smaller and contains no markup. */
static char *encode_data(const export_job_t *job)
{
    for (unsigned limit_shift = 0;; limit_shift++) {
        g_auto(page_data_t) data;
        g_autofree Bytef *compressed = nullptr;
        uLongf size;

        build_data(&data, job, limit_shift);
        limit_shift = data.limit_shift;
        size = compressBound(data.json->len);
        compressed = g_malloc(size);
        if (compress2(compressed, &size, (const Bytef *)data.json->str, data.json->len,
                      COMPRESSION_LEVEL) != Z_OK) {
            g_error("out of memory while compressing %zu bytes of page data", data.json->len);
        }
        if (size <= MAX_COMPRESSED_SIZE || limit_shift >= MAX_LIMIT_SHIFT) {
            return g_base64_encode(compressed, size);
        }
    }
}

/* Returns the SHA-256 of `text` in base64, as a content security policy takes it. */
static char *compute_digest(const char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize size = sizeof(digest);

    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

void html_write_page(const export_job_t *job, const html_extension_t *extension)
{
    html_extension_t extra = extension != nullptr ? *extension : (html_extension_t){};
    g_autofree char *data = encode_data(job);
    g_autofree char *style = g_strconcat(page_style, extra.style, nullptr);
    g_autofree char *script = g_strconcat("\"use strict\";\n", page_script, extra.script, nullptr);
    g_autofree char *style_digest = compute_digest(style);
    g_autofree char *script_digest = compute_digest(script);

    fprintf(job->files[0],
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "base-uri 'none'; form-action 'none'; img-src data:; style-src 'sha256-%s'; "
            "script-src 'sha256-%s'%s\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<link rel=\"icon\" href=\"data:,\">\n<title>ucsprof</title>\n"
            "<style>%s</style>\n</head>\n<body>\n%s"
            "<script id=\"data\" type=\"application/zlib\">%s</script>\n"
            "<script>%s</script>\n</body>\n</html>\n",
            style_digest, script_digest, extension != nullptr ? "; connect-src 'self'" : "", style,
            page_body, data, script);
}

void html_write_data(const export_job_t *job)
{
    g_auto(page_data_t) data;

    build_data(&data, job, 0);
    fwrite(data.json->str, 1, data.json->len, job->files[0]);
}

bool html_export(const export_job_t *job, GError **)
{
    html_write_page(job, nullptr);
    return true;
}
