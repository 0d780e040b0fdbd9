/* A sort-merge join: sends, receives and probes are each sorted by key, and read side by side. */
#include "reader/message_matcher.h"

#include "model/numbers.h"

#include <string.h>

/* The arrays hold only this much of a record. */
constexpr size_t UNMATCHED_RECORD_SIZE = offsetof(message_record_t, partner);

typedef enum {
    ARRAY_SENDS, /* with their completions and cancellations */
    ARRAY_RECEIVES,
    ARRAY_RECEIVE_KEYS, /* of message_key_t */
    ARRAY_PROBES,
    ARRAY_COLLECTIVES,
    ARRAY_COUNT
} array_kind_t;

struct message_matcher {
    const message_visitor_t *visitor;
    void *data;
    record_array_t *arrays[ARRAY_COUNT];
};

/* --- Order --- */

static int compare_channels(const message_key_t *a, const message_key_t *b)
{
    return ORDER(a->job_index, b->job_index)
               ?: ORDER(a->source, b->source)
               ?: ORDER(a->destination, b->destination)
               ?: ORDER(a->communicator, b->communicator) ?: ORDER(a->tag, b->tag);
}

/* A record starts with its key, so this also compares two records. */
static int compare_keys(const void *left, const void *right)
{
    const message_key_t *a = left;
    const message_key_t *b = right;

    return compare_channels(a, b) ?: ORDER(a->sequence, b->sequence);
}

/* A SEND follows its CANCEL, and precedes its SEND_COMPLETE. */
static int compare_sends(const void *left, const void *right)
{
    const message_record_t *a = left;
    const message_record_t *b = right;

    return compare_keys(a, b)
               ?: ORDER(a->send_index, b->send_index)
               ?: ORDER(a->kind != UCSPROF_MESSAGE_CANCEL, b->kind != UCSPROF_MESSAGE_CANCEL)
               ?: ORDER(a->index, b->index);
}

/* Reordering a sample of a channel's receives would move numbers across the unlogged ones. */
static uint64_t get_receive_order(const message_record_t *receive)
{
    return receive->is_sampled ? receive->key.sequence : receive->post_order;
}

static int compare_receives(const void *left, const void *right)
{
    const message_record_t *a = left;
    const message_record_t *b = right;

    return compare_channels(&a->key, &b->key)
               ?: ORDER(get_receive_order(a), get_receive_order(b)) ?: ORDER(a->index, b->index);
}

static int compare_members(const void *left, const void *right)
{
    const message_record_t *a = left;
    const message_record_t *b = right;

    return compare_keys(a, b)
               ?: ORDER(a->member_index, b->member_index) ?: ORDER(a->index, b->index);
}

/* --- Input and output --- */

message_matcher_t *message_matcher_new(const message_visitor_t *visitor, void *data)
{
    message_matcher_t *matcher = g_new(message_matcher_t, 1);

    *matcher = (message_matcher_t){
        visitor,
        data,
        {[ARRAY_SENDS] = record_array_new(UNMATCHED_RECORD_SIZE, compare_sends),
         [ARRAY_RECEIVES] = record_array_new(UNMATCHED_RECORD_SIZE, compare_receives),
         [ARRAY_RECEIVE_KEYS] = record_array_new(sizeof(message_key_t), compare_keys),
         [ARRAY_PROBES] = record_array_new(UNMATCHED_RECORD_SIZE, compare_keys),
         [ARRAY_COLLECTIVES] = record_array_new(UNMATCHED_RECORD_SIZE, compare_members)}};
    return matcher;
}

static void visit_record(const message_matcher_t *matcher, const message_record_t *record)
{
    if (matcher->visitor->visit_record != nullptr) {
        matcher->visitor->visit_record(record, matcher->data);
    }
}

/* Returns ARRAY_COUNT if `record` cannot be matched. */
static array_kind_t get_array_kind(const message_record_t *record)
{
    switch (record->kind) {
    case UCSPROF_MESSAGE_SEND:
    case UCSPROF_MESSAGE_SEND_COMPLETE:
    case UCSPROF_MESSAGE_CANCEL:
        return record->send_index != 0 && record->key.destination >= 0 ? ARRAY_SENDS : ARRAY_COUNT;
    case UCSPROF_MESSAGE_RECEIVE:
        return record->peer >= 0 ? ARRAY_RECEIVES : ARRAY_COUNT;
    case UCSPROF_MESSAGE_PROBE:
        return record->peer >= 0 ? ARRAY_PROBES : ARRAY_COUNT;
    case UCSPROF_MESSAGE_COLLECTIVE:
        return record->key.sequence != 0 ? ARRAY_COLLECTIVES : ARRAY_COUNT;
    default:
        return ARRAY_COUNT;
    }
}

