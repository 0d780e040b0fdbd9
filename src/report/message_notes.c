/* Formats the notes of the messages view, which the page shows too. */
#include "report/message_notes.h"

#include "text/number_format.h"

void notes_add_messages(notes_t *notes, const analysis_t *analysis, const messages_t *messages)
{
    notes_add_coverage(notes, analysis, &messages->coverage);
    if (messages->pairs->len == 0 || messages->is_log_complete) {
        return;
    }
    if (!messages->has_log) {
        notes_add(notes,
                  "Without a log, the wait is the whole time in the receive calls, and "
                  "omits collectives. PROFILE_MODE=log,accum finds the ranks that were late.");
        return;
    }
    notes_add(notes, "The logs lack some messages, so the times for late ranks and collectives are "
                     "lower bounds. Where there are totals, the wait has the whole time in the "
                     "receive calls.");
    if (messages->unmatched_count > 0) {
        notes_add(notes, "Logged receives whose send is in no log: %s.",
                  COUNT_TEXT(messages->unmatched_count));
    }
}
