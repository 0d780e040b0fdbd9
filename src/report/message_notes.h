/* Says what the waiting times of a communication matrix rest on. */
#ifndef UCSPROF_REPORT_MESSAGE_NOTES_H
#define UCSPROF_REPORT_MESSAGE_NOTES_H

#include "analysis/messages.h"
#include "report/notes.h"

void notes_add_messages(notes_t *notes, const analysis_t *analysis, const messages_t *messages);

#endif
