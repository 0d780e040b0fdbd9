/* The parts of the log view, which the overview and --trace share. */
#ifndef UCSPROF_REPORT_VIEWS_LOG_H
#define UCSPROF_REPORT_VIEWS_LOG_H

#include "analysis/request_numbers.h"
#include "analysis/slowest.h"
#include "report/views/views.h"
#include "text/display_names.h"

/* The part of the logs to write. */
typedef struct {
    thread_context_t *const *contexts; /* those of one process are adjacent */
    size_t context_count;
    replay_options_t options;
    const call_key_t *focus; /* the call to highlight, or nullptr */
} log_part_t;

/* Returns the number of contexts that had a row. */
size_t log_write(const analysis_t *analysis, const log_part_t *part, table_t *table,
                 notes_t *notes);

/* The state of log_write(). */
typedef struct {
    const analysis_t *analysis;
    const log_part_t *part;
    table_t *table;
    const label_t **names; /* by site->index; interned when first needed */
    request_numbers_t *request_numbers;
    GString *text;                   /* a scratch buffer */
    unsigned name_width;             /* of the text format's name column; 0 until first needed */
    const thread_context_t *context; /* being written */
    uint64_t resolution;             /* process_get_log_resolution() of that context */
} log_t;

/* Write log->context as an indented trace, or as a row for each record. Both return whether they
 * wrote a row. */
bool log_write_lines(log_t *log, replay_t *replay);
bool log_write_records(log_t *log, replay_t *replay);

/* Begins the one table that log_write_records() fills for all contexts. */
void log_begin_records(const log_t *log);

/* True if `event` is the line of `call` in a trace, or one of the lines of a request. */
bool log_is_focus(const call_key_t *call, const event_t *event);

static inline cell_t log_get_name_cell(log_t *log, const site_t *site)
{
    const label_t **name = &log->names[site->index];

    if (G_UNLIKELY(*name == nullptr)) {
        *name = table_intern_label(log->table, site_get_name(site));
    }
    return (cell_t){.label = *name, .type = CELL_LABEL};
}

/* Must be called once for each event of the replay. Returns its request's number, or 0. */
static inline uint64_t log_read_request_number(log_t *log, const event_t *event)
{
    return EVENT_BIT(event->kind) & EVENTS_OF_REQUESTS
               ? request_numbers_read_next(log->request_numbers)
               : 0;
}

/* True if the program recorded `event`; false if the replay synthesized it. */
static inline bool event_is_record(const event_t *event)
{
    if (event->kind == EVENT_BEGIN) {
        return !(event->flags & EVENT_EARLIER);
    }
    return !(event->flags & (EVENT_OPEN | EVENT_CUT | EVENT_LATER)) && event->kind != EVENT_GAP &&
           event->kind != EVENT_CONTEXT_SWITCH;
}

/* True if the time and the duration of `event` are accurate only to FAST_TICK. */
static inline bool log_is_coarse(const log_t *log, const event_t *event)
{
    return G_UNLIKELY(log->resolution != 0) && event->kind != EVENT_CONTEXT_SWITCH &&
           site_is_coarse(event->site, log->context->process);
}

/* True if `event` has a complete duration that the log can resolve. */
static inline bool log_has_duration(const log_t *log, const event_t *event)
{
    if (event->kind <= EVENT_END) {
        return !(event->flags & EVENT_UNFINISHED) && event->duration >= log->resolution;
    }
    return event_ends_interval(event) || event->kind == EVENT_CONTEXT_SWITCH;
}

#endif
