/* Takes successive readings of one thread, and feeds them and its stack samples to an observation.
 */
#ifndef UCSPROF_RUNTIME_STALLS_PROBE_H
#define UCSPROF_RUNTIME_STALLS_PROBE_H

#include "runtime/stalls/call_view.h"
#include "runtime/stalls/modules.h"
#include "runtime/stalls/observation.h"
#include "runtime/stalls/stack_sampler.h"
#include "runtime/stalls/suspensions.h"

#include <sys/queue.h>

#pragma GCC visibility push(hidden)

constexpr unsigned UCSPROF_PROBE_BUCKETS = 256;

/* Times are in ticks. */
typedef struct ucsprof_probe {
    LIST_ENTRY(ucsprof_probe) link;
    uint32_t tid;
    ucsprof_watch_t *watch;    /* nullptr for a thread that does not record */
    ucsprof_reading_t reading; /* the latest */
    uint64_t next_time;        /* of the next reading, while the thread is observed */
    ucsprof_stack_sampler_t sampler;
    bool is_sampler_late; /* the thread ran for a period between the latest reading and its start */
    ucsprof_socket_cache_t socket;
} ucsprof_probe_t;

/* What all probes share. Starts zeroed. */
typedef struct {
    LIST_HEAD(, ucsprof_probe) by_tid[UCSPROF_PROBE_BUCKETS];
    uint32_t sampler_count;
    uint32_t observation_count;
    ucsprof_suspensions_t suspensions;
    ucsprof_module_table_t modules;
    ucsprof_raw_stack_t stack; /* of the latest reading of any probe */
} ucsprof_probes_t;

/* `probe` is zeroed. */
void ucsprof_probe_init(ucsprof_probes_t *probes, ucsprof_probe_t *probe, uint32_t tid,
                        ucsprof_watch_t *watch);
void ucsprof_probe_destroy(ucsprof_probes_t *probes, ucsprof_probe_t *probe);

/* Returns the newest probe of `tid`, or nullptr. */
ucsprof_probe_t *ucsprof_probes_find(ucsprof_probes_t *probes, uint32_t tid);

/* Updates probe->reading, without a stack. Returns false if the thread has exited. */
bool ucsprof_probe_read_wait(ucsprof_probes_t *probes, ucsprof_probe_t *probe);

/* Takes a reading for `call`, and sets probe->next_time. Unless it `is_first` of `observation`, the
 * interval since the previous reading is added to that. Returns false and changes nothing if `call`
 * has ended since `view` was read. */
bool ucsprof_probe_observe(ucsprof_probes_t *probes, ucsprof_probe_t *probe,
                           const ucsprof_call_view_t *view, ucsprof_observation_t *observation,
                           const ucsprof_call_t *call, bool is_first);

/* Adds the interval from the latest reading to the end of `ended`. */
void ucsprof_probe_observe_end(ucsprof_probes_t *probes, ucsprof_probe_t *probe,
                               const ucsprof_call_view_t *view, ucsprof_observation_t *observation,
                               const ucsprof_ended_call_t *ended);

void ucsprof_probe_stop_sampler(ucsprof_probes_t *probes, ucsprof_probe_t *probe);

#pragma GCC visibility pop

#endif
