/* Builds the timeline of the selected part of a profile. timeline/model.h describes the result. */
#ifndef UCSPROF_TIMELINE_TIMELINE_H
#define UCSPROF_TIMELINE_TIMELINE_H

#include "report/notes.h"
#include "timeline/model.h"

/* Fails, naming the mode to record in, if no selected process has a log. Otherwise adds to `notes`
 * what the timeline will lack. */
bool timeline_check(const analysis_t *analysis, notes_t *notes, GError **error);

/* Replays the logs into `sink`. Every call produces the same tracks and events. */
void timeline_build(const analysis_t *analysis, trace_sink_t *sink);

#endif
