/* Writes the events of one thread context to an OTF2 location. */
#ifndef UCSPROF_EXPORT_OTF2_EVENTS_H
#define UCSPROF_EXPORT_OTF2_EVENTS_H

#include "export/otf2/definitions.h"
#include "export/otf2/exchanges.h"

/* `exchanges` is from exchanges_decide(). Returns the number of sends, receives and collective
 * calls that it omits. */
uint64_t write_location_events(const analysis_t *analysis, const thread_context_t *context,
                               const record_array_t *exchanges, definitions_t *definitions,
                               OTF2_EvtWriter *writer);

#endif
