/* A message is logged when its call ends, but its arrow starts when the call begins. So the
 * instants come from the message log, and not from the replay. */
#include "timeline/messages.h"

#include "timeline/value_list.h"

struct message_builder {
    const analysis_t *analysis;
    record_array_t *records; /* selected SEND and RECEIVE records, by thread context and time */
    struct {
        record_cursor_t cursor;
        bool is_started;
    } *threads; /* by context->index */
};

/* A SEND's `start` is the begin of its call. */
static uint64_t get_instant_time(message_partner_t end, bool is_send)
{
    return is_send ? end.start : end.end;
}

static uint64_t get_record_time(const message_record_t *record)
{
    return get_instant_time(message_record_as_partner(record),
                            record->kind == UCSPROF_MESSAGE_SEND);
}

static bool is_end_selected(const analysis_t *analysis, message_partner_t end, bool is_send)
{
    return end.context != nullptr && analysis->is_context_selected[end.context->index] &&
           analysis->is_site_selected[end.site_index] &&
           get_instant_time(end, is_send) >= analysis->selection.from &&
           end.end <= (analysis->selection.to ?: UINT64_MAX);
}

static int compare_records(const void *left, const void *right)
{
    const message_record_t *a = left;
    const message_record_t *b = right;

    return ORDER(a->context->index, b->context->index)
               ?: ORDER(get_record_time(a), get_record_time(b)) ?: ORDER(a->index, b->index);
}

static void add_record(const message_record_t *record, void *data)
{
    const message_builder_t *builder = data;
    bool is_send = record->kind == UCSPROF_MESSAGE_SEND;

    if ((is_send || record->kind == UCSPROF_MESSAGE_RECEIVE) &&
        is_end_selected(builder->analysis, message_record_as_partner(record), is_send) &&
        is_end_selected(builder->analysis, record->partner, !is_send)) {
        record_array_add(builder->records, record);
    }
}

message_builder_t *message_builder_new(const analysis_t *analysis)
{
    g_autoptr(message_builder_t) builder = nullptr;

    /* Processes are ordered by rank, so one of these two has a rank if any has. */
    if (analysis->process_count < 2 ||
        MAX(analysis->processes[0].process->rank,
            analysis->processes[analysis->process_count - 1].process->rank) < 0) {
        return nullptr;
    }
    builder = g_new(message_builder_t, 1);
    *builder = (message_builder_t){
        analysis, record_array_new(sizeof(message_record_t), compare_records),
        g_malloc0_n(analysis->profile->context_count, sizeof(*builder->threads))};
    profile_match_messages(analysis->profile, &(message_visitor_t){.visit_record = add_record},
                           builder);
    record_array_sort(builder->records);
    return record_array_get_count(builder->records) > 0 ? g_steal_pointer(&builder) : nullptr;
}

void message_builder_free(message_builder_t *builder)
{
    for (size_t i = 0; i < builder->analysis->profile->context_count; i++) {
        record_cursor_clear(&builder->threads[i].cursor);
    }
    record_array_free(builder->records);
    g_free(builder->threads);
    g_free(builder);
}

static void emit_instant(const emitter_t *emitter, trace_track_t *track,
                         const message_record_t *record)
{
    bool is_send = record->kind == UCSPROF_MESSAGE_SEND;
    message_partner_t send = is_send ? message_record_as_partner(record) : record->partner;
    trace_message_t message = {send.index, record, send.bytes, is_send};
    trace_event_t instant = {
        .kind = TRACE_INSTANT,
        .track = track,
        .name = name_table_intern(emitter->names, is_send ? "(send)" : "(receive)"),
        .time = get_record_time(record),
        .origin = track,
        .message = &message};
    value_list_t values;

    value_list_init(&values, emitter->names);
    value_list_add_unsigned(&values, KEY_PEER, (uint64_t)record->peer);
    if (record->key.tag >= 0) {
        value_list_add_unsigned(&values, KEY_TAG, (uint64_t)record->key.tag);
    }
    value_list_add_unsigned(&values, KEY_MESSAGE_SIZE, send.bytes);
    value_list_attach(&values, &instant);
    emit_event(emitter, &instant);
}

static record_cursor_t create_cursor(const record_array_t *records, const thread_context_t *context)
{
    message_record_t key = {.context = context, .kind = UCSPROF_MESSAGE_RECEIVE};
    size_t first_index = record_array_search(records, &key);

    key.end = key.index = UINT64_MAX;
    return record_cursor_create(records, first_index, record_array_search(records, &key));
}

void message_builder_advance(message_builder_t *builder, const emitter_t *emitter,
                             trace_track_t *track, const event_t *event)
{
    /* At equal times, an instant follows the BEGIN of its call and precedes the END. */
    uint64_t limit = event->time + (event->kind == EVENT_MESSAGE);
    auto thread = &builder->threads[event->context->index];

    if (!thread->is_started) {
        thread->cursor = create_cursor(builder->records, event->context);
        thread->is_started = true;
    }
    while (thread->cursor.record != nullptr && get_record_time(thread->cursor.record) < limit) {
        emit_instant(emitter, track, thread->cursor.record);
        record_cursor_advance(&thread->cursor);
    }
}
