/* The log for CSV and JSON: one row for each record, and nothing else. */
#include "report/views/cells.h"
#include "report/views/log.h"
#include "text/message_text.h"
#include "text/values.h"

enum {
    TIME,
    PID,
    TID,
    KIND,
    NAME,
    DEPTH,
    DURATION,
    PARAM32,
    PARAM64,
    REQUEST,
    VALUE,
    THREAD,
    CPU,
    ERROR,
    PROCESS, /* only if two processes have the same pid */
    RECORD_COLUMN_COUNT
};

static const column_t columns[RECORD_COLUMN_COUNT] = {
    {"time_ns"}, {"pid"},         {"tid"},     {"kind"},     {"name"},
    {"depth"},   {"duration_ns"}, {"param32"}, {"param64"},  {"request"},
    {"value"},   {"thread"},      {"cpu"},     {"error_ns"}, {"process"},
};

enum {
    PHASE_BEGIN = EVENT_KINDS,
    PHASE_END,
    ABANDONED,
    RECORD_KIND_COUNT
};

static const char *const kind_names[RECORD_KIND_COUNT] = {
    [EVENT_BEGIN] = "scope_begin",
    [EVENT_END] = "scope_end",
    [EVENT_SAMPLE] = "sample",
    [EVENT_REQUEST_NEW] = "request_new",
    [EVENT_REQUEST_EVENT] = "request_event",
    [EVENT_REQUEST_FREE] = "request_free",
    [EVENT_SPAN] = "span",
    [EVENT_ARG] = "arg",
    [EVENT_COUNTER] = "counter",
    [EVENT_MARKER] = "marker",
    [EVENT_FRAME] = "frame",
    [EVENT_VOLUME] = "volume",
    [EVENT_SUSPEND] = "suspend",
    [EVENT_RESUME] = "resume",
    [EVENT_STRAY] = "stray_end",
    [EVENT_LOST_END] = "scope_end",
    [EVENT_MESSAGE] = "message",
    [PHASE_BEGIN] = "phase_begin",
    [PHASE_END] = "phase_end",
    [ABANDONED] = "abandoned",
};

void log_begin_records(const log_t *log)
{
    bool has_equal_pids = false;

    for (size_t i = 0; i < log->analysis->process_count; i++) {
        has_equal_pids |= log->analysis->processes[i].process->pid_ordinal != 0;
    }
    table_begin(log->table, nullptr, columns, has_equal_pids ? RECORD_COLUMN_COUNT : PROCESS,
                TABLE_STREAMING);
}

static inline unsigned get_record_kind(const event_t *event)
{
    if (event->kind == EVENT_END && (event->flags & EVENT_ABANDONED)) {
        return ABANDONED;
    }
    if (event->kind <= EVENT_END && event->site->kind == UCS_PROFILE_TYPE_PHASE) {
        return event->kind == EVENT_BEGIN ? PHASE_BEGIN : PHASE_END;
    }
    return event->kind;
}

static cell_t get_value_cell(log_t *log, const event_t *event)
{
    if (event->kind == EVENT_MARKER) {
        return cell_label(table_intern_label(log->table, get_reach_name(event->param32)));
    }
    if (event->kind == EVENT_MESSAGE) {
        event_append_message(event, g_string_truncate(log->text, 0));
        return cell_text(log->text->str);
    }
    if (event->kind != EVENT_ARG && event->kind != EVENT_COUNTER) {
        return cell_number_if(event->volume > 0 || event->kind == EVENT_VOLUME, event->volume);
    }
    if (event_get_payload_kind(event) == PAYLOAD_SCALAR) {
        scalar_t scalar = event_get_scalar(event);

        if (scalar.kind != SCALAR_POINTER && scalar.kind != SCALAR_FLOAT) {
            return cell_scalar(scalar);
        }
    }
    event_append_value(event, g_string_truncate(log->text, 0));
    return cell_text(log->text->str);
}

/* For the kinds after EVENT_SPAN, whose parameters only encode what the value column shows. */
static void set_value_cells(log_t *log, const event_t *event, cell_t *cells)
{
    cells[VALUE] = get_value_cell(log, event);
    if ((event->kind >= EVENT_ARG && event->kind < EVENT_STRAY) || event->kind == EVENT_MESSAGE) {
        cells[PARAM32] = cells[PARAM64] = cell_number(0);
    }
    if (event->kind >= EVENT_VOLUME && event->kind < EVENT_STRAY) {
        cells[NAME] = cell_label(table_intern_label(log->table, ""));
    }
}

bool log_write_records(log_t *log, replay_t *replay)
{
    table_writer_t *writer = log->table->writer;
    const bool *is_selected = log->analysis->is_site_selected;
    const label_t *kinds[RECORD_KIND_COUNT] = {nullptr};
    cell_t cells[RECORD_COLUMN_COUNT] = {
        [PID] = cell_number(log->context->process->pid),
        [THREAD] = cell_number(context_get_number(log->context)),
        [PROCESS] = cell_ambiguous_process(log->table, log->context->process)};
    bool has_rows = false;

    for (size_t i = 0; i < RECORD_KIND_COUNT; i++) {
        kinds[i] =
            kind_names[i] != nullptr ? table_intern_label(log->table, kind_names[i]) : nullptr;
    }
    for (const event_t *event; !writer->failed && (event = replay_next(replay)) != nullptr;) {
        uint64_t request = log_read_request_number(log, event);

        if (!event_is_record(event) || !is_selected[event->site->index]) {
            continue;
        }
        cells[TIME] = cell_number(event->time);
        cells[TID] = cell_number(event->tid);
        cells[KIND] = cell_label(kinds[get_record_kind(event)]);
        cells[NAME] = log_get_name_cell(log, event->site);
        cells[DEPTH] = cell_number(event->depth);
        cells[DURATION] = cell_number_if(log_has_duration(log, event), event->duration);
        cells[PARAM32] = cell_number(event->param32);
        cells[PARAM64] = cell_number(event->param64);
        cells[REQUEST] = cell_number_if(request != 0, request);
        cells[VALUE] = cell_number_if(event->volume > 0, event->volume);
        cells[CPU] = cell_number_if(event->cpu >= 0, (uint64_t)event->cpu);
        cells[ERROR] = cell_number_if(log_is_coarse(log, event), FAST_TICK);
        if (event->kind > EVENT_SPAN) {
            set_value_cells(log, event, cells);
        }
        table_add_row(log->table, cells, 0);
        has_rows = true;
    }
    return has_rows;
}
