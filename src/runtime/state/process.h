/* The state that every layer reads: the settings, whether the live file is open, and its control
 * block. Only lifecycle/ changes it. */
#ifndef UCSPROF_RUNTIME_STATE_PROCESS_H
#define UCSPROF_RUNTIME_STATE_PROCESS_H

#include "common/clock.h"
#include "format/live.h"
#include "runtime/base/atomics.h"
#include "runtime/base/fork_local.h"
#include "runtime/base/settings.h"

#pragma GCC visibility push(hidden)

/* The limit on sites in the code. As many again can be named at run time, and until a sweep
 * those from before a reset keep their ids too. */
constexpr unsigned UCSPROF_MAX_SITES = 1 << 20;
constexpr unsigned UCSPROF_MAX_IDS = 3 * UCSPROF_MAX_SITES + 65536;

typedef enum {
    UCSPROF_STATE_CLOSED,
    UCSPROF_STATE_OPENING,
    UCSPROF_STATE_FAILED,
    UCSPROF_STATE_LOST, /* the live file is destroyed; a record after retry_time_ns restarts */
    UCSPROF_STATE_OPEN
} ucsprof_state_t;

/* Fork-local: a child starts in UCSPROF_STATE_CLOSED and opens its own live file. */
typedef struct UCSPROF_PAGE_ALIGNED {
    ucsprof_state_t state;
    /* Higher than every generation of an ancestor, so it identifies state inherited by fork. */
    uint32_t first_generation;
    ucsprof_control_t *control;
    uint64_t retry_time_ns;   /* if not 0, when to try again to open the files */
    uint64_t sweep_time;      /* in ticks; if not 0, when to call ucsprof_sweep_names() */
    uint32_t applied_epoch;   /* control->epoch, once ucsprof_apply_reset() has run for it */
    uint32_t seen_generation; /* a recent control->generation, in case the file is lost */
    uint64_t pause_time;      /* in ticks, of the latest ucsprof_pause() or ucsprof_resume() */
    uint64_t filter_time;     /* in ticks, of the latest ucsprof_filter() */
    int pid;
    bool is_child;
    bool has_restarted;      /* after the loss of an earlier live file */
    bool is_exiting;         /* the final snapshot has begun */
    bool warned_no_space;    /* one warning covers all failures to get disk space or memory */
    unsigned snapshot_count; /* snapshots in progress; no thread context is retired meanwhile */
} ucsprof_process_t;

/* What every record reads. A forked child inherits it. */
typedef struct {
    const uint64_t *site_key; /* in the control block, or ucsprof_closed_site_key */
    ucsprof_clock_t clock;
    bool cycles; /* ticks come from the cycle counter, not from CLOCK_MONOTONIC */
} ucsprof_hot_t;

extern ucsprof_process_t ucsprof_process;
extern ucsprof_hot_t ucsprof_hot;
extern ucsprof_config_t ucsprof_config;

/* The site key while no live file is open. It matches no site's state. */
extern const uint64_t ucsprof_closed_site_key;

typedef enum {
    UCSPROF_INIT_SETTINGS, /* read the settings */
    UCSPROF_INIT_FILES     /* also create the live file and the output */
} ucsprof_init_level_t;

/* The next four are the only calls from a lower layer to a higher one: lifecycle/ defines them. */

/* Does what is still needed to reach `level`. Returns false if profiling is off or has failed. */
bool ucsprof_initialize(ucsprof_init_level_t level);

/* Applies to the process a reset that another process has begun. Takes the lock. */
void ucsprof_apply_reset(void);

/* Frees the run-time names that have not been used since the last reset. Takes the lock. */
void ucsprof_sweep_names(void);

/* Keeps the SIGBUS handler installed, and the calling thread able to run it. Needs a signal guard.
 */
void ucsprof_recovery_refresh(void);

/* Records the calling process as the ancestor that ucsprof_is_child() compares with. */
void ucsprof_process_set_original(void);

/* True in a forked child, even before it opens its live file. */
bool ucsprof_is_child(void);

/* Makes the macros compare their state words with *site_key, or skip every call unless `is_on`. */
void ucsprof_publish_site_key(bool is_on, const uint64_t *site_key);

UCSPROF_HOT bool ucsprof_is_open(void)
{
    return ACQUIRE(ucsprof_process.state) == UCSPROF_STATE_OPEN;
}

/* Reads the settings on the first call. Returns false if profiling is off. */
static inline bool ucsprof_configure(void)
{
    return ucsprof_initialize(UCSPROF_INIT_SETTINGS);
}

/* Opens the live file on the first call. Returns false if profiling is off or has failed. */
UCSPROF_HOT bool ucsprof_open(void)
{
    return LIKELY(ucsprof_is_open()) || ucsprof_initialize(UCSPROF_INIT_FILES);
}

static inline void ucsprof_note_generation(void)
{
    STORE(ucsprof_process.seen_generation, LOAD(ucsprof_process.control->generation));
}

static inline void ucsprof_note_paused(bool is_paused)
{
    STORE(ucsprof_process.seen_generation,
          (LOAD(ucsprof_process.seen_generation) & ~(uint32_t)UCSPROF_GENERATION_PAUSED) |
              is_paused);
}

/* True if scopes can be open that began before the live file was created. */
static inline bool ucsprof_has_inherited_scopes(void)
{
    return ucsprof_process.is_child || ucsprof_process.has_restarted;
}

static inline bool ucsprof_has_pending_reset(void)
{
    return UNLIKELY(ACQUIRE(ucsprof_process.applied_epoch) !=
                    ACQUIRE(ucsprof_process.control->epoch));
}

static inline void ucsprof_apply_pending_reset(void)
{
    if (ucsprof_has_pending_reset()) {
        ucsprof_apply_reset();
    }
}

UCSPROF_HOT uint64_t ucsprof_get_site_key(void)
{
    const uint64_t *site_key = ACQUIRE(ucsprof_hot.site_key);

    return LOAD(*site_key);
}

UCSPROF_HOT uint32_t ucsprof_get_generation(void)
{
    return (uint32_t)(ucsprof_get_site_key() >> 32);
}

UCSPROF_HOT bool ucsprof_is_paused(void)
{
    return ucsprof_get_generation() & UCSPROF_GENERATION_PAUSED;
}

UCSPROF_HOT uint64_t ucsprof_read_ticks(void)
{
    return LIKELY(ucsprof_hot.cycles) ? ucsprof_read_cycles()
                                      : ucsprof_read_clock_ns(CLOCK_MONOTONIC);
}

#pragma GCC visibility pop

#endif
