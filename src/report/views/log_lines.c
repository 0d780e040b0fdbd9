/* The log in the text format: an indented call trace, in which a scope is one line at its begin. */
#include "report/views/cells.h"
#include "report/views/log.h"
#include "text/message_text.h"
#include "text/number_format.h"
#include "text/values.h"

#include <inttypes.h>

/* The name column is as wide as the longest name plus NAME_INDENT, within these limits. */
constexpr int NAME_WIDTH_MIN = 16;
constexpr int NAME_WIDTH_MAX = 32;
constexpr int NAME_INDENT = 6;

enum {
    TIME,
    DURATION,
    CPU,
    NAME,
    DETAILS,
    LINE_COLUMN_COUNT
};

static unsigned measure_name_width(const profile_t *profile)
{
    size_t width = NAME_WIDTH_MIN;

    for (size_t i = 0; i < profile->site_count; i++) {
        width = MAX(width, strnlen(profile->sites[i]->name, NAME_WIDTH_MAX) + NAME_INDENT);
    }
    return (unsigned)MIN(width, NAME_WIDTH_MAX);
}

static void init_columns(log_t *log, column_t *columns)
{
    const profile_t *profile = log->analysis->profile;
    bool has_cpu = (log->context->process->extra & UCSPROF_EXTRA_CPU) != 0;

    log->name_width = log->name_width ?: measure_name_width(profile);
    columns[TIME] = (column_t){nullptr, "time", COLUMN_TIMESTAMP, .flags = COLUMN_DIM,
                               .width = (unsigned)strlen(TIMESTAMP_TEXT(profile->end)) +
                                        (log->resolution != 0)};
    columns[DURATION] = (column_t){nullptr, "duration", COLUMN_DURATION, .width = 9};
    columns[CPU] = (column_t){nullptr, has_cpu ? "cpu" : nullptr, COLUMN_PLAIN, .width = 3};
    columns[NAME] = (column_t){nullptr, "name", .width = log->name_width};
    columns[DETAILS] = (column_t){nullptr, ""};
}

static char *format_context_heading(const log_t *log)
{
    const thread_context_t *context = log->context;
    uint64_t last = log->part->options.last;
    g_autofree char *title = context_format_title(context);
    g_autofree char *process = process_format_title(context->process);
    bool is_track = context->kind == UCSPROF_CONTEXT_IS_TRACK;
    GString *text = g_string_new(nullptr);

    g_string_printf(text, "%s %zu", is_track ? "Track" : "Thread", context_get_number(context));
    if (context->name[0] != '\0' || is_track) {
        g_string_append_printf(text, " \"%s\"", title);
    }
    if (!is_track) {
        g_string_append_printf(text, ", tid %" PRIu32, context->tid);
    }
    if (log->analysis->profile->process_count > 1) {
        g_string_append_printf(text, ", of %s", process);
    }
    if (last != 0 && last < context->logged) {
        g_string_append_printf(text, ": the last %s of %s records", COUNT_TEXT(last),
                               COUNT_TEXT(context->records));
    } else if (log->part->options.from == 0 && log->part->options.to == 0) {
        g_string_append_printf(text, ": %s record%s", COUNT_TEXT(context->records),
                               get_plural_suffix(context->records));
    }
    if (context->overwritten > 0 && log->part->focus == nullptr) {
        g_string_append_printf(text, ", %s overwritten", COUNT_TEXT(context->overwritten));
    }
    return g_string_free(text, false);
}

/* The last column of one line. It never holds a user's text, so its size is bounded. */
typedef struct {
    char text[512];
    char *end;
} details_t;

static inline void append_text(details_t *details, const char *text)
{
    if (details->end != details->text) {
        details->end = mempcpy(details->end, ", ", 2);
    }
    details->end = mempcpy(details->end, text, strlen(text));
}

/* Adds `prefix` and the formatted `value`, unless that is 0. */
static inline void append_number(details_t *details, const char *prefix,
                                 char *(*format)(char *, uint64_t), uint64_t value)
{
    if (value != 0) {
        append_text(details, prefix);
        details->end = format(details->end, value);
    }
}

static void append_begin_details(details_t *details, const event_t *event)
{
    if (event->site->kind == UCS_PROFILE_TYPE_PHASE) {
        append_text(details, "phase");
    }
    if (event->flags & EVENT_EARLIER) {
        append_text(details, "continued");
    }
    if (event->flags & EVENT_UNFINISHED) {
        append_text(details, event->flags & EVENT_OPEN        ? "still open"
                             : event->flags & EVENT_ABANDONED ? "left without its end"
                             : event->flags & EVENT_CUT       ? "its end is lost"
                                                              : "ends later");
    }
    append_number(details, "suspended ", format_duration, event->suspended);
}

