/* PROFILE_CLOCK=fast: the slots through which the inline code in <ucsprof/untimed.h> finds its
 * thread's countdown table, and the filter of addresses that timed requests may have. */
#ifndef UCSPROF_RUNTIME_BUFFERS_THREAD_SLOTS_H
#define UCSPROF_RUNTIME_BUFFERS_THREAD_SLOTS_H

#include <ucsprof/abi.h>

#pragma GCC visibility push(hidden)

/* Times are in ticks of the process's clock. */
typedef struct {
    uint64_t time;
    uint64_t interval; /* since the previous tick */
    bool is_trusted;   /* see buffers/ticker.h */
} ucsprof_tick_t;

/* Maps the slots on the first call. Returns false if there is no memory. */
bool ucsprof_slots_open(void);

/* For the child's fork handler: zeroes the slots if the kernel has not, as under an emulator. */
void ucsprof_slots_wipe(void);

/* Gives the calling thread a slot whose limit is 0. Returns nullptr if none is free. */
ucsprof_thread_slot_t *ucsprof_slot_attach(void);

/* Frees the calling thread's slot. `slot` may be nullptr. */
void ucsprof_slot_detach(ucsprof_thread_slot_t *slot);

/* `slot` is the calling thread's, and its limit is 0. */
void ucsprof_slot_set_table(ucsprof_thread_slot_t *slot, ucsprof_countdown_table_t *table);

/* Sends every thread's next record to the library. `tick` is the cause, or nullptr. */
void ucsprof_slots_invalidate(const ucsprof_tick_t *tick);

/* Returns the latest tick that has invalidated `slot`, or zeros. `slot` may be nullptr. */
ucsprof_tick_t ucsprof_slot_get_tick(const ucsprof_thread_slot_t *slot);

/* Returns the offset of the calling thread's slot pointer from its thread pointer. The offset is
 * the same in all threads only if the library has static thread-local storage. */
intptr_t ucsprof_slots_get_pointer_offset(void);

/* Count a timed request in and out of the filter. */
void ucsprof_slots_watch(uint64_t address);
void ucsprof_slots_unwatch(uint64_t address);

#pragma GCC visibility pop

#endif
