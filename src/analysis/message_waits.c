/* A call waits from its begin, less the failed polls before it, until its partner starts. */
#include "analysis/message_waits.h"

static uint64_t get_wait_time(const message_record_t *record)
{
    const message_partner_t *partner = &record->partner;

    /* A send that returns before its receive is posted was buffered. */
    if (partner->context == nullptr || partner->context->process == record->context->process ||
        (is_send_record(record) && partner->start > record->end)) {
        return 0;
    }
    return subtract_saturating(MIN(partner->start, record->end),
                               subtract_saturating(record->begin, record->poll_time));
}

static bool is_same_call(const message_record_t *a, const message_record_t *b)
{
    return a->context == b->context && a->begin == b->begin && a->end == b->end;
}

/* Advances `cursor` past one call. Returns its wait, or 0, and sets *charged to its record. */
static uint64_t read_call(record_cursor_t *cursor, message_record_t *charged)
{
    const message_record_t first = *(const message_record_t *)cursor->record;
    /* These are indexed by is_send_record(). */
    message_record_t longest[2] = {first, first};
    uint64_t durations[2] = {};
    bool lacks_partner[2] = {};
    bool is_send;

    for (const message_record_t *record;
         (record = cursor->record) != nullptr && is_same_call(&first, record);
         record_cursor_advance(cursor)) {
        uint64_t duration = get_wait_time(record);

        is_send = is_send_record(record);
        lacks_partner[is_send] |= record->is_partner_lost;
        if (duration > durations[is_send]) {
            longest[is_send] = *record;
            durations[is_send] = duration;
        }
    }
    /* In an exchange, a late rank posts its receive and sends at about the same time. It counts as
     * a late sender then. */
    is_send = durations[true] / 2 > durations[false] || durations[false] == 0;
    *charged = longest[is_send];
    /* A partner that the logs lack may have been later still. */
    return lacks_partner[false] || lacks_partner[is_send] ? 0 : durations[is_send];
}

void message_log_visit_waits(const message_log_t *log, const selection_t *selection,
                             wait_visitor_t *visit, void *data)
{
    g_auto(record_cursor_t) cursor = record_cursor_create(log, 0, SIZE_MAX);

    while (cursor.record != nullptr) {
        message_record_t record;
        uint64_t duration = read_call(&cursor, &record);

        if (duration > 0 && is_time_in_range(record.end, selection)) {
            visit(&record, duration, data);
        }
    }
}

bool analysis_samples_messages(const analysis_t *analysis)
{
    for (size_t i = 0; i < analysis->process_count; i++) {
        if (process_samples_messages(analysis->processes[i].process)) {
            return true;
        }
    }
    return false;
}
