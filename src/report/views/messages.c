/* The messages view. */
#include "report/message_notes.h"
#include "report/views/cells.h"

static const column_t columns[] = {
    {"source_rank", "from", COLUMN_PLAIN},
    {"destination_rank", "to", COLUMN_PLAIN},
    {"count", "count", COLUMN_COUNT},
    {"bytes", "bytes", COLUMN_BYTES},
    {"wait_ns", "wait", COLUMN_DURATION},
    {"late_sender_ns", "late sender", COLUMN_DURATION, 1, COLUMN_OPTIONAL},
    {"collective_wait_ns", "in collectives", COLUMN_DURATION, 2, COLUMN_OPTIONAL},
    {"late_receiver_ns", "late receiver", COLUMN_DURATION, 3, COLUMN_OPTIONAL},
    AT_LEAST_COLUMN,
};

static cell_t cell_logged_time(const messages_t *messages, uint64_t time)
{
    return cell_with_style(cell_number_if(messages->has_log, time),
                           messages->is_log_complete ? 0 : CELL_AT_LEAST);
}

static void add_row(table_t *table, size_t index, const void *data)
{
    const messages_t *messages = data;
    const message_pair_t *pair = messages->pairs->pdata[index];
    unsigned style = pair->is_partial ? CELL_AT_LEAST : 0;
    cell_t cells[] = {
        cell_number((uint64_t)pair->source),
        cell_number((uint64_t)pair->destination),
        cell_with_style(cell_number(pair->volume.count), style),
        cell_with_style(cell_number(pair->volume.bytes), style),
        cell_with_style(cell_number(pair->wait),
                        messages->is_wait_estimate ? CELL_ESTIMATE : style),
        cell_logged_time(messages, pair->late_sender),
        cell_logged_time(messages, pair->collective_wait),
        cell_logged_time(messages, pair->late_receiver),
        cell_flag(pair->is_partial),
    };

    static_assert(G_N_ELEMENTS(cells) == G_N_ELEMENTS(columns));
    table_add_row(table, cells, 0);
}

void view_messages(analysis_t *analysis, const view_options_t *, table_t *table)
{
    g_autoptr(messages_t) messages = messages_compute(analysis);
    g_autoptr(notes_t) notes = notes_new();

    notes_add_messages(notes, analysis, messages);
    table_begin(table, "Messages: what each rank sent, and how long the other waited for it",
                columns, G_N_ELEMENTS(columns), 0);
    table_add_rows(table, messages->pairs->len, add_row, messages);
    view_end(analysis, table, notes, messages->pairs->len, "No message was recorded");
}
