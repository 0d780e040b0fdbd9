/* Completes a batch of events with what only later records tell: the name of a scope that its end
 * names, whether a filter discards it, and on request its duration. */
#ifndef UCSPROF_READER_LOG_LOOKAHEAD_H
#define UCSPROF_READER_LOG_LOOKAHEAD_H

#include "reader/log/cursor.h"

/* Starts zeroed, and serves one cursor. */
typedef struct {
    GHashTable *scope_ends; /* scope_end_t that were read ahead and are not used yet; or nullptr */
    GArray *hidden_depths;  /* uint32_t: the depths of the open hidden scopes; or nullptr */
} lookahead_t;

void lookahead_clear(lookahead_t *lookahead);

/* Call after each cursor_decode_batch(). Also removes hidden scopes from the batch, and the BEGIN
 * or END events that were emitted although their kind was not requested. */
void lookahead_complete_batch(lookahead_t *lookahead, cursor_t *cursor);

#endif
