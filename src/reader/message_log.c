/* Collects message records from the logs. */
#include "model/message_log.h"

#include "model/numbers.h"
#include "reader/message_matcher.h"

/* A non-blocking operation that has started and not completed. */
typedef struct {
    uint64_t request; /* first: the key */
    uint64_t start;
    uint64_t post_order;
    uint64_t send_index; /* as in message_record_t */
    message_key_t key;
} open_operation_t;

typedef struct {
    message_matcher_t *matcher;
    GHashTable *open_operations; /* of the current process */
    bool is_sampled;             /* the same */
    uint64_t record_count;
} collector_t;

static void set_flag(const traffic_t *, void *has_traffic)
{
    *(bool *)has_traffic = true;
}

/* Saves the replay of a log whose totals show that it has no message. */
static bool may_have_messages(const process_t *process)
{
    bool has_traffic = !(process->mode & UCSPROF_MODE_ACCUM) || process->damaged;

    if (process->logged == 0 || process->ucx_format != 0) {
        return false;
    }
    for (size_t i = 0; i < process->context_count && !has_traffic; i++) {
        context_visit_traffic(process->contexts[i], set_flag, &has_traffic);
    }
    return has_traffic;
}

static message_key_t create_key(const process_t *process, const ucsprof_message_t *message)
{
    message_key_t key = {.job_index = process->job_index,
                         .communicator = message->communicator,
                         .sequence = message->sequence};
    bool is_send = message->kind == UCSPROF_MESSAGE_SEND;

    if (message->kind != UCSPROF_MESSAGE_COLLECTIVE) {
        key.source = is_send ? process_get_message_rank(process) : message->peer;
        key.destination = is_send ? message->peer : process_get_message_rank(process);
        key.tag = message->tag;
    }
    return key;
}

static message_record_t create_record(const event_t *event, const ucsprof_message_t *message,
                                      uint64_t index)
{
    bool is_one_sided =
        message->kind == UCSPROF_MESSAGE_PUT || message->kind == UCSPROF_MESSAGE_GET;
    message_record_t record = {.key = create_key(event->context->process, message),
                               .context = event->context,
                               .index = index,
                               .begin = event->begin,
                               .end = event->time,
                               .poll_time = event->param64,
                               .start = event->begin,
                               .bytes = message->bytes,
                               .peer = message->peer,
                               .site_index = event->site->index,
                               .cpu = (int16_t)(event->cpu <= INT16_MAX ? event->cpu : -1),
                               .kind = (uint8_t)message->kind,
                               .operation = (uint8_t)MIN(message->operation, UINT8_MAX),
                               .is_partner_lost = !is_one_sided && message->peer >= 0};

    if (message->kind == UCSPROF_MESSAGE_COLLECTIVE) {
        record.member_count = message->member_count;
        record.member_index = message->member_index;
        record.bytes = message->received_bytes;
        record.is_partner_lost = true;
    } else if (message->kind == UCSPROF_MESSAGE_RECEIVE) {
        record.post_order = message->post_order;
    } else if (message->kind == UCSPROF_MESSAGE_SEND) {
        record.send_index = index;
    }
    return record;
}

/* Request ids are reused. So in a log that lacks records, `operation` may be an earlier one. */
static bool is_same_operation(const open_operation_t *operation, const ucsprof_message_t *message)
{
    return message->kind == UCSPROF_MESSAGE_RECEIVE
               ? operation->post_order == message->post_order
               : message->sequence == 0 || (operation->key.sequence == message->sequence &&
                                            operation->key.communicator == message->communicator);
}

/* Sets the fields of `record` that come from the start of the operation that `message` ends. */
static void complete_operation(GHashTable *open_operations, const ucsprof_message_t *message,
                               message_record_t *record)
{
    const open_operation_t *operation = g_hash_table_lookup(open_operations, &message->request);

    record->start = 0;
    if (operation != nullptr && is_same_operation(operation, message)) {
        record->start = operation->start;
        if (record->kind == UCSPROF_MESSAGE_SEND_COMPLETE ||
            record->kind == UCSPROF_MESSAGE_CANCEL) {
            record->key = operation->key;
            record->send_index = operation->send_index;
        }
    }
    g_hash_table_remove(open_operations, &message->request);
}

static void add_event(collector_t *collector, const event_t *event)
{
    ucsprof_message_t message = event_get_message(event);
    message_record_t record = create_record(event, &message, ++collector->record_count);
    bool is_start = message.kind == UCSPROF_MESSAGE_SEND ||
                    message.kind == UCSPROF_MESSAGE_RECEIVE_POST ||
                    message.kind == UCSPROF_MESSAGE_COLLECTIVE_START;

    if (message.kind > UCSPROF_MESSAGE_COLLECTIVE) {
        return;
    }
    if (message.request != 0 && is_start) {
        open_operation_t operation = {message.request, event->begin, message.post_order,
                                      record.send_index, record.key};

        g_hash_table_add(collector->open_operations, g_memdup2(&operation, sizeof(operation)));
    } else if (message.request != 0) {
        complete_operation(collector->open_operations, &message, &record);
    }
    record.is_sampled = collector->is_sampled;
    message_matcher_add(collector->matcher, &record);
}

static void add_process(collector_t *collector, const process_t *process)
{
    g_autoptr(replay_t) replay =
        replay_merged(process->contexts, process->context_count,
                      &(replay_options_t){.kinds = EVENT_BIT(EVENT_MESSAGE)});

    collector->is_sampled = process_samples_messages(process);
    for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
        add_event(collector, event);
    }
    g_hash_table_remove_all(collector->open_operations);
}

void profile_match_messages(const profile_t *profile, const message_visitor_t *visitor, void *data)
{
    g_autoptr(GHashTable) open_operations =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, nullptr);
    collector_t collector = {.matcher = message_matcher_new(visitor, data),
                             .open_operations = open_operations};

    for (size_t i = 0; i < profile->process_count; i++) {
        if (may_have_messages(profile->processes[i])) {
            add_process(&collector, profile->processes[i]);
        }
    }
    message_matcher_finish(collector.matcher);
}

static int compare_by_context(const void *left, const void *right)
{
    const message_record_t *a = left;
    const message_record_t *b = right;

    return ORDER(a->context->index, b->context->index) ?: ORDER(a->index, b->index);
}

static void add_to_log(const message_record_t *record, void *log)
{
    record_array_add(log, record);
}

message_log_t *message_log_read(const profile_t *profile)
{
    message_log_t *log = record_array_new(sizeof(message_record_t), compare_by_context);

    profile_match_messages(profile, &(message_visitor_t){.visit_record = add_to_log}, log);
    record_array_sort(log);
    return log;
}
