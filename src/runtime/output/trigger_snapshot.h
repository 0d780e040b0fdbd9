/* PROFILE_TRIGGER, the writing side: saves a snapshot when the trigger has fired. */
#ifndef UCSPROF_RUNTIME_OUTPUT_TRIGGER_SNAPSHOT_H
#define UCSPROF_RUNTIME_OUTPUT_TRIGGER_SNAPSHOT_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

/* Writes the pending snapshot, if any, or waits until another thread has written it. */
void ucsprof_trigger_save_pending(void);

/* Arms the trigger if its cooldown has ended. Returns how long the caller may sleep, in ns. */
uint64_t ucsprof_trigger_rearm(void);

#pragma GCC visibility pop

#endif
