/* Opens, publishes and closes the candidates of one thread. */
#include "runtime/stalls/candidates.h"

#include "runtime/stalls/forks.h"
#include "runtime/stalls/ticks.h"

#include <sys/param.h>

/* Further long calls are judged when they end, with no evidence but their context switches. */
constexpr unsigned MAX_OPEN_CANDIDATES = 64;

/* A call of a site without a norm, such as main(), is a stall only if its thread made no record for
 * at least 1 in this much of it. Observing it starts at half that ratio. */
constexpr unsigned MAX_DURATION_PER_GAP = 4;

/* An open stall is rewritten when its age has grown by 1 in this much. */
constexpr unsigned PUBLISH_AGE_DIVISOR = 16;

typedef struct ucsprof_candidate {
    struct ucsprof_candidate *outer;
    ucsprof_open_call_t open;
    ucsprof_scope_list_t callers;
    uint64_t longest_gap;  /* between records, while it was the innermost call */
    uint64_t throttled_ns; /* the cgroup's total at about its begin */
    uint64_t next_publish_time;
    /* The size of the module table when the call was last known to be open. A later module may have
     * replaced one that is on its stacks. */
    uint32_t module_count;
    bool lacked_norm; /* its site had none when it was opened */
    ucsprof_stall_handle_t handle;
    ucsprof_observation_t observation;
} candidate_t;

void ucsprof_stall_services_init(ucsprof_stall_services_t *services)
{
    ucsprof_object_pool_reserve(&services->pool, sizeof(candidate_t));
    ucsprof_module_table_preload(&services->probes.modules);
    ucsprof_suspensions_init(&services->probes.suspensions);
}

static bool is_same_call(const ucsprof_call_t *a, const ucsprof_call_t *b)
{
    return a->serial == b->serial && a->depth == b->depth && a->begin == b->begin;
}

/* Sums the finished stalls from `begin` on. */
static ucsprof_nested_time_t sum_nested(const ucsprof_candidates_t *candidates, uint64_t begin)
{
    ucsprof_nested_time_t sum = {.begin = begin};

    for (uint32_t i = candidates->recent_count; i-- > 0 && candidates->recent[i].begin >= begin;) {
        sum.duration += candidates->recent[i].duration;
        sum.blocked += candidates->recent[i].blocked;
        sum.preempted += candidates->recent[i].preempted;
    }
    return sum;
}

/* `stall` replaces those within it. When the array is full, the oldest two become one. */
static void remember_stall(ucsprof_candidates_t *candidates, ucsprof_nested_time_t stall)
{
    ucsprof_nested_time_t *recent = candidates->recent;

    while (candidates->recent_count > 0 &&
           recent[candidates->recent_count - 1].begin >= stall.begin) {
        candidates->recent_count--;
    }
    if (candidates->recent_count == UCSPROF_MAX_RECENT_STALLS) {
        candidates->recent_count = 2;
        recent[1] = sum_nested(candidates, recent[0].begin);
        candidates->recent_count = UCSPROF_MAX_RECENT_STALLS - 1;
        memmove(recent, recent + 1, candidates->recent_count * sizeof(*recent));
    }
    recent[candidates->recent_count++] = stall;
}

/* Returns the time from the call's begin to `end`, less that of the stalls in it. */
static uint64_t get_own_duration(const ucsprof_candidates_t *candidates, const ucsprof_call_t *call,
                                 uint64_t end)
{
    return ucsprof_subtract_saturating(end,
                                       call->begin + sum_nested(candidates, call->begin).duration);
}

/* Returns the norm of `site`. It is fresh if `duration` reaches the cached one's watch threshold.
 */
static ucsprof_site_norm_t get_norm(ucsprof_stall_services_t *services, uint32_t site,
                                    uint64_t duration)
{
    ucsprof_site_norm_t norm = ucsprof_site_norms_get(&services->norms, site, UCSPROF_NORM_CACHED);

    return !norm.is_crowded && duration >= ucsprof_site_norm_get_watch_threshold(&norm)
               ? ucsprof_site_norms_get(&services->norms, site, UCSPROF_NORM_FRESH)
               : norm;
}

