/* Marks on a process's track what a viewer of its timeline must know: lost records, sampling, a
 * crash. */
#ifndef UCSPROF_TIMELINE_NOTICES_H
#define UCSPROF_TIMELINE_NOTICES_H

#include "timeline/emitter.h"

/* The notices are instants at the end of the selected time, where a ring's records are. */
void emit_process_notices(const emitter_t *emitter, const selected_process_t *selected);

#endif