void message_matcher_add(message_matcher_t *matcher, const message_record_t *record)
{
    array_kind_t kind = get_array_kind(record);

    if (kind == ARRAY_RECEIVES) {
        record_array_add(matcher->arrays[ARRAY_RECEIVE_KEYS], &record->key);
    }
    if (kind != ARRAY_COUNT) {
        record_array_add(matcher->arrays[kind], record);
    } else if (message_kind_has_record(record->kind)) {
        visit_record(matcher, record);
    }
}

static message_record_t load_record(const void *stored)
{
    message_record_t record = {};

    memcpy(&record, stored, UNMATCHED_RECORD_SIZE);
    return record;
}

/* --- Point-to-point --- */

/* Counts the messages of a channel as they are read. */
typedef struct {
    message_key_t key; /* of the previous message, whose position is the `sequence` */
} channel_counter_t;

/* In a complete log, a message's position in its channel replaces an unknown sequence. */
static void count_in_channel(channel_counter_t *counter, message_record_t *record)
{
    uint64_t position =
        compare_channels(&counter->key, &record->key) == 0 ? counter->key.sequence + 1 : 1;

    counter->key = record->key;
    counter->key.sequence = position;
    if (record->key.sequence == 0 && process_has_complete_log(record->context->process)) {
        record->key.sequence = position;
    }
}

/* Reads receives or probes by key. */
typedef struct {
    record_cursor_t records;
    record_cursor_t keys; /* of receives: the k-th posted one gets its channel's k-th lowest key */
    channel_counter_t counter;
    message_record_t current; /* its context is nullptr at the end */
} receive_reader_t;

static void read_receive(receive_reader_t *reader)
{
    if (reader->records.record == nullptr) {
        reader->current.context = nullptr;
        return;
    }
    reader->current = load_record(reader->records.record);
    record_cursor_advance(&reader->records);
    if (reader->keys.record != nullptr) {
        reader->current.key = *(const message_key_t *)reader->keys.record;
        record_cursor_advance(&reader->keys);
        count_in_channel(&reader->counter, &reader->current);
    }
}

/* Visits the records whose key is below `key`, or all if that is nullptr. Returns true if the
 * current one then has `key`. */
static bool skip_to_key(const message_matcher_t *matcher, receive_reader_t *reader,
                        const message_key_t *key)
{
    for (; reader->current.context != nullptr; read_receive(reader)) {
        int order = key ? compare_keys(&reader->current.key, key) : -1;

        if (order >= 0) {
            return order == 0;
        }
        visit_record(matcher, &reader->current);
    }
    return false;
}

static void set_partner(message_record_t *record, message_partner_t partner)
{
    record->partner = partner;
    record->is_partner_lost = false;
}

/* Visits the current record of `reader` as one of the message that `send` has sent. */
static void visit_with_send(const message_matcher_t *matcher, receive_reader_t *reader,
                            const message_record_t *send)
{
    set_partner(&reader->current, message_record_as_partner(send));
    visit_record(matcher, &reader->current);
    read_receive(reader);
}

static void match_send(const message_matcher_t *matcher, receive_reader_t *receives,
                       receive_reader_t *probes, message_record_t *send)
{
    if (send->key.sequence == 0) {
        return;
    }
    if (skip_to_key(matcher, receives, &send->key)) {
        set_partner(send, message_record_as_partner(&receives->current));
        visit_with_send(matcher, receives, send);
    }
    while (skip_to_key(matcher, probes, &send->key)) {
        visit_with_send(matcher, probes, send);
    }
}

