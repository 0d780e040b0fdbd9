/* Decides if a site's record can be skipped, and stores that in its state word. */
#include "runtime/record/site_word.h"

#include "format/control.h"
#include "runtime/site/late_data.h"
#include "runtime/state/lock.h"
#include "runtime/thread/thread.h"

/* During a pause, the thread contexts are searched at every so many calls. */
constexpr unsigned SEARCH_INTERVAL = 4096;

typedef struct {
    bool has_opened;
    bool has_skipped;
    bool is_announced; /* the sites that were disabled before `has_opened` are stale */
    uint64_t idle_key; /* a paused site key under which nothing is open */
} open_state_t;

static struct UCSPROF_PAGE_ALIGNED {
    open_state_t kinds[UCSPROF_OPEN_KIND_COUNT];
} open_states;
UCSPROF_WIPE_ON_FORK(open_states);

static bool is_paused(uint64_t key)
{
    return ucsprof_state_get_generation(key) & UCSPROF_GENERATION_PAUSED;
}

/* A context's thread may be ending scopes meanwhile, but its frames stay allocated. */
[[gnu::no_sanitize("thread")]] static bool has_open_scope(const ucsprof_thread_context_t *context,
                                                          uint32_t frame_flag, uint32_t shadow_kind)
{
    const ucsprof_countdown_table_t *table = context->countdowns.table;

    for (uint64_t i = table ? table->top : 0; table && i < UCSPROF_SHADOW_DEPTH_; i++) {
        if ((table->stack[i] & ~UCSPROF_SITE_MASK) == shadow_kind) {
            return true;
        }
    }
    for (const ucsprof_frame_t *frame = context->stack.top; frame->depth > 0;
         frame = frame->outer) {
        if (frame->live.flags & frame_flag) {
            return true;
        }
    }
    return false;
}

[[gnu::no_sanitize("thread")]] static bool search_open(ucsprof_open_kind_t kind,
                                                       const ucsprof_thread_context_t *own_context)
{
    ucsprof_signal_guard_t guard;
    int64_t request_count;
    bool is_found = false;

    ucsprof_lock(&guard);
    request_count = ucsprof_contexts.open_request_count;
    UCSPROF_FOR_EACH_CONTEXT(context, &ucsprof_contexts.running)
    {
        /* A record that began before the pause may be about to open something. */
        is_found = is_found || (context != own_context && context->reentrancy_guard & 1) ||
                   (kind == UCSPROF_OPEN_PHASES &&
                    has_open_scope(context, UCSPROF_FRAME_PHASE, UCSPROF_SHADOW_PHASE)) ||
                   (kind == UCSPROF_OPEN_UNNAMED_SCOPES &&
                    has_open_scope(context, UCSPROF_FRAME_UNNAMED, UCSPROF_SHADOW_UNNAMED));
        request_count += context->inflight.open_count;
    }
    ucsprof_unlock(&guard);
    return is_found || (kind == UCSPROF_OPEN_REQUESTS && request_count != 0);
}

bool ucsprof_has_never_opened(ucsprof_open_kind_t kind)
{
    open_state_t *state = &open_states.kinds[kind];

    if (LOAD(state->has_opened)) {
        return false;
    }
    /* ucsprof_note_open() stores and loads the two flags in the other order. */
    if (!LOAD(state->has_skipped)) {
        __atomic_store_n(&state->has_skipped, true, __ATOMIC_SEQ_CST);
    }
    return !__atomic_load_n(&state->has_opened, __ATOMIC_SEQ_CST);
}

/* True if no scope is recorded under `key`, and none is open. So none needs a placeholder. */
static bool are_all_scopes_disabled(uint64_t key)
{
    return !LOAD(open_states.kinds[UCSPROF_OPEN_SCOPES].has_opened) && ucsprof_is_open() &&
           ucsprof_are_all_names_disabled(ucsprof_state_get_generation(key), "", 0) &&
           ucsprof_has_never_opened(UCSPROF_OPEN_SCOPES);
}

/* True if nothing of `kind` is open, and nothing can begin, while the site key is `key`. */
static bool is_idle(ucsprof_open_kind_t kind, uint64_t key)
{
    open_state_t *state = &open_states.kinds[kind];
    ucsprof_thread_context_t *context;

    /* A SCOPE_BEGIN has no name, so only a filter that disables every name stops it. */
    if (!LOAD(state->has_opened) &&
        (is_paused(key) || kind != UCSPROF_OPEN_UNNAMED_SCOPES || are_all_scopes_disabled(key))) {
        return ucsprof_has_never_opened(kind);
    }
    if (is_paused(key) && LOAD(state->idle_key) != key &&
        (context = ucsprof_find_context()) != nullptr &&
        ++context->paused_call_count % SEARCH_INTERVAL == 0 && !search_open(kind, context)) {
        STORE(state->has_skipped, true);
        STORE(state->idle_key, key);
    }
    return is_paused(key) && LOAD(state->idle_key) == key;
}

void ucsprof_note_open(ucsprof_open_kind_t kind)
{
    open_state_t *state = &open_states.kinds[kind];

    if (UNLIKELY(!ACQUIRE(state->is_announced))) {
        __atomic_store_n(&state->has_opened, true, __ATOMIC_SEQ_CST);
        if (__atomic_load_n(&state->has_skipped, __ATOMIC_SEQ_CST)) {
            ucsprof_control_invalidate_sites(ucsprof_process.control);
        }
        RELEASE(state->is_announced, true);
    }
}

bool ucsprof_has_skipped(ucsprof_open_kind_t kind)
{
    return LOAD(open_states.kinds[kind].has_skipped);
}

