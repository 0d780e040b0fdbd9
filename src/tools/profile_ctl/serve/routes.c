/* Serves the live page and its data, and applies its requests to the target process. */
#include "tools/profile_ctl/serve/routes.h"

#include "export/html/html.h"
#include "tools/cli/error.h"
#include "tools/profile_ctl/serve/metrics_route.h"
#include "tools/profile_ctl/serve/site_filter.h"
#include "tools/profile_ctl/target/capture.h"

#include <jansson.h>

/* Each update reads the whole stream, so past this size the page shows only the rings. */
constexpr unsigned MAX_STREAM_SIZE = 32 << 20;

static const char live_script[] = {
#embed "live.js" suffix(, )
    '\0'};
static const char live_style[] = {
#embed "live.css" suffix(, )
    '\0'};

typedef void report_writer_t(const export_job_t *job);

static void write_live_page(const export_job_t *job)
{
    html_write_page(job, &(html_extension_t){live_script, live_style});
}

static capture_t choose_capture(target_t *target)
{
    target_refresh(target);
    return target->control.stream_end <= MAX_STREAM_SIZE ? CAPTURE_STREAM : CAPTURE_RINGS;
}

/* Takes a snapshot of `target`, and responds with the output of `write_report` for it. */
static bool respond_with_report(report_writer_t *write_report, exchange_t *exchange,
                                target_t *target, GError **error)
{
    capture_t content = choose_capture(target);
    g_autoptr(profile_t) profile = capture_profile(target, content, error);
    g_autoptr(analysis_t) analysis =
        profile != nullptr ? analysis_new(profile, nullptr, error) : nullptr;
    g_autoptr(notes_t) notes = notes_new();
    FILE *file = analysis != nullptr ? exchange_open_stream(error) : nullptr;

    if (file == nullptr) {
        return false;
    }
    if (content == CAPTURE_RINGS && target_is_streaming(target)) {
        notes_add(notes,
                  "The stream is over %u MiB, so this page has only its newest records. The "
                  "download has all of it.",
                  MAX_STREAM_SIZE >> 20);
    }
    /* The token also gives access to GET snapshot, which has the command line. */
    write_report(&(export_job_t){
        .analysis = analysis, .include_command_line = true, .files = {file}, .notes = notes});
    return exchange_close_stream(exchange, file, error);
}

static bool get_page(exchange_t *exchange, server_t *server, GError **error)
{
    return respond_with_report(write_live_page, exchange, server->target, error);
}

static bool get_data(exchange_t *exchange, server_t *server, GError **error)
{
    return respond_with_report(html_write_data, exchange, server->target, error);
}

/* Returns the name and domain of each site that the filter disables, or nullptr on an error. */
static json_t *list_disabled_sites(const target_t *target, GError **error)
{
    const char *patterns = target_get_filter(target);
    g_autoptr(profile_t) profile = nullptr;
    json_t *sites;

    if (patterns[0] != '\0' &&
        (profile = capture_profile(target, CAPTURE_TOTALS, error)) == nullptr) {
        return nullptr;
    }
    sites = json_array();
    for (size_t i = 0; profile != nullptr && i < profile->site_count; i++) {
        const site_t *site = profile->sites[i];

        /* The filter does not apply to a FREE or a PATH. */
        if (site->kind != UCS_PROFILE_TYPE_REQUEST_FREE && site->kind != UCS_PROFILE_TYPE_PATH &&
            !site_filter_is_enabled(patterns, site->name, site->domain, site->is_default_off)) {
            json_array_append_new(sites, json_pack("[s, s]", site->name, site->domain));
        }
    }
    return sites;
}

/* Separate from GET data, so that its latency does not depend on the size of the rings. */
static bool get_state(exchange_t *exchange, server_t *server, GError **error)
{
    target_t *target = server->target;
    bool is_running = target_refresh(target);
    g_autofree char *filter = g_utf8_make_valid(target_get_filter(target), -1);
    json_t *disabled_sites = list_disabled_sites(target, error);
    json_t *state;

    if (disabled_sites == nullptr) {
        return false;
    }
    state = json_pack("{s: b, s: b, s: s, s: o}", "running", is_running, "paused",
                      target_is_paused(target), "filter", filter, "off", disabled_sites);
    exchange->text = json_dumps(state, JSON_COMPACT);
    json_decref(state);
    return true;
}

static bool get_snapshot(exchange_t *exchange, server_t *server, GError **error)
{
    const target_t *target = server->target;
    g_autofree char *program = target_get_string(target, UCSPROF_PROCESS_PROGRAM);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");

    exchange->file_name =
        g_strdup_printf("%s_%u_%s.prof", program,
                        (unsigned)target->process_info.numbers[UCSPROF_PROCESS_PID], time);
    exchange->fd = capture_to_temp_file(target, CAPTURE_SAVED, error);
    return exchange->fd >= 0;
}

static bool post_pause(exchange_t *, server_t *server, GError **error)
{
    return target_set_paused(server->target, true, error);
}

static bool post_resume(exchange_t *, server_t *server, GError **error)
{
    return target_set_paused(server->target, false, error);
}

static bool post_filter(exchange_t *exchange, server_t *server, GError **error)
{
    return target_set_filter(server->target, exchange->body, error);
}

/* Sets setting->is_default_off if the process has such a site with that name and domain. */
static bool find_default(target_t *target, site_setting_t *setting, GError **error)
{
    g_autoptr(profile_t) profile = capture_profile(target, CAPTURE_TOTALS, error);

    for (size_t i = 0; profile != nullptr && i < profile->site_count; i++) {
        const site_t *site = profile->sites[i];

        setting->is_default_off |= site->is_default_off && g_str_equal(site->name, setting->name) &&
                                   g_str_equal(site->domain, setting->domain);
    }
    return profile != nullptr;
}

static bool post_switch(exchange_t *exchange, server_t *server, GError **error)
{
    json_error_t json_error;
    json_t *request = json_loads(exchange->body, 0, &json_error);
    site_setting_t setting = {};
    int is_on;
    bool is_applied;

    if (request == nullptr ||
        json_unpack_ex(request, &json_error, 0, "{s: s, s: s, s: b}", "name", &setting.name,
                       "domain", &setting.domain, "on", &is_on) != 0) {
        is_applied = FAIL(error, STATUS_USAGE,
                          "invalid body: %s; expected a JSON object with name, domain and on",
                          json_error.text);
    } else {
        setting.is_enabled = is_on;
        is_applied = (!is_on || find_default(server->target, &setting, error)) &&
                     target_edit_filter(server->target, site_filter_apply, &setting, error);
    }
    json_decref(request);
    return is_applied;
}

const route_t live_routes[] = {
    {"GET", "", "text/html; charset=utf-8", get_page},
    {"GET", "data", "application/json", get_data},
    {"GET", "state", "application/json", get_state},
    {"GET", "snapshot", "application/octet-stream", get_snapshot},
    {"GET", "metrics", nullptr, get_metrics},
    {"POST", "pause", nullptr, post_pause},
    {"POST", "resume", nullptr, post_resume},
    {"POST", "filter", nullptr, post_filter},
    {"POST", "switch", nullptr, post_switch},
    {},
};
