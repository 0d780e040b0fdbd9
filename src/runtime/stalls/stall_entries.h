/* Encodes stalls and waits into slots of the live file. */
#ifndef UCSPROF_RUNTIME_STALLS_STALL_ENTRIES_H
#define UCSPROF_RUNTIME_STALLS_STALL_ENTRIES_H

#include "runtime/stalls/slots.h"
#include "runtime/stalls/time_split.h"

#pragma GCC visibility push(hidden)

/* Holds any WAIT entry, and divides a block evenly. */
constexpr size_t UCSPROF_SMALL_SLOT_SIZE = UCSPROF_MAX_SLOT_SIZE / 20;

/* One version of a stall. format/stall_fields.h describes the fields. */
typedef struct {
    uint64_t id;
    uint64_t version;
    uint32_t tid;
    uint32_t module_count;
    ucsprof_call_t call;
    ucsprof_scope_list_t callers;
    uint64_t end;
    uint64_t nested;
    uint64_t usual;
    bool is_provisional; /* later calls may show that its duration is usual */
    uint64_t open_until;
    const ucsprof_evidence_t *open_wait; /* or nullptr */
    const ucsprof_observation_t *observation;
    ucsprof_time_split_t split;
} ucsprof_stall_t;

/* `slot` has UCSPROF_MAX_SLOT_SIZE bytes. Stacks that do not fit are cut short or left out, those
 * of the shortest shares first. */
void ucsprof_stall_write(ucsprof_stall_slot_t *slot, const ucsprof_stall_t *stall);

/* `slot` has UCSPROF_SMALL_SLOT_SIZE bytes. */
void ucsprof_wait_write(ucsprof_stall_slot_t *slot, uint32_t tid, uint32_t serial, uint64_t begin,
                        const ucsprof_evidence_t *evidence);

#pragma GCC visibility pop

#endif
