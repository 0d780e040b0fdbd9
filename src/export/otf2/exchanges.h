/* Decides which messages and collectives an archive has. OTF2 has no sequence numbers: a viewer
 * pairs them by their order. So one whose other end is not in the archive is left out, or all later
 * ones would be paired wrongly. */
#ifndef UCSPROF_EXPORT_OTF2_EXCHANGES_H
#define UCSPROF_EXPORT_OTF2_EXCHANGES_H

#include "analysis/analysis.h"
#include "model/message_log.h"

/* The decision for one message_record_t. */
typedef struct {
    uint32_t context_index;
    bool is_included;
    bool has_start; /* the call that started the operation is logged, and in the time range */
    uint64_t end;
    uint64_t index;
} exchange_t;

/* Returns a record array of exchange_t. */
record_array_t *exchanges_decide(const analysis_t *analysis);

/* Returns a cursor over those of `context`. */
record_cursor_t exchanges_create_cursor(const record_array_t *exchanges,
                                        const thread_context_t *context);

/* Call it for each replayed EVENT_MESSAGE whose kind has a record, in order. */
exchange_t exchanges_take(record_cursor_t *cursor, const event_t *event);

#endif
