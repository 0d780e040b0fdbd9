/* Matches message records, by the rules in model/message.h. */
#ifndef UCSPROF_READER_MESSAGE_MATCHER_H
#define UCSPROF_READER_MESSAGE_MATCHER_H

#include "model/message_log.h"

typedef struct message_matcher message_matcher_t;

/* `visitor` must outlive the matcher. */
message_matcher_t *message_matcher_new(const message_visitor_t *visitor, void *data);

/* `record` has no partner yet. It may also be the CANCEL of a send, which like a SEND_COMPLETE has
 * the key and the index of its SEND. */
void message_matcher_add(message_matcher_t *matcher, const message_record_t *record);

/* Visits the records, and frees `matcher`. */
void message_matcher_finish(message_matcher_t *matcher);

#endif
