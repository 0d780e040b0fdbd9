/* PROFILE_TRIGGER, the recording side: detects a call or request that exceeds its limit, and wakes
 * the writer thread. output/trigger_snapshot.c writes the file. */
#ifndef UCSPROF_RUNTIME_STATE_TRIGGER_H
#define UCSPROF_RUNTIME_STATE_TRIGGER_H

#include "runtime/state/process.h"

#pragma GCC visibility push(hidden)

typedef enum {
    UCSPROF_TRIGGER_ARMED,
    UCSPROF_TRIGGER_FIRED,   /* a snapshot is pending */
    UCSPROF_TRIGGER_COOLDOWN /* slow calls are ignored until the minimum interval has passed */
} ucsprof_trigger_state_t;

constexpr unsigned UCSPROF_TRIGGER_TABLE_SIZE = 65536;

/* Fork-local. */
typedef struct UCSPROF_PAGE_ALIGNED {
    ucsprof_trigger_state_t state;
    /* For each site id, its index in ucsprof_config.triggers plus 1, or 0. Mapped on demand. */
    uint8_t *rule_tables[UCSPROF_MAX_IDS / UCSPROF_TRIGGER_TABLE_SIZE];
} ucsprof_trigger_t;

extern ucsprof_trigger_t ucsprof_trigger;

/* Assigns to `site_id` the rule with the lowest limit whose pattern matches `name`. Returns false
 * if no rule matches. */
bool ucsprof_trigger_assign_site(ucsprof_trigger_t *trigger, uint32_t site_id, const char *name);

/* Fires the trigger if it is armed and `duration`, in ticks, exceeds the limit of `site_id`. */
void ucsprof_trigger_check(ucsprof_trigger_t *trigger, uint32_t site_id, uint64_t duration);

/* Lowers `threshold`, the duration in ticks from which a call takes the slow path, so that every
 * call that could fire the trigger reaches ucsprof_trigger_check(). */
uint64_t ucsprof_trigger_limit_threshold(uint64_t threshold);

#pragma GCC visibility pop

#endif
