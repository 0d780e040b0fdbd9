/* Finds the incidents of each group of sites among the slowest calls of periods. An incident is a
 * call that is much slower than the slowest calls of the group's quiet periods. */
#ifndef UCSPROF_ANALYSIS_INCIDENTS_H
#define UCSPROF_ANALYSIS_INCIDENTS_H

#include "model/totals.h"

typedef struct {
    const thread_context_t *context;
    slowest_call_t call;
    bool is_latest_incident; /* for the caller's use */
} period_call_t;

typedef struct incidents incidents_t;

/* Ages are measured up to `end`. */
incidents_t *incidents_new(uint64_t end);
void incidents_free(incidents_t *incidents);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(incidents_t, incidents_free)

/* Keeps `call` if it is the slowest of `group` among those of about its age. */
void incidents_add(incidents_t *incidents, uint32_t group, const thread_context_t *context,
                   const slowest_call_t *call);

bool incidents_has_group(const incidents_t *incidents, uint32_t group);

/* Returns a new array of the period_call_t of `group`, which has some. Unless `selects_all`, it has
 * only up to five incidents, apart in time from each other and from the `listed_count` times in
 * `listed_ends`: the latest, and then the slowest. Sets *latest to the latest incident, even if
 * that is not apart from those times, or to nullptr. */
GPtrArray *incidents_select(const incidents_t *incidents, uint32_t group,
                            const uint64_t *listed_ends, size_t listed_count, bool selects_all,
                            const period_call_t **latest);

#endif
