/* Describes a message in words. */
#ifndef UCSPROF_TEXT_MESSAGE_TEXT_H
#define UCSPROF_TEXT_MESSAGE_TEXT_H

#include "model/message.h"

/* Returns a lowercase name such as "allreduce", for a ucsprof_collective_t. */
const char *get_collective_name(unsigned operation);

/* Returns a new text such as "rank 3, tag 7" or "any rank". */
char *format_envelope(int32_t peer, int32_t tag);

/* Appends a text such as "send to rank 3, tag 7, 128 bytes", for an EVENT_MESSAGE. */
void event_append_message(const event_t *event, GString *text);

#endif
