/* Registers a site at its first record: it gets an id, its strings go into the live file, and the
 * filter is applied to it. Registration is lock-free and calls no malloc(). */
#ifndef UCSPROF_RUNTIME_SITE_SITES_H
#define UCSPROF_RUNTIME_SITE_SITES_H

#include "runtime/site/live_sites.h"

#include <ucsprof/abi.h>

#pragma GCC visibility push(hidden)

/* A site's state has the control generation at which it was computed in bits 32 to 63, flags in
 * bits 24 to 31, and its id in the rest. Its check is the state XOR the site key. */
#define UCSPROF_STATE_ID(state) ((uint32_t)(state) & UCSPROF_SITE_MASK)
constexpr uint64_t UCSPROF_STATE_DISABLED = 1U << 24;
constexpr uint64_t UCSPROF_STATE_SUPPRESSES_CHILDREN = 1U << 25;
constexpr uint64_t UCSPROF_STATE_FORCED = 1U << 26;       /* it ignores a parent's suppression */
constexpr uint64_t UCSPROF_STATE_ALWAYS_TIMED = 1U << 27; /* a trigger watches it */
/* It is disabled, but may contain phases or data, which must not go to the enclosing scope. */
constexpr uint64_t UCSPROF_STATE_NEEDS_PLACEHOLDER = 1U << 28;
constexpr uint64_t UCSPROF_STATE_OUT_OF_ORDER = 1U << 29; /* see ucsprof_site_set_out_of_order() */
constexpr uint64_t UCSPROF_STATE_OBSERVED = 1U << 30; /* see ucsprof_site_observe_placeholder() */
constexpr uint64_t UCSPROF_STATE_FLAGS = 0xffU << 24;

static_assert(UCSPROF_CHECK_LIMIT_ == UCSPROF_STATE_DISABLED);

UCSPROF_HOT uint32_t ucsprof_state_get_generation(uint64_t state)
{
    return (uint32_t)(state >> 32);
}

UCSPROF_HOT uint64_t ucsprof_site_get_check(const ucsprof_site_t *site)
{
    return LOAD(site->state) ^ ucsprof_get_site_key();
}

/* True if the site is registered for the current generation and has no flag, and profiling is not
 * paused. `check` is then its id. */
UCSPROF_HOT bool ucsprof_check_is_plain(uint64_t check)
{
    return check < UCSPROF_CHECK_LIMIT_;
}

/* True if the site is known to be filtered out and to need no frame, and there is no pause. */
UCSPROF_HOT bool ucsprof_check_is_filtered_out(uint64_t check)
{
    return (check & ~(uint64_t)UCSPROF_SITE_MASK) == UCSPROF_STATE_DISABLED;
}

/* True in that case, and during a pause. */
UCSPROF_HOT bool ucsprof_check_is_disabled(uint64_t check)
{
    return ucsprof_state_get_generation(check) & UCSPROF_GENERATION_PAUSED ||
           ucsprof_check_is_filtered_out(check);
}

uint64_t ucsprof_site_register(ucsprof_site_t *site);

/* Returns the site's current state, also during a pause. Its id is 0 if nothing can be recorded. */
UCSPROF_HOT uint64_t ucsprof_site_get_state(ucsprof_site_t *site)
{
    uint64_t state = LOAD(site->state);
    bool is_current = (ucsprof_state_get_generation(state) | UCSPROF_GENERATION_PAUSED) ==
                      (ucsprof_get_generation() | UCSPROF_GENERATION_PAUSED);

    return LIKELY(is_current && ucsprof_is_open()) ? state : ucsprof_site_register(site);
}

/* False for a registered site that a reset may free, so that no pointer to it may be kept. */
bool ucsprof_site_is_permanent(const ucsprof_site_t *site);

/* Learns from one call of a site with UCSPROF_STATE_OBSERVED whether it needs
 * UCSPROF_STATE_NEEDS_PLACEHOLDER. Each generation starts again, since it may enable more data. */
void ucsprof_site_observe_placeholder(ucsprof_site_t *site, bool had_data);

/* True if the filter of `generation` disables every site that has `domain` and `flags`, whatever
 * its name. The live file must be open. */
bool ucsprof_are_all_names_disabled(uint32_t generation, const char *domain, unsigned flags);

/* Notes that scopes of the site with `id` end out of order or on other threads, as those of fibers
 * do. From then on it has UCSPROF_STATE_OUT_OF_ORDER. */
void ucsprof_site_set_out_of_order(uint32_t id);
bool ucsprof_site_is_out_of_order(uint32_t id);

#pragma GCC visibility pop

#endif
