/* Gives sites their ids, and applies the filter. */
#include "runtime/site/sites.h"

#include "format/control.h"
#include "runtime/site/late_data.h"
#include "runtime/site/pin.h"
#include "runtime/site/registry.h"
#include "runtime/state/trigger.h"
#include "runtime/storage/block_allocator.h"

#include <stdio.h>

/* A disabled site gets a placeholder frame until this many of its calls have had no data. */
constexpr int PLACEHOLDER_OBSERVATIONS = 16;

/* Sites whose ids are equal modulo this share a bit. A false positive only costs speed. */
constexpr unsigned OUT_OF_ORDER_BITS = 16384;

static struct UCSPROF_PAGE_ALIGNED {
    uint8_t out_of_order[OUT_OF_ORDER_BITS / 8];
} sites;
UCSPROF_WIPE_ON_FORK(sites);

/* Returns the id of `entry` in this process, assigning one if needed, or 0 without space. */
static uint32_t get_id(ucsprof_registered_t *entry, uint64_t line)
{
    uint64_t tag = (uint64_t)ucsprof_process.first_generation << 32;
    uint64_t known = ACQUIRE(entry->id);
    uint32_t id;

    if (known >> 32 == ucsprof_process.first_generation) {
        return (uint32_t)known;
    }
    id = ucsprof_live_sites_add(&entry->site, line);
    /* If another thread has won the race, this thread's item stays in the file unused. */
    return id == 0 || COMPARE_EXCHANGE(entry->id, &known, tag | id) ? id : (uint32_t)known;
}

/* A reset may free an evictable site, so a frame cannot refer to it. */
static uint64_t start_observation(ucsprof_registered_t *entry)
{
    STORE(entry->empty_call_count, 0);
    return LOAD(entry->holds_data) || entry->is_evictable ||
                   ucsprof_late_data_may_lie_in(&entry->site)
               ? 0
               : UCSPROF_STATE_OBSERVED;
}

static uint64_t get_filter_flags(ucsprof_registered_t *entry, const char *patterns)
{
    static const uint64_t flags[] = {
        [UCSPROF_FILTER_ON] = 0,
        [UCSPROF_FILTER_FORCE] = UCSPROF_STATE_FORCED,
        [UCSPROF_FILTER_ALONE] = UCSPROF_STATE_SUPPRESSES_CHILDREN,
        [UCSPROF_FILTER_OFF] = UCSPROF_STATE_DISABLED,
        [UCSPROF_FILTER_OFF_TREE] = UCSPROF_STATE_DISABLED | UCSPROF_STATE_SUPPRESSES_CHILDREN,
    };
    const ucsprof_site_t *site = &entry->site;
    bool is_scope = site->kind == UCS_PROFILE_TYPE_SCOPE;
    bool is_default_off = site->flags & UCSPROF_SITE_DEFAULT_OFF;
    ucsprof_filter_action_t action;

    /* See format/path.h. */
    if (site->kind == UCS_PROFILE_TYPE_PATH) {
        return site->domain[0] != '\0' ? UCSPROF_STATE_SUPPRESSES_CHILDREN : 0;
    }
    /* A SCOPE_BEGIN has no name. The filter applies to its end. */
    if ((patterns[0] == '\0' && !is_default_off) || site->kind == UCS_PROFILE_TYPE_SCOPE_BEGIN) {
        return 0;
    }
    action = ucsprof_filter_get_action(patterns, site->name, site->domain, is_default_off);
    if (action == UCSPROF_FILTER_OFF && is_scope) {
        return UCSPROF_STATE_DISABLED | UCSPROF_STATE_NEEDS_PLACEHOLDER | start_observation(entry);
    }
    return is_scope || site->kind == UCS_PROFILE_TYPE_PHASE
               ? flags[action]
               : flags[action] & ~UCSPROF_STATE_SUPPRESSES_CHILDREN;
}

static uint32_t get_unpaused_generation(void)
{
    return ACQUIRE(ucsprof_process.control->generation) & ~(uint32_t)UCSPROF_GENERATION_PAUSED;
}

/* Returns the state of `site` at `generation`, or UCSPROF_STATE_DISABLED if it has no id. */
static uint64_t compute_state(ucsprof_site_t *site, uint32_t generation)
{
    ucsprof_registered_t *entry = ucsprof_registry_get_entry(site);
    uint64_t state;
    uint32_t id;

    if (entry != nullptr && LOAD(entry->is_disabled)) {
        return UCSPROF_STATE_DISABLED;
    }
    id = entry ? get_id(entry, entry->site.line) : 0;
    if (id == 0) {
        ADD(ucsprof_process.control->dropped, !ucsprof_is_paused());
        return UCSPROF_STATE_DISABLED;
    }
    state =
        (uint64_t)generation << 32 | id |
        get_filter_flags(entry, ucsprof_control_get_filter(ucsprof_process.control, generation));
    if (!(state & UCSPROF_STATE_DISABLED)) {
        if (entry->site.kind == UCS_PROFILE_TYPE_ARG ||
            entry->site.kind == UCS_PROFILE_TYPE_PHASE) {
            ucsprof_late_data_note_record(&entry->site, generation);
        }
        if (ucsprof_trigger_assign_site(&ucsprof_trigger, id, entry->site.name) &&
            ucsprof_hot.clock == UCSPROF_CLOCK_SAMPLED) {
            state |= UCSPROF_STATE_ALWAYS_TIMED;
        }
        if (entry->site.kind == UCS_PROFILE_TYPE_SCOPE && ucsprof_site_is_out_of_order(id)) {
            state |= UCSPROF_STATE_OUT_OF_ORDER;
        }
    }
    return state;
}

