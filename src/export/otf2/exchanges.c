/* Implements exchanges.h. */
#include "export/otf2/exchanges.h"

#include "analysis/message_waits.h"
#include "model/numbers.h"

typedef struct {
    const analysis_t *analysis;
    record_array_t *exchanges;
    bool are_logs_complete; /* so a member that a collective lacks is lacking in all of them */
} decider_t;

static int compare_exchanges(const void *left, const void *right)
{
    const exchange_t *a = left;
    const exchange_t *b = right;

    return ORDER(a->context_index, b->context_index) ?: ORDER(a->index, b->index);
}

static bool is_selected(const analysis_t *analysis, message_partner_t end)
{
    return end.context != nullptr && analysis->is_context_selected[end.context->index] &&
           analysis->is_site_selected[end.site_index] &&
           is_time_in_range(end.end, &analysis->selection);
}

static void add_exchange(const decider_t *decider, const message_record_t *record, bool is_included)
{
    record_array_add(
        decider->exchanges,
        &(exchange_t){record->context->index, is_included,
                      record->start != 0 && record->start >= decider->analysis->selection.from,
                      record->end, record->index});
}

static void decide_record(const message_record_t *record, void *data)
{
    const decider_t *decider = data;

    if (record->kind != UCSPROF_MESSAGE_COLLECTIVE) {
        bool is_cancelled = record->partner.context == nullptr && !record->is_partner_lost;

        add_exchange(decider, record,
                     is_cancelled || is_selected(decider->analysis, record->partner));
    } else if (record->key.sequence == 0) {
        add_exchange(decider, record, decider->are_logs_complete);
    }
}

/* A communicator in the archive has only the members in selected threads. */
static void decide_collective(const message_record_t *members, guint count, void *data)
{
    const decider_t *decider = data;
    const analysis_t *analysis = decider->analysis;
    bool is_included = count >= members->member_count || decider->are_logs_complete;

    for (const message_record_t *member = members; member < members + count; member++) {
        is_included &= !analysis->is_context_selected[member->context->index] ||
                       is_selected(analysis, message_record_as_partner(member));
    }
    for (guint i = 0; i < count; i++) {
        add_exchange(decider, &members[i], is_included);
    }
}

record_array_t *exchanges_decide(const analysis_t *analysis)
{
    decider_t decider = {analysis, record_array_new(sizeof(exchange_t), compare_exchanges), true};

    for (size_t i = 0; i < analysis->process_count; i++) {
        const process_t *process = analysis->processes[i].process;

        decider.are_logs_complete &= process_has_complete_log(process) && process->pause_count == 0;
    }
    profile_match_messages(analysis->profile,
                           &(message_visitor_t){decide_record, decide_collective}, &decider);
    record_array_sort(decider.exchanges);
    return decider.exchanges;
}

record_cursor_t exchanges_create_cursor(const record_array_t *exchanges,
                                        const thread_context_t *context)
{
    return record_cursor_create(
        exchanges, record_array_search(exchanges, &(exchange_t){.context_index = context->index}),
        record_array_search(exchanges, &(exchange_t){.context_index = context->index + 1}));
}

/* A replay has all or none of the events of one time. Those in pinned blocks have no record. */
exchange_t exchanges_take(record_cursor_t *cursor, const event_t *event)
{
    for (const exchange_t *next; (next = cursor->record) != nullptr && next->end <= event->time;) {
        exchange_t exchange = *next;

        record_cursor_advance(cursor);
        if (exchange.end == event->time) {
            return exchange;
        }
    }
    return (exchange_t){};
}