static void match_point_to_point(const message_matcher_t *matcher)
{
    record_array_t *const *arrays = matcher->arrays;
    receive_reader_t receives = {
        .records = record_cursor_create(arrays[ARRAY_RECEIVES], 0, SIZE_MAX),
        .keys = record_cursor_create(arrays[ARRAY_RECEIVE_KEYS], 0, SIZE_MAX)};
    receive_reader_t probes = {.records = record_cursor_create(arrays[ARRAY_PROBES], 0, SIZE_MAX)};
    channel_counter_t counter = {};
    uint64_t cancelled_index = 0;
    message_record_t send = {};
    const void *stored;

    read_receive(&receives);
    read_receive(&probes);
    RECORD_ARRAY_FOR_EACH (stored, arrays[ARRAY_SENDS]) {
        message_record_t record = load_record(stored);

        if (record.kind == UCSPROF_MESSAGE_CANCEL) {
            cancelled_index = record.send_index;
            continue;
        }
        if (record.kind == UCSPROF_MESSAGE_SEND_COMPLETE) {
            record.partner = send.partner;
            record.is_partner_lost = send.is_partner_lost;
        } else if (record.index == cancelled_index) {
            record.peer = UCSPROF_NONE;
            record.is_partner_lost = false;
        } else {
            count_in_channel(&counter, &record);
            match_send(matcher, &receives, &probes, &record);
            send = record;
        }
        visit_record(matcher, &record);
    }
    /* A cursor frees its buffer at its end. */
    skip_to_key(matcher, &receives, nullptr);
    skip_to_key(matcher, &probes, nullptr);
}

/* --- Collectives --- */

static bool is_root(const message_record_t *member)
{
    return member->peer == process_get_message_rank(member->context->process);
}

/* `last` is the last member to start, and `last_lower` the last of those before `member`. */
static const message_record_t *get_dependency(const message_record_t *member,
                                              const message_record_t *root,
                                              const message_record_t *last,
                                              const message_record_t *last_lower)
{
    switch (member->operation) {
    case UCSPROF_COLLECTIVE_BROADCAST:
    case UCSPROF_COLLECTIVE_SCATTER:
        return root;
    case UCSPROF_COLLECTIVE_GATHER:
    case UCSPROF_COLLECTIVE_REDUCE:
        /* In a tree, a member that is not the root also waits for those below it. */
        return member == root || (last != nullptr && last->start <= member->end) ? last : nullptr;
    case UCSPROF_COLLECTIVE_SCAN:
        return last_lower;
    case UCSPROF_COLLECTIVE_NEIGHBOR:
        return nullptr;
    default:
        return last;
    }
}

/* Unless every member's start is logged, the last to start is unknown. */
static void match_members(const message_matcher_t *matcher, message_record_t *members, guint count)
{
    const message_record_t *root = nullptr;
    const message_record_t *last = members;
    const message_record_t *last_lower = nullptr;
    bool is_complete = count >= members->member_count;

    for (const message_record_t *member = members; member < members + count; member++) {
        root = is_root(member) ? member : root;
        last = member->start > last->start ? member : last;
        is_complete &= member->start != 0;
    }
    for (message_record_t *member = members; member < members + count; member++) {
        const message_record_t *dependency =
            get_dependency(member, root, is_complete ? last : nullptr, last_lower);

        member->is_partner_lost = dependency == nullptr && !is_complete;
        if (dependency != nullptr && dependency != member) {
            member->partner = message_record_as_partner(dependency);
        }
        if (is_complete && (last_lower == nullptr || member->start > last_lower->start)) {
            last_lower = member;
        }
        visit_record(matcher, member);
    }
    if (matcher->visitor->visit_collective != nullptr) {
        matcher->visitor->visit_collective(members, count, matcher->data);
    }
}

static void match_collectives(const message_matcher_t *matcher)
{
    g_auto(record_cursor_t) cursor =
        record_cursor_create(matcher->arrays[ARRAY_COLLECTIVES], 0, SIZE_MAX);
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(message_record_t));

    while (cursor.record != nullptr) {
        message_record_t member = load_record(cursor.record);

        g_array_append_val(members, member);
        record_cursor_advance(&cursor);
        if (cursor.record == nullptr || compare_keys(cursor.record, &member) != 0) {
            match_members(matcher, &g_array_index(members, message_record_t, 0), members->len);
            g_array_set_size(members, 0);
        }
    }
}

void message_matcher_finish(message_matcher_t *matcher)
{
    for (size_t i = 0; i < ARRAY_COUNT; i++) {
        record_array_sort(matcher->arrays[i]);
    }
    match_point_to_point(matcher);
    match_collectives(matcher);
    for (size_t i = 0; i < ARRAY_COUNT; i++) {
        record_array_free(matcher->arrays[i]);
    }
    g_free(matcher);
}