uint64_t ucsprof_site_register(ucsprof_site_t *site)
{
    uint32_t generation;
    uint64_t state;

    if (!ucsprof_open()) {
        return UCSPROF_STATE_DISABLED;
    }
    ucsprof_live_file_verify(&ucsprof_allocator.live_file);
    /* Two changes of the filter in a row overwrite the text that is being read. */
    do {
        /* A reset from outside changes the epoch first, so no state of its generation is stored
         * before it has been applied. */
        generation = get_unpaused_generation();
        ucsprof_apply_pending_reset();
        ucsprof_registry_pin();
        state = compute_state(site, generation);
        if (UCSPROF_STATE_ID(state) != 0 && generation == get_unpaused_generation()) {
            RELEASE(site->state, state);
        }
        ucsprof_registry_unpin();
    } while (UCSPROF_STATE_ID(state) != 0 && generation != get_unpaused_generation());
    return state;
}

bool ucsprof_site_is_permanent(const ucsprof_site_t *site)
{
    const ucsprof_registered_t *entry = ACQUIRE(site->entry);

    return entry != nullptr && LOAD(entry->owner) != nullptr && !entry->is_evictable;
}

void ucsprof_site_observe_placeholder(ucsprof_site_t *site, bool had_data)
{
    ucsprof_registered_t *entry = ucsprof_registry_get_entry(site);
    uint8_t empty_call_count = LOAD(entry->empty_call_count);

    if (had_data || LOAD(entry->holds_data)) {
        uint64_t state;

        STORE(entry->holds_data, true);
        state = __atomic_and_fetch(&site->state, ~UCSPROF_STATE_OBSERVED, __ATOMIC_RELAXED);
        /* Other calls have ended the observation while this one was open. */
        if ((state & UCSPROF_STATE_FLAGS) == UCSPROF_STATE_DISABLED) {
            ucsprof_control_invalidate_sites(ucsprof_process.control);
        }
    } else if (empty_call_count < PLACEHOLDER_OBSERVATIONS) {
        STORE(entry->empty_call_count, empty_call_count + 1);
    } else {
        ucsprof_late_data_note_empty_scope(&entry->site, ucsprof_get_generation());
        __atomic_fetch_and(&site->state,
                           ~(UCSPROF_STATE_NEEDS_PLACEHOLDER | UCSPROF_STATE_OBSERVED),
                           __ATOMIC_RELAXED);
    }
}

bool ucsprof_are_all_names_disabled(uint32_t generation, const char *domain, unsigned flags)
{
    return ucsprof_filter_disables_all_names(
        ucsprof_control_get_filter(ucsprof_process.control, generation), domain,
        flags & UCSPROF_SITE_DEFAULT_OFF);
}

bool ucsprof_site_is_out_of_order(uint32_t id)
{
    return LOAD(sites.out_of_order[id % OUT_OF_ORDER_BITS / 8]) >> id % 8 & 1;
}

void ucsprof_site_set_out_of_order(uint32_t id)
{
    if (!ucsprof_site_is_out_of_order(id)) {
        __atomic_fetch_or(&sites.out_of_order[id % OUT_OF_ORDER_BITS / 8], 1U << id % 8,
                          __ATOMIC_SEQ_CST);
        ucsprof_control_invalidate_sites(ucsprof_process.control);
    }
}

void ucsprof_describe(ucsprof_kind_t what, const char *name, int64_t value, const char *text)
{
    /* The domain keeps values apart that differ only in their high half. */
    char high[16];
    ucsprof_site_t description = {.name = name ? name : "",
                                  .function = text,
                                  .domain = high,
                                  .line = (uint32_t)value,
                                  .kind = what};
    ucsprof_registered_t *entry;

    if (what < UCS_PROFILE_TYPE_COLOR || what > UCS_PROFILE_TYPE_LABEL || !ucsprof_open()) {
        return;
    }
    (void)snprintf(high, sizeof(high), "%.0x", (unsigned)((uint64_t)value >> 32));
    entry = ucsprof_registry_find(&description);
    if (entry->hash != 0) {
        ucsprof_registry_pin();
        get_id(entry, (uint64_t)value);
        ucsprof_registry_unpin();
    }
}
