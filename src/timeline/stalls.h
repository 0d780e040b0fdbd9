/* Puts each thread's stalls on a track of their own, below the thread. */
#ifndef UCSPROF_TIMELINE_STALLS_H
#define UCSPROF_TIMELINE_STALLS_H

#include "native/symbolizer.h"
#include "timeline/emitter.h"

/* Emits a slice for each stall in `set` of the thread or virtual track `thread`. The slice is named
 * after the main cause, and its values are the scope, the evidence and the native stack. */
void emit_stalls(const emitter_t *emitter, symbolizer_t *symbolizer, const stall_set_t *set,
                 const trace_track_t *thread);

#endif
