/* The display names of sites, threads and processes. */
#include "text/display_names.h"

#include "text/number_format.h"

#include <inttypes.h>
#include <string.h>

#define GET_NAME(names, index) ((size_t)(index) < G_N_ELEMENTS(names) ? (names)[index] : "unknown")

const char *site_get_kind_name(const site_t *site)
{
    static const char *const kinds[] = {"sample",        "scope",        "scope",  "request_new",
                                        "request_event", "request_free", "phase",  "span",
                                        "arg",           "counter",      "marker", "frame"};

    return GET_NAME(kinds, site->kind);
}

char *site_format_location(const site_t *site)
{
    const char *slash = strrchr(site->file, '/');
    const char *file = slash != nullptr ? slash + 1 : site->file;

    return file[0] == '\0' || site->line == 0 ? g_strdup(file)
                                              : g_strdup_printf("%s:%" PRIu32, file, site->line);
}

char *site_format_description(const site_t *site)
{
    g_autofree char *location = site_format_location(site);
    GString *text = g_string_new(nullptr);

    g_string_printf(text, "\"%s\"", site_get_name(site));
    if (location[0] != '\0') {
        g_string_append_printf(text, " at %s", location);
    }
    if (site->function[0] != '\0') {
        g_string_append_printf(text, " in %s", site->function);
    }
    return g_string_free(text, false);
}

char *context_format_title(const thread_context_t *context)
{
    if (context->kind == UCSPROF_CONTEXT_IS_RETIRED) {
        return g_strdup_printf("(%s finished thread%s)", COUNT_TEXT(context->threads),
                               get_plural_suffix(context->threads));
    }
    if (context->group[0] != '\0') {
        return g_strconcat(context->group, "/", context->name, nullptr);
    }
    return context->name[0] != '\0' ? g_strdup(context->name)
                                    : g_strdup_printf("%" PRIu32, context->tid);
}

char *format_thread_title_or_tid(const thread_context_t *context, uint32_t tid)
{
    return context != nullptr && context->kind != UCSPROF_CONTEXT_IS_RETIRED
               ? context_format_title(context)
               : g_strdup_printf("%" PRIu32, tid);
}

char *slow_call_format_thread(const slow_call_t *call)
{
    const thread_context_t *context = call->context;

    /* A request may have begun on another thread than it ended on. */
    if (call->site->kind == UCS_PROFILE_TYPE_REQUEST_NEW && call->tid != context->tid) {
        context = process_find_context(context->process, call->tid, call->begin);
    }
    return format_thread_title_or_tid(context, call->tid);
}

char *process_format_title(const process_t *process)
{
    uint32_t ordinal = process->rank >= 0 ? process->rank_ordinal : process->pid_ordinal;
    GString *title = g_string_new(nullptr);

    if (process->rank >= 0) {
        g_string_printf(title, "rank %" PRId64, process->rank);
    } else {
        g_string_printf(title, "pid %" PRIu32, process->pid);
    }
    if (ordinal != 0) {
        g_string_append_printf(title, " #%" PRIu32 "%s%s", ordinal,
                               process->host[0] != '\0' ? " on " : "", process->host);
    }
    return g_string_free(title, false);
}

char *process_format_metadata(const process_t *process)
{
    GString *text = g_string_new(nullptr);

    for (size_t i = 0; i < process->metadata_count; i++) {
        g_string_append_printf(text, "%s%s=%s", i > 0 ? ", " : "", process->metadata[i].key,
                               process->metadata[i].value);
    }
    return g_string_free(text, false);
}

char *process_format_mode(const process_t *process)
{
    const char *names[4] = {nullptr};
    size_t count = 0;

    if (process->mode & (UCSPROF_MODE_LOG | UCSPROF_MODE_STREAM)) {
        names[count++] = process->mode & UCSPROF_MODE_STREAM ? "stream" : "log";
    }
    if (process->mode & UCSPROF_MODE_ACCUM) {
        names[count++] = "accum";
    }
    if (process->mode & UCSPROF_MODE_PAUSED) {
        names[count] = "paused";
    }
    return g_strjoinv(",", (char **)names);
}

char *process_format_start_date(const process_t *process)
{
    int64_t ns = (int64_t)((uint64_t)process->profile->real_time + process->start);
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_local(ns / 1'000'000'000);

    return date != nullptr ? g_date_time_format(date, "%F %T %z") : g_strdup("");
}

const char *process_get_clock_name(const process_t *process)
{
    static const char *const clocks[] = {"monotonic", "cycles", "fast", "fast"};

    return GET_NAME(clocks, process->clock);
}

const char *process_get_ended_name(const process_t *process)
{
    static const char *const ends[] = {"exit", "died", "running", "snapshot"};

    return GET_NAME(ends, process->ended);
}

const char *get_reach_name(uint32_t reach)
{
    static const char *const reaches[] = {"global", "process", "thread", "lasting"};

    return GET_NAME(reaches, reach);
}
