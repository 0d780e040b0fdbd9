/* Keeps a bounded number of finished stalls in the live file, spread over the whole run. */
#ifndef UCSPROF_RUNTIME_STALLS_STALL_STORE_H
#define UCSPROF_RUNTIME_STALLS_STALL_STORE_H

#include "runtime/stalls/stall_entries.h"

#pragma GCC visibility push(hidden)

constexpr unsigned UCSPROF_MAX_STORED_STALLS = 256;

/* The slots of a stall that is being updated. A version is written before the previous one is
 * overwritten, so a reader or a kill always finds one. Starts zeroed. */
typedef struct {
    uint64_t id;
    ucsprof_stall_slot_t *latest;
    ucsprof_stall_slot_t *previous;
} ucsprof_stall_handle_t;

/* Times are in ticks. */
typedef struct {
    ucsprof_stall_slot_t *slot;
    uint32_t site;
    bool is_provisional;
    uint64_t begin;
    uint64_t duration; /* less nested stalls */
} ucsprof_stored_stall_t;

/* Starts zeroed. */
typedef struct {
    ucsprof_slot_pool_t large_slots;
    ucsprof_slot_pool_t small_slots;
    ucsprof_stall_slot_t *status_slot;
    uint64_t last_version;
    uint64_t evicted_count;
    uint64_t written_status[UCSPROF_WATCHDOG_NUMBERS];
    uint32_t count;
    ucsprof_stored_stall_t stalls[UCSPROF_MAX_STORED_STALLS + 1];
} ucsprof_stall_store_t;

/* Sets the id and version of `stall`, and writes it. One that is not open is stored, and leaves
 * *handle zeroed. */
void ucsprof_stall_store_write(ucsprof_stall_store_t *store, ucsprof_stall_handle_t *handle,
                               ucsprof_stall_t *stall);

/* Removes an open stall from the file, and zeroes *handle. */
void ucsprof_stall_store_retract(ucsprof_stall_store_t *store, ucsprof_stall_handle_t *handle);

/* Removes the provisional stalls of `site` that are shorter than `threshold`, and confirms the
 * rest.
 */
void ucsprof_stall_store_review(ucsprof_stall_store_t *store, uint32_t site, uint64_t threshold);

/* Removes the stalls that began before the reset at `start`. */
void ucsprof_stall_store_reset(ucsprof_stall_store_t *store, uint64_t start);

/* Updates the WATCHDOG entry if it has changed. */
void ucsprof_stall_store_write_status(ucsprof_stall_store_t *store, unsigned refused_sources);

/* Returns the index of the stall to evict at `now`. Periods double in length with their age, from
 * `first_period`. The victim is the shortest stall of the most frequent site in the fullest period.
 */
uint32_t ucsprof_choose_stall_to_evict(const ucsprof_stored_stall_t *stalls, uint32_t count,
                                       uint64_t now, uint64_t first_period);

#pragma GCC visibility pop

#endif