/* Adds the details of `event`. Returns the name to show if its kind has no site, else nullptr. */
static const char *append_event_details(details_t *details, const event_t *event, uint64_t request)
{
    static const char *const kind_texts[EVENT_KINDS] = {
        [EVENT_END] = "end",
        [EVENT_FRAME] = "frame",
        [EVENT_STRAY] = "an end without a begin",
        [EVENT_LOST_END] = "ends; its begin is lost",
    };

    append_number(details, event->kind == EVENT_REQUEST_NEW ? "new request #" : "request #",
                  format_integer, request);
    switch (event->kind) {
    case EVENT_BEGIN:
        append_begin_details(details, event);
        return nullptr;
    case EVENT_SPAN:
        append_text(details, site_is_scope(event->site) ? "ends" : "span ends");
        append_number(details, "", format_bytes, event->volume);
        return nullptr;
    case EVENT_MARKER:
        append_text(details, get_reach_name(event->param32));
        details->end = stpcpy(details->end, " marker");
        return nullptr;
    case EVENT_VOLUME:
        append_number(details, "", format_bytes, event->volume);
        return "(volume)";
    case EVENT_SUSPEND:
        return "(suspended)";
    case EVENT_RESUME:
        append_number(details, "on tid ", format_integer, event->tid);
        return "(resumed)";
    case EVENT_CONTEXT_SWITCH:
        if (event->volume != 0) {
            return event->param32 != 0 ? "(preempted, estimated)" : "(blocked, estimated)";
        }
        return event->param32 != 0 ? "(preempted)" : "(blocked)";
    case EVENT_GAP:
        append_number(details, "records missing: ", format_count, event->param64);
        return event->param32 != 0 ? "(reset)" : "(gap)";
    default:
        if (kind_texts[event->kind] != nullptr) {
            append_text(details, kind_texts[event->kind]);
        }
        return nullptr;
    }
}

bool log_is_focus(const call_key_t *call, const event_t *event)
{
    if (call->site->kind == UCS_PROFILE_TYPE_REQUEST_NEW) {
        return request_key_matches(*call, event);
    }
    /* A lasting marker's record has no duration. */
    if (event->kind == EVENT_MARKER) {
        return call_key_matches(*call, event->site, event->time, UINT64_MAX);
    }
    return event->kind != EVENT_END &&
           call_key_matches(*call, event->site, event->begin,
                            event->begin + event->duration + event->suspended);
}

static void set_details_cell(log_t *log, const event_t *event, uint64_t request, cell_t *cells,
                             details_t *details)
{
    const char *name;

    if (event->kind == EVENT_ARG || event->kind == EVENT_COUNTER) {
        g_string_assign(log->text, event->kind == EVENT_ARG ? "= " : "counter = ");
        event_append_value(event, log->text);
        cells[DETAILS] = cell_text(log->text->str);
        return;
    }
    if (event->kind == EVENT_MESSAGE) {
        event_append_message(event, g_string_truncate(log->text, 0));
        cells[NAME].label = table_intern_label(log->table, "(message)");
        cells[NAME].style = CELL_FAINT;
        cells[DETAILS] = cell_text(log->text->str);
        return;
    }
    details->end = details->text;
    if (log->part->focus != nullptr && log_is_focus(log->part->focus, event)) {
        details->end = stpcpy(details->end, "<== slowest");
        cells[NAME].style = cells[DURATION].style |= CELL_BAD;
    }
    name = append_event_details(details, event, request);
    if (name != nullptr) {
        cells[NAME].label = table_intern_label(log->table, name);
        cells[NAME].style = CELL_FAINT;
    } else if (event->kind != EVENT_MARKER && event->kind != EVENT_FRAME) {
        append_number(details, "param32 ", format_integer, event->param32);
        append_number(details, "param64 ", format_hex, event->param64);
    }
    *details->end = '\0';
    cells[DETAILS] = cell_with_style(cell_text(details->text), CELL_FAINT);
}

static inline void add_line(log_t *log, const event_t *event, uint64_t request)
{
    bool is_unfinished = (event->flags & EVENT_UNFINISHED) && event->duration >= log->resolution;
    bool is_timed = event->kind != EVENT_END && (log_has_duration(log, event) || is_unfinished);
    unsigned style = log_is_coarse(log, event) ? CELL_ESTIMATE : 0;
    /* The event of an off-CPU interval has the time of the record that follows it. */
    bool shows_begin = event->kind == EVENT_BEGIN || event->kind == EVENT_CONTEXT_SWITCH;
    cell_t cells[LINE_COLUMN_COUNT] = {
        [TIME] = cell_with_style(cell_number(shows_begin ? event->begin : event->time), style),
        [DURATION] = cell_with_style(cell_number_if(is_timed, event->duration),
                                     is_unfinished ? CELL_AT_LEAST : style),
        [CPU] = cell_number_if(event->cpu >= 0, (uint64_t)event->cpu),
        [NAME] = cell_indented(log_get_name_cell(log, event->site), event->depth),
    };
    details_t details;

    if (event->kind != EVENT_BEGIN || event->site->kind != UCS_PROFILE_TYPE_SCOPE ||
        (event->flags | event->param32 | event->param64 | event->suspended) != 0 ||
        log->part->focus != nullptr) {
        set_details_cell(log, event, request, cells, &details);
    }
    table_add_row(log->table, cells, 0);
}

bool log_write_lines(log_t *log, replay_t *replay)
{
    table_writer_t *writer = log->table->writer;
    const bool *is_selected = log->analysis->is_site_selected;
    column_t columns[LINE_COLUMN_COUNT];
    bool has_begun = false;

    for (const event_t *event; !writer->failed && (event = replay_next(replay)) != nullptr;) {
        uint64_t request = log_read_request_number(log, event);

        if ((event->kind == EVENT_END && (event->param32 | event->param64) == 0) ||
            (!is_selected[event->site->index] && event->kind != EVENT_GAP)) {
            continue;
        }
        if (G_UNLIKELY(!has_begun)) {
            g_autofree char *title = format_context_heading(log);

            init_columns(log, columns);
            table_begin(log->table, title, columns, LINE_COLUMN_COUNT, TABLE_STREAMING);
            has_begun = true;
        }
        add_line(log, event, request);
    }
    if (has_begun) {
        table_end(log->table);
    }
    return has_begun;
}