static bool is_stall(const ucsprof_site_norm_t *norm, uint64_t duration, uint64_t longest_gap)
{
    return !norm->is_crowded && duration >= ucsprof_site_norm_get_stall_threshold(norm) &&
           (norm->usual != 0 || longest_gap * MAX_DURATION_PER_GAP >= duration);
}

static candidate_t *push_candidate(ucsprof_candidates_t *candidates,
                                   const ucsprof_open_call_t *open)
{
    ucsprof_stall_services_t *services = candidates->services;
    candidate_t *candidate = ucsprof_object_pool_alloc(&services->pool, sizeof(*candidate));

    if (candidate != nullptr) {
        memset(candidate, 0, offsetof(candidate_t, observation));
        candidate->outer = candidates->innermost;
        candidate->open = *open;
        candidate->throttled_ns = services->probes.suspensions.previous_throttled_ns;
        ucsprof_observation_init(&candidate->observation, open->call.begin);
        candidates->innermost = candidate;
        services->probes.observation_count++;
    }
    return candidate;
}

static void pop_candidate(ucsprof_candidates_t *candidates)
{
    ucsprof_stall_services_t *services = candidates->services;
    candidate_t *candidate = candidates->innermost;

    candidates->innermost = candidate->outer;
    ucsprof_stall_store_retract(&services->store, &candidate->handle);
    ucsprof_object_pool_free(&services->pool, candidate);
    services->probes.observation_count--;
    if (candidates->innermost == nullptr) {
        STORE(candidates->probe->watch->is_observed, false);
        ucsprof_probe_stop_sampler(&services->probes, candidates->probe);
    }
}

/* If so, the call stays a stall even if it turns out to be usual for its own site. */
static bool is_unusual_for_caller(ucsprof_stall_services_t *services,
                                  const ucsprof_scope_list_t *callers, uint64_t duration)
{
    for (uint32_t i = 0; i < callers->count; i++) {
        ucsprof_site_norm_t norm = get_norm(services, callers->sites[i], duration);

        if (norm.usual != 0 && is_stall(&norm, duration, 0)) {
            return true;
        }
    }
    return false;
}

/* Writes the innermost candidate as a stall. `ended` has its times so far, or all of them if
 * `open_until` is 0. */
static void write_stall(ucsprof_candidates_t *candidates, const ucsprof_ended_call_t *ended,
                        uint64_t usual, uint64_t open_until)
{
    ucsprof_stall_services_t *services = candidates->services;
    const ucsprof_reading_t *reading = &candidates->probe->reading;
    candidate_t *candidate = candidates->innermost;
    ucsprof_nested_time_t nested = sum_nested(candidates, ended->call.begin);
    uint64_t throttled_ns = ucsprof_suspensions_read_throttled_ns(&services->probes.suspensions);
    ucsprof_call_times_t times = {
        .duration = get_own_duration(candidates, &ended->call, ended->end),
        .blocked = ucsprof_subtract_saturating(ended->blocked, nested.blocked),
        .preempted = ucsprof_subtract_saturating(ended->preempted, nested.preempted),
        .has_switches = ended->has_switches,
        .throttled =
            ucsprof_ns_to_ticks(ucsprof_subtract_saturating(throttled_ns, candidate->throttled_ns)),
    };
    ucsprof_stall_t stall = {
        .tid = candidates->probe->tid,
        .call = ended->call,
        .callers = ended->callers,
        .end = ended->end,
        .nested = nested.duration,
        .usual = usual,
        .is_provisional = usual == 0 && open_until == 0 &&
                          !is_unusual_for_caller(services, &ended->callers, times.duration),
        .open_until = open_until,
        .open_wait =
            open_until && reading->state == UCSPROF_THREAD_BLOCKED ? &reading->evidence : nullptr,
        .observation = &candidate->observation,
        .module_count = candidate->module_count,
    };

    ucsprof_time_split_compute(&stall.split, &candidate->observation, &times);
    ucsprof_stall_store_write(&services->store, &candidate->handle, &stall);
    if (open_until == 0) {
        remember_stall(candidates,
                       (ucsprof_nested_time_t){ended->call.begin, ended->end - ended->call.begin,
                                               ended->blocked, ended->preempted});
    }
}

