/* Finds the time that each communication call waited for another rank, and that rank. */
#ifndef UCSPROF_ANALYSIS_MESSAGE_WAITS_H
#define UCSPROF_ANALYSIS_MESSAGE_WAITS_H

#include "analysis/analysis.h"
#include "model/message_log.h"

/* The call of `record` waited `duration` ns, above 0, for record->partner to start. */
typedef void wait_visitor_t(const message_record_t *record, uint64_t duration, void *data);

/* Visits each call that waited and ends in the range of `selection`, once: a call that completes
 * several operations is charged to the partner that started last, if that is known. */
void message_log_visit_waits(const message_log_t *log, const selection_t *selection,
                             wait_visitor_t *visit, void *data);

/* True if process_samples_messages() holds for a selected process. */
bool analysis_samples_messages(const analysis_t *analysis);

static inline bool is_time_in_range(uint64_t time, const selection_t *selection)
{
    return time >= selection->from && time <= (selection->to ?: UINT64_MAX);
}

static inline bool is_send_record(const message_record_t *record)
{
    return record->kind == UCSPROF_MESSAGE_SEND || record->kind == UCSPROF_MESSAGE_SEND_COMPLETE;
}

#endif
