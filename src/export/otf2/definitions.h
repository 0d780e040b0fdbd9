/* Numbers the objects that an archive's events refer to, and writes their definitions.
 * A location is an index into analysis->contexts. */
#ifndef UCSPROF_EXPORT_OTF2_DEFINITIONS_H
#define UCSPROF_EXPORT_OTF2_DEFINITIONS_H

#include "export/base/job.h"
#include "model/message.h"

#include <otf2/otf2.h>

typedef struct definitions definitions_t;

definitions_t *definitions_new(const export_job_t *job);
void definitions_free(definitions_t *definitions);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(definitions_t, definitions_free)

OTF2_RegionRef definitions_get_region(definitions_t *definitions, const site_t *site);

/* Sets the role of the region of `site`, which is a function by default. */
void definitions_set_role(definitions_t *definitions, const site_t *site, OTF2_RegionRole role);

/* The archive's number for `rank` in the job of `process`, or OTF2_UNDEFINED_UINT32 if that rank is
 * not selected. The two are equal if all ranks of one job are selected. */
uint32_t definitions_get_rank(const definitions_t *definitions, const process_t *process,
                              int32_t rank);

/* Also makes `process` and the peer of `message` members of the communicator. */
OTF2_CommRef definitions_get_communicator(definitions_t *definitions, const process_t *process,
                                          const ucsprof_message_t *message);

/* `event_counts` is indexed by location. */
void definitions_write(definitions_t *definitions, OTF2_GlobalDefWriter *writer,
                       const uint64_t *event_counts);

#endif