/* Writes the innermost candidate up to the latest reading, if it is a stall by then. */
static void write_if_stall(ucsprof_candidates_t *candidates, uint64_t open_until)
{
    const candidate_t *candidate = candidates->innermost;
    ucsprof_ended_call_t ended = {.call = candidate->open.call,
                                  .end = candidates->probe->reading.time,
                                  .callers = candidate->callers};
    uint64_t duration = get_own_duration(candidates, &ended.call, ended.end);
    ucsprof_site_norm_t norm = get_norm(candidates->services, ended.call.site, duration);

    if (is_stall(&norm, duration, candidate->longest_gap)) {
        write_stall(candidates, &ended, norm.usual, open_until);
    }
}

/* The innermost candidate's call is gone, but its end was not queued: it was abandoned, its track
 * was suspended, or the queue was full. An untimed call was not long after all. */
static void close_vanished(ucsprof_candidates_t *candidates)
{
    if (!candidates->innermost->open.is_untimed) {
        write_if_stall(candidates, 0);
    }
    pop_candidate(candidates);
}

/* The watchdog did not run during the call, or had no candidate to spare. */
static candidate_t *push_unobserved(ucsprof_candidates_t *candidates,
                                    const ucsprof_ended_call_t *ended)
{
    candidate_t *candidate =
        push_candidate(candidates, &(ucsprof_open_call_t){.call = ended->call});

    if (candidate != nullptr) {
        ucsprof_observation_add_head(
            &candidate->observation, ended->call.begin, &(ucsprof_reading_t){.time = ended->end},
            ucsprof_suspensions_get_stopped(&candidates->services->probes.suspensions,
                                            ended->call.begin, ended->end));
    }
    return candidate;
}

static void judge_ended_call(ucsprof_candidates_t *candidates, const ucsprof_ended_call_t *ended,
                             candidate_t *candidate)
{
    ucsprof_stall_services_t *services = candidates->services;
    uint64_t duration = get_own_duration(candidates, &ended->call, ended->end);
    ucsprof_site_norm_t norm = get_norm(services, ended->call.site, duration);
    uint64_t longest_gap = !ended->has_children ? duration : candidate ? candidate->longest_gap : 0;

    if (norm.usual != 0) {
        ucsprof_stall_store_review(&services->store, ended->call.site,
                                   ucsprof_site_norm_get_stall_threshold(&norm));
    }
    /* This call may be the one that gave its site a norm. It has taken its caller's evidence. */
    if (candidate != nullptr && candidate->lacked_norm && !is_stall(&norm, duration, longest_gap) &&
        is_unusual_for_caller(services, &ended->callers, duration)) {
        norm.usual = 0;
    }
    if (is_stall(&norm, duration, longest_gap) &&
        (candidate != nullptr || (candidate = push_unobserved(candidates, ended)) != nullptr)) {
        if (ended->fork_cpu_ns != 0) {
            candidate->module_count =
                candidate->module_count ?: ucsprof_module_table_refresh(&services->probes.modules);
            ucsprof_fork_read_stack(candidates->probe->tid, &services->probes.stack);
            ucsprof_observation_add_fork(&candidate->observation,
                                         ucsprof_ns_to_ticks(ended->fork_cpu_ns),
                                         &services->probes.stack);
        }
        if (candidate->observation.reservoirs[UCSPROF_USER_PART].count > 0) {
            ucsprof_module_table_refresh(&services->probes.modules);
            ucsprof_observation_bind_samples(&candidate->observation, &services->probes.modules);
        }
        write_stall(candidates, ended, norm.usual, 0);
    }
    if (candidate != nullptr) {
        pop_candidate(candidates);
    }
}

static void apply_ended_call(ucsprof_candidates_t *candidates, const ucsprof_call_view_t *view,
                             const ucsprof_ended_call_t *ended)
{
    candidate_t *candidate = candidates->innermost;

    /* Candidates at this depth or deeper are of earlier calls, whose ends were not queued. */
    while (candidate != nullptr && !is_same_call(&candidate->open.call, &ended->call) &&
           candidate->open.call.serial == ended->call.serial &&
           candidate->open.call.depth >= ended->call.depth) {
        close_vanished(candidates);
        candidate = candidates->innermost;
    }
    if (candidate != nullptr && is_same_call(&candidate->open.call, &ended->call)) {
        ucsprof_probe_observe_end(&candidates->services->probes, candidates->probe, view,
                                  &candidate->observation, ended);
    } else {
        candidate = nullptr;
    }
    judge_ended_call(candidates, ended, candidate);
    candidates->last_ended = ended->call;
}