/* Returns what a site of this kind can end, or UCSPROF_OPEN_KIND_COUNT. */
static ucsprof_open_kind_t get_ended_kind(unsigned site_kind)
{
    switch (site_kind) {
    case UCS_PROFILE_TYPE_REQUEST_NEW: /* an unfreed request at its address */
    case UCS_PROFILE_TYPE_REQUEST_EVENT:
    case UCS_PROFILE_TYPE_REQUEST_FREE:
        return UCSPROF_OPEN_REQUESTS;
    case UCS_PROFILE_TYPE_PHASE:
        return UCSPROF_OPEN_PHASES;
    case UCS_PROFILE_TYPE_SCOPE_BEGIN: /* it keeps its end from ending an outer scope */
    case UCS_PROFILE_TYPE_SCOPE_END:
        return UCSPROF_OPEN_UNNAMED_SCOPES;
    default:
        return UCSPROF_OPEN_KIND_COUNT;
    }
}

static void store_word(uint64_t *word, uint64_t value)
{
    /* Threads share the word's cache line. */
    if (word != nullptr && LOAD(*word) != value && ucsprof_is_open()) {
        STORE(*word, value);
    }
}

/* For a macro that passes no `check` to the library. Any id makes its word current. */
static void store_verdict(uint64_t *word, uint64_t key, bool is_disabled)
{
    store_word(word, is_disabled ? key : key ^ UCSPROF_SITE_OTHER);
}

/* True if `site`, which is filtered out, has nothing to end. */
static bool can_skip_filtered(const ucsprof_site_t *site, ucsprof_open_kind_t ended_kind,
                              uint64_t key)
{
    return ended_kind == UCSPROF_OPEN_KIND_COUNT || site->kind == UCS_PROFILE_TYPE_REQUEST_EVENT ||
           (!is_paused(key) && is_idle(ended_kind, key));
}

static uint64_t refresh_site(uint64_t *word, ucsprof_site_t *site, ucsprof_open_kind_t ended_kind)
{
    uint64_t key = ucsprof_get_site_key();
    uint64_t state;
    bool is_filtered_out;

    if (is_paused(key) && (ended_kind == UCSPROF_OPEN_KIND_COUNT || is_idle(ended_kind, key))) {
        store_word(word, key);
        return 0;
    }
    state = ucsprof_site_get_state(site);
    key = ucsprof_get_site_key();
    /* That may have opened the live file of a process that starts paused. */
    if (is_paused(key) && ended_kind == UCSPROF_OPEN_KIND_COUNT) {
        return 0;
    }
    if (ucsprof_state_get_generation(state ^ key) > UCSPROF_GENERATION_PAUSED) {
        return ucsprof_is_open() ? state : 0;
    }
    /* is_idle() applies the filter to both ends of an unnamed scope. */
    is_filtered_out = ended_kind == UCSPROF_OPEN_UNNAMED_SCOPES ||
                      (state & UCSPROF_STATE_FLAGS) == UCSPROF_STATE_DISABLED;
    if (is_filtered_out && can_skip_filtered(site, ended_kind, key)) {
        store_word(word, key);
        return 0;
    }
    store_word(word, state);
    return state;
}

uint64_t ucsprof_refresh_site(uint64_t *word, ucsprof_site_t *site)
{
    return refresh_site(word, site, get_ended_kind(site->kind));
}

uint64_t ucsprof_refresh_scope_site(uint64_t *word, ucsprof_site_t *site)
{
    return refresh_site(word, site, UCSPROF_OPEN_KIND_COUNT);
}

void ucsprof_refresh_word(uint64_t *word, ucsprof_site_t *site)
{
    ucsprof_refresh_site(word, site);
}

void ucsprof_refresh_volume(uint64_t *word, const ucsprof_site_t *location)
{
    uint64_t key = ucsprof_get_site_key();
    bool is_disabled = is_paused(key) || ucsprof_has_never_opened(UCSPROF_OPEN_SCOPES);

    if (!is_disabled && ucsprof_is_open()) {
        ucsprof_late_data_note_record(location, ucsprof_state_get_generation(key));
    }
    store_verdict(word, key, is_disabled);
}

/* True if the filter under `key` lets a macro with a run-time name at `location` be skipped. */
static bool is_location_filtered_out(const ucsprof_site_t *location, ucsprof_open_kind_t ended_kind,
                                     uint64_t key)
{
    /* The frames of one name share a site, with the domain of the first location. */
    const char *domain = location->kind == UCS_PROFILE_TYPE_FRAME ? nullptr : location->domain;
    bool is_scope =
        location->kind == UCS_PROFILE_TYPE_SCOPE_BEGIN || location->kind == UCS_PROFILE_TYPE_SCOPE;

    return (is_scope ? are_all_scopes_disabled(key)
                     : ucsprof_are_all_names_disabled(ucsprof_state_get_generation(key),
                                                      domain ? domain : "", location->flags)) &&
           can_skip_filtered(location, ended_kind, key);
}

void ucsprof_refresh_location(uint64_t *word, const ucsprof_site_t *location, int begins_scope)
{
    ucsprof_open_kind_t ended_kind =
        begins_scope ? UCSPROF_OPEN_KIND_COUNT : get_ended_kind(location->kind);
    uint64_t key = ucsprof_get_site_key();

    if (!is_paused(key)) {
        store_verdict(word, key,
                      ucsprof_is_open() && is_location_filtered_out(location, ended_kind, key));
    } else if (ended_kind == UCSPROF_OPEN_KIND_COUNT || is_idle(ended_kind, key)) {
        store_word(word, key);
    }
}
