/* Sums a site's histograms over the thread contexts, while their threads keep writing to them. */
#include "runtime/stalls/site_norms.h"

#include "runtime/buffers/accumulator.h"
#include "runtime/stalls/ticks.h"
#include "runtime/state/lock.h"
#include "runtime/thread/context_list.h"

#include <sys/param.h>

constexpr unsigned MIN_USUAL_CALLS = 5;
constexpr unsigned CALLS_PER_USUAL_CALL = 4;

/* Fewer threads than this in one site may be a convoy or a deadlock at their first call. */
constexpr unsigned MIN_CROWD_SIZE = 16;

constexpr unsigned MAX_EXAMINED_DEPTH = 16;

typedef struct {
    uint32_t site;
    uint64_t now;
    uint64_t finished[UCSPROF_BUCKETS];
    uint64_t finished_count;
    uint64_t open[UCSPROF_BUCKETS]; /* by age: at most one long call for each context */
    uint64_t open_count;
} census_t;

UCSPROF_RACY static void count_finished_calls(census_t *census, const ucsprof_items_t *items)
{
    uint64_t key = ucsprof_make_site_key(census->site);
    const ucsprof_accumulator_t *accumulator = ucsprof_items_find(items, key);
    ucsprof_group_t *const *groups = accumulator ? LOAD(accumulator->groups) : nullptr;
    uint64_t last = accumulator ? LOAD(accumulator->last) : UCSPROF_NO_VALUE;

    if (last == UCSPROF_NO_VALUE) {
        return;
    }
    census->finished[ucsprof_get_bucket(last)]++;
    census->finished_count++;
    for (unsigned index = 0; index < UCSPROF_GROUPS; index++) {
        const ucsprof_group_t *group = LOAD(groups[index]);

        for (unsigned i = 0; group != nullptr && i < UCSPROF_GROUP_BUCKETS; i++) {
            uint64_t count = LOAD(group->counts[i]);

            census->finished[index * UCSPROF_GROUP_BUCKETS + i] += count;
            census->finished_count += count;
        }
    }
}

UCSPROF_RACY static void count_open_call(census_t *census, const ucsprof_stack_t *stack)
{
    const ucsprof_frame_t *frame = LOAD(stack->top);

    for (unsigned i = 0; i < MAX_EXAMINED_DEPTH && frame->depth > 0; i++, frame = frame->outer) {
        uint64_t age = ucsprof_subtract_saturating(census->now, LOAD(frame->live.begin));

        if (LOAD(frame->live.site) == census->site && age >= ucsprof_ms_to_ticks(1)) {
            census->open[ucsprof_get_bucket(age)]++;
            census->open_count++;
            return;
        }
    }
}

UCSPROF_RACY static void take_census(census_t *census)
{
    const ucsprof_contexts_t *contexts = &ucsprof_contexts;
    uint32_t epoch = LOAD(ucsprof_process.control->epoch);

    ASSERT_LOCK_HELD();
    UCSPROF_FOR_EACH_CONTEXT(context, &contexts->running)
    {
        if (context->live.epoch == epoch) {
            count_finished_calls(census, &context->items);
        }
        if (context->watch != nullptr) {
            count_open_call(census, &context->stack);
        }
    }
    UCSPROF_FOR_EACH_CONTEXT(context, &contexts->finished)
    {
        if (context->live.epoch == epoch) {
            count_finished_calls(census, &context->items);
        }
    }
    if (contexts->retired[0] != nullptr) {
        count_finished_calls(census, &contexts->retired[0]->items);
    }
}

static ucsprof_site_norm_t compute_norm(uint32_t site, uint64_t now)
{
    census_t census = {.site = site, .now = now};
    ucsprof_site_norm_t norm = {.site = site, .time = now};
    ucsprof_signal_guard_t guard;
    uint64_t longer_count = 0;
    uint64_t rank;

    ucsprof_lock(&guard);
    take_census(&census);
    ucsprof_unlock(&guard);
    rank = (census.finished_count + census.open_count) / CALLS_PER_USUAL_CALL;
    norm.is_crowded = census.open_count >= MAX(MIN_CROWD_SIZE, rank);
    for (unsigned bucket = UCSPROF_BUCKETS; bucket-- > 0 && norm.usual == 0;) {
        longer_count += census.finished[bucket] + (norm.is_crowded ? census.open[bucket] : 0);
        if (longer_count >= MAX(MIN_USUAL_CALLS, rank)) {
            norm.usual = MAX(ucsprof_get_bucket_midpoint(bucket), 1);
        }
    }
    return norm;
}

ucsprof_site_norm_t ucsprof_site_norms_get(ucsprof_site_norms_t *norms, uint32_t site,
                                           ucsprof_norm_age_t max_age)
{
    ucsprof_site_norm_t *norm = &norms->entries[site % UCSPROF_SITE_NORM_COUNT];
    uint64_t now = ucsprof_read_ticks();

    if (norm->site != site || now - norm->time > norm->cost * max_age) {
        /* CPU time, so that a preemption here does not keep a result for long. */
        uint64_t start_ns = ucsprof_read_clock_ns(CLOCK_THREAD_CPUTIME_ID);

        *norm = compute_norm(site, now);
        norm->cost = ucsprof_ns_to_ticks(ucsprof_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
    }
    return *norm;
}

uint64_t ucsprof_site_norm_get_stall_threshold(const ucsprof_site_norm_t *norm)
{
    return MAX(2 * norm->usual, ucsprof_ms_to_ticks(UCSPROF_MIN_STALL_MS));
}

uint64_t ucsprof_site_norm_get_watch_threshold(const ucsprof_site_norm_t *norm)
{
    return MAX(norm->usual + norm->usual / 8, ucsprof_ms_to_ticks(UCSPROF_MIN_STALL_MS));
}