/* Afterwards every call that ended before *view was read has been applied, and none that ended
 * later.
 */
static void read_view_and_ended_calls(ucsprof_candidates_t *candidates, ucsprof_call_view_t *view)
{
    ucsprof_watch_t *watch = candidates->probe->watch;

    for (;;) {
        uint32_t posted_count;

        ucsprof_call_view_read(view, watch);
        posted_count = ACQUIRE(watch->posted_count);
        if (posted_count == watch->taken_count) {
            return;
        }
        while (watch->taken_count != posted_count) {
            apply_ended_call(candidates, view,
                             &watch->ended_calls[watch->taken_count % UCSPROF_ENDED_CALL_CAPACITY]);
            RELEASE(watch->taken_count, watch->taken_count + 1);
        }
    }
}

/* Returns the time from which view->calls[index] should be observed. */
static uint64_t get_watch_time(ucsprof_candidates_t *candidates, const ucsprof_call_view_t *view,
                               uint32_t index, uint64_t now)
{
    const ucsprof_call_t *call = &view->calls[index].call;
    uint64_t duration = get_own_duration(candidates, call, now);
    uint64_t min_duration = ucsprof_ms_to_ticks(UCSPROF_MIN_STALL_MS);
    uint64_t last_record_time = MIN(MAX(view->last_record_time, call->begin), now);
    uint64_t gap = now - last_record_time;
    ucsprof_site_norm_t norm;

    if (duration < min_duration) {
        const ucsprof_site_norm_t *cached =
            ucsprof_site_norms_peek(&candidates->services->norms, call->site);

        /* For a site that is usually slow, the next poll is soon enough. */
        return now + min_duration -
               (cached != nullptr && cached->usual > min_duration ? 0 : duration);
    }
    norm = ucsprof_site_norms_get(&candidates->services->norms, call->site, UCSPROF_NORM_CACHED);
    if (norm.usual != 0 || (index == 0 && gap >= min_duration)) {
        norm = get_norm(candidates->services, call->site, duration);
    }
    if (is_same_call(call, &candidates->last_ended)) {
        return now + duration;
    }
    if (norm.usual != 0) {
        return now - duration +
               MAX(ucsprof_site_norm_get_watch_threshold(&norm),
                   norm.is_crowded ? 2 * duration : 0);
    }
    return index == 0
               ? last_record_time + MAX(ucsprof_subtract_saturating(duration, gap), min_duration)
               : UINT64_MAX;
}

/* Gives the innermost unusually long call a candidate, and its first reading. Returns when another
 * call may become unusually long. */
static uint64_t open_candidate(ucsprof_candidates_t *candidates, const ucsprof_call_view_t *view,
                               uint64_t now)
{
    ucsprof_stall_services_t *services = candidates->services;
    candidate_t *outer = candidates->innermost;
    uint64_t due_time = UINT64_MAX;
    uint32_t index = 0;
    candidate_t *candidate;

    for (;; index++) {
        uint64_t watch_time;

        if (index == view->count ||
            (outer != nullptr && view->calls[index].call.depth <= outer->open.call.depth)) {
            return due_time;
        }
        watch_time = get_watch_time(candidates, view, index, now);
        if (watch_time <= now) {
            break;
        }
        due_time = MIN(due_time, watch_time);
    }
    candidate = services->probes.observation_count < MAX_OPEN_CANDIDATES
                    ? push_candidate(candidates, &view->calls[index])
                    : nullptr;
    if (candidate == nullptr) {
        return MIN(due_time, now + (now - view->calls[index].call.begin));
    }
    if (outer != nullptr) {
        ucsprof_stall_store_retract(&services->store, &outer->handle);
        outer->next_publish_time = 0;
    }
    candidate->lacked_norm = get_norm(services, candidate->open.call.site, 0).usual == 0;
    candidate->callers = ucsprof_call_view_list_scopes(view, index + 1);
    STORE(candidates->probe->watch->is_observed, true);
    ucsprof_watch_mark_call(candidates->probe->watch, &candidate->open.call);
    if (!ucsprof_probe_observe(&services->probes, candidates->probe, view, &candidate->observation,
                               &candidate->open.call, true)) {
        pop_candidate(candidates);
        return now;
    }
    candidate->module_count = ucsprof_module_table_refresh(&services->probes.modules);
    ucsprof_observation_bind_stacks(&candidate->observation, &services->probes.modules);
    return due_time;
}

/* True if the innermost candidate can no longer become a stall. */
static bool is_usual_after_all(ucsprof_candidates_t *candidates, uint64_t now)
{
    const candidate_t *candidate = candidates->innermost;
    uint64_t duration = get_own_duration(candidates, &candidate->open.call, now);
    ucsprof_site_norm_t norm = get_norm(candidates->services, candidate->open.call.site, duration);

    return norm.is_crowded ||
           (norm.usual != 0 ? duration < ucsprof_site_norm_get_watch_threshold(&norm)
                            : candidate->longest_gap * MAX_DURATION_PER_GAP < duration);
}

static void advance_candidate(ucsprof_candidates_t *candidates, const ucsprof_call_view_t *view,
                              uint64_t now)
{
    candidate_t *candidate = candidates->innermost;
    const ucsprof_call_t *call = &candidate->open.call;
    ucsprof_module_table_t *modules = &candidates->services->probes.modules;
    ucsprof_probe_t *probe = candidates->probe;

    candidate->module_count = modules->count;
    if (view->count > 0 && view->calls[0].call.depth == call->depth) {
        candidate->longest_gap =
            MAX(candidate->longest_gap,
                ucsprof_subtract_saturating(now, MAX(view->last_record_time, call->begin)));
    }
    if (now >= probe->next_time) {
        if (is_usual_after_all(candidates, now)) {
            pop_candidate(candidates);
            return;
        }
        if (!ucsprof_probe_observe(&candidates->services->probes, probe, view,
                                   &candidate->observation, call, false)) {
            return;
        }
    }
    /* The first version waits for a second reading. A running thread has no weights before that. */
    if (candidate->next_publish_time == 0) {
        candidate->next_publish_time = probe->reading.time + 1;
    } else if (probe->reading.time >= candidate->next_publish_time) {
        uint64_t interval = (probe->reading.time - call->begin) / PUBLISH_AGE_DIVISOR;

        candidate->next_publish_time = probe->reading.time + interval + 1;
        write_if_stall(candidates, probe->next_time + interval);
        if (ucsprof_module_table_is_refresh_due(modules)) {
            ucsprof_module_table_refresh(modules);
            ucsprof_observation_bind_stacks(&candidate->observation, modules);
        }
    }
}

uint64_t ucsprof_candidates_update(ucsprof_candidates_t *candidates, ucsprof_call_view_t *view)
{
    uint64_t due_time;
    /* Read first: a call in the view was then open at this time, if it began before it. */
    uint64_t now = ucsprof_read_ticks();

    read_view_and_ended_calls(candidates, view);
    while (candidates->innermost != nullptr &&
           !ucsprof_call_view_contains(view, &candidates->innermost->open.call)) {
        close_vanished(candidates);
    }
    due_time = open_candidate(candidates, view, now);
    if (candidates->innermost != nullptr) {
        advance_candidate(candidates, view, now);
    }
    return candidates->innermost ? MIN(due_time, candidates->probe->next_time) : due_time;
}

void ucsprof_stall_services_review(ucsprof_stall_services_t *services)
{
    ucsprof_stall_store_t *store = &services->store;

    /* A review moves only later entries, into the indexes of those that it removes. */
    for (uint32_t i = store->count; i-- > 0;) {
        if (i < store->count && store->stalls[i].is_provisional) {
            ucsprof_site_norm_t norm =
                ucsprof_site_norms_get(&services->norms, store->stalls[i].site, UCSPROF_NORM_FRESH);

            if (norm.usual != 0) {
                ucsprof_stall_store_review(store, norm.site,
                                           ucsprof_site_norm_get_stall_threshold(&norm));
            }
        }
    }
}
