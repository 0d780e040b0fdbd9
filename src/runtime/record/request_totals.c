/* Adds finished requests to the LIFETIME, STAGE and TAIL accumulators. */
#include "runtime/record/request_totals.h"

#include "runtime/stack/interval.h"
#include "runtime/stack/sampler.h"
#include "runtime/state/clock.h"
#include "runtime/state/trigger.h"

#include <sys/param.h>

constexpr int MAX_ENTRIES_PER_REQUEST = 13;

static ucsprof_inflight_entry_t *get_next_stages(const ucsprof_inflight_entry_t *entry)
{
    return entry->next_stages
               ? ucsprof_inflight_get_entry(&ucsprof_inflight_table, entry->next_stages)
               : nullptr;
}

void ucsprof_request_add_stage(ucsprof_inflight_client_t *client, ucsprof_inflight_entry_t *entry,
                               uint32_t site, uint64_t ticks)
{
    size_t index;

    for (int count = 1; (index = ucsprof_entry_find_stage(entry, site)) >= UCSPROF_STAGES_PER_ENTRY;
         count++) {
        ucsprof_inflight_entry_t *next = get_next_stages(entry);

        if (next == nullptr && count < MAX_ENTRIES_PER_REQUEST &&
            (next = ucsprof_inflight_alloc(&ucsprof_inflight_table, client)) != nullptr) {
            entry->next_stages = next->index;
        }
        if (next == nullptr) {
            entry->stage_sites[UCSPROF_STAGES_PER_ENTRY - 1] = UCSPROF_SITE_OTHER;
            entry->stage_ticks[UCSPROF_STAGES_PER_ENTRY - 1] += ticks;
            return;
        }
        entry = next;
    }
    ucsprof_entry_add_to_stage(entry, index, site, ticks);
}

UCSPROF_HOT uint64_t make_stage_key(unsigned kind, uint64_t lifetime_key, uint32_t stage)
{
    return lifetime_key + ucsprof_make_key(kind - UCSPROF_ACCUMULATOR_OF_LIFETIME, 0, 0, stage);
}

/* A finished request, while its stages are added. */
typedef struct {
    uint64_t key; /* of its LIFETIME accumulator */
    uint64_t lifetime;
    uint32_t weight;
} request_t;

[[gnu::noinline]] static void add_stage_slow(ucsprof_thread_context_t *context, request_t request,
                                             uint32_t site, uint32_t previous_site, uint64_t ticks)
{
    ucsprof_accumulator_t *stage = ucsprof_context_get_accumulator(
        context, make_stage_key(UCSPROF_ACCUMULATOR_OF_STAGE, request.key, site));
    uint64_t time = ticks;

    if (stage == nullptr ||
        (stage->tail == nullptr && (stage->tail = ucsprof_context_get_accumulator(
                                        context, make_stage_key(UCSPROF_ACCUMULATOR_OF_TAIL,
                                                                request.key, site))) == nullptr)) {
        return;
    }
    ucsprof_history_open(&context->history, stage);
    ucsprof_history_open(&context->history, stage->tail);
    if (request.weight > 1) {
        time = ucsprof_sampler_add_stage(stage, ticks, request.weight);
    }
    ucsprof_accumulator_add(&context->items, stage, ticks, request.weight);
    stage->count += request.weight;
    stage->total += time;
    stage->self += time;
    stage->threshold = ucsprof_accumulator_update_max(stage, ticks);
    stage->previous_stage = stage->previous_stage ?: previous_site;
    stage->tail->count += request.weight;
    ucsprof_histogram_add(&context->items, stage->tail, request.lifetime, ticks * request.weight);
}

/* Under the fast clock the stages leave out the library's own time, so they add up to less. */
static uint64_t sum_stages(const ucsprof_inflight_entry_t *entry, unsigned *stage_count)
{
    uint64_t ticks = 0;

    for (*stage_count = 0; entry != nullptr; entry = get_next_stages(entry)) {
        for (uint32_t i = 0; i < entry->stage_count; i++, ++*stage_count) {
            ticks += entry->stage_ticks[i];
        }
    }
    return ticks;
}

static void add_lifetime(ucsprof_thread_context_t *context, ucsprof_accumulator_t *accumulator,
                         const ucsprof_inflight_entry_t *entry, request_t request,
                         unsigned stage_count)
{
    ucsprof_sampler_t *sampler = ucsprof_sampler_get(context, entry->site);
    uint64_t duration = entry->stage_time - entry->begin;
    uint64_t time = request.lifetime;

    ucsprof_history_open(&context->history, accumulator);
    if (sampler != nullptr) {
        time = ucsprof_sampler_add_sample(sampler, accumulator,
                                          (ucsprof_sample_t){.duration = (double)request.lifetime,
                                                             .weight = request.weight,
                                                             .overhead = stage_count})
                   .ticks;
    }
    ucsprof_accumulator_add(&context->items, accumulator, request.lifetime, request.weight);
    accumulator->count += request.weight;
    accumulator->total += time;
    accumulator->self += time;
    if (duration >= accumulator->threshold) {
        ucsprof_accumulator_rank(
            &context->items, accumulator,
            &(ucsprof_slowest_call_t){.begin = entry->begin,
                                      .duration = duration,
                                      .node = ucsprof_stack_get_path_ref(&context->stack),
                                      .tid = entry->tid,
                                      .param32 = entry->param32,
                                      .param64 = entry->param64});
        ucsprof_pinned_offer_request(entry->site, entry->begin, entry->stage_time);
    }
}

static void count_request(ucsprof_thread_context_t *context, const ucsprof_inflight_entry_t *entry)
{
    unsigned stage_count;
    request_t request = {ucsprof_make_lifetime_key(entry->site, entry->param32),
                         sum_stages(entry, &stage_count), entry->weight};
    ucsprof_accumulator_t *accumulator = ucsprof_context_get_accumulator(context, request.key);
    uint32_t previous_site = entry->site;

    if (accumulator == nullptr) {
        return;
    }
    add_lifetime(context, accumulator, entry, request, stage_count);
    for (; entry != nullptr; entry = get_next_stages(entry)) {
        for (uint32_t i = 0; i < entry->stage_count; previous_site = entry->stage_sites[i++]) {
            add_stage_slow(context, request, entry->stage_sites[i], previous_site,
                           entry->stage_ticks[i]);
        }
    }
}

void ucsprof_request_finish(ucsprof_thread_context_t *context, ucsprof_inflight_entry_t *entry)
{
    /* A racing record of the entry's previous request can leave an earlier stage_time. */
    entry->stage_time = MAX(entry->stage_time, entry->begin);
    count_request(context, entry);
    if (ucsprof_config.trigger_count > 0) {
        ucsprof_trigger_check(&ucsprof_trigger, entry->site, entry->stage_time - entry->begin);
    }
    ucsprof_inflight_free(&ucsprof_inflight_table, &context->inflight, entry);
}

/* --- The fast path --- */

/* The accumulators of a recent request's stage. `tail` has the short groups. */
typedef struct ucsprof_stage_link {
    uint32_t site; /* 0 if the link is empty */
    ucsprof_accumulator_t *stage;
    ucsprof_accumulator_t *tail;
} stage_link_t;

/* Returns false if the stage that `site` ends needs the slow path. */
static bool update_link(ucsprof_items_t *items, stage_link_t *link, uint64_t lifetime_key,
                        uint32_t site)
{
    ucsprof_accumulator_t *stage =
        ucsprof_items_find(items, make_stage_key(UCSPROF_ACCUMULATOR_OF_STAGE, lifetime_key, site));

    if (stage == nullptr || stage->tail == nullptr ||
        !ucsprof_histogram_add_short_groups(items, stage->tail)) {
        return false;
    }
    /* If siglongjmp() interrupts this, the link is empty. */
    link->site = 0;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    link->stage = stage;
    link->tail = stage->tail;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    link->site = site;
    return true;
}

/* A stage's latest duration is of no interest, so `ticks` enters the histogram at once. */
UCSPROF_HOT bool try_add_stage(const stage_link_t *link, uint64_t lifetime, uint64_t ticks)
{
    ucsprof_accumulator_t *stage = link->stage;
    ucsprof_accumulator_t *tail = link->tail;
    uint64_t *tail_ticks;
    uint64_t *count;

    if (!ucsprof_accumulator_is_usual(stage, ticks) ||
        UNLIKELY((count = ucsprof_histogram_find_bucket(stage, ticks)) == nullptr) ||
        UNLIKELY((tail_ticks = ucsprof_histogram_find_bucket(tail, lifetime)) == nullptr)) {
        return false;
    }
    ++*count;
    ucsprof_interval_count(stage, ticks);
    *tail_ticks += ticks;
    tail->count++;
    return true;
}

/* Adds the stages from `index` on, of a request whose lifetime is counted. */
[[gnu::noinline]] static void finish_stages_and_exit(ucsprof_thread_context_t *context,
                                                     ucsprof_inflight_entry_t *entry,
                                                     stage_link_t *links, size_t index)
{
    request_t request = {ucsprof_make_lifetime_key(entry->site, entry->param32),
                         entry->stage_time - entry->begin, 1};

    for (; index < entry->stage_count; index++) {
        uint32_t site = entry->stage_sites[index];
        uint64_t ticks = entry->stage_ticks[index];

        if ((links[index].site != site &&
             !update_link(&context->items, &links[index], request.key, site)) ||
            !try_add_stage(&links[index], request.lifetime, ticks)) {
            add_stage_slow(context, request, site,
                           index ? entry->stage_sites[index - 1] : entry->site, ticks);
        }
    }
    ucsprof_inflight_free(&ucsprof_inflight_table, &context->inflight, entry);
    ucsprof_context_exit(context);
}

/* `accumulator` is the request's LIFETIME one, or nullptr. */
[[gnu::noinline]] static void finish_slow_and_exit(ucsprof_thread_context_t *context,
                                                   ucsprof_inflight_entry_t *entry,
                                                   ucsprof_accumulator_t *accumulator)
{
    if (accumulator != nullptr && accumulator->stage_links == nullptr) {
        accumulator->stage_links = ucsprof_items_add_private(
            &context->items, UCSPROF_STAGES_PER_ENTRY * sizeof(stage_link_t));
    }
    ucsprof_request_finish(context, entry);
    ucsprof_context_exit(context);
}

UCSPROF_HOT void add_stages_and_exit(ucsprof_thread_context_t *context,
                                     ucsprof_inflight_entry_t *entry, stage_link_t *links,
                                     uint64_t lifetime)
{
    size_t count = entry->stage_count;

#pragma GCC unroll 5
    for (size_t index = 0; index < UCSPROF_STAGES_PER_ENTRY; index++) {
        if (UNLIKELY(links[index].site != entry->stage_sites[index]) ||
            UNLIKELY(!try_add_stage(&links[index], lifetime, entry->stage_ticks[index]))) {
            finish_stages_and_exit(context, entry, links, index);
            return;
        }
        if (index + 1 == count) {
            break;
        }
    }
    if (ucsprof_inflight_has_surplus(&ucsprof_inflight_table, &context->inflight)) {
        finish_stages_and_exit(context, entry, links, UCSPROF_STAGES_PER_ENTRY);
        return;
    }
    ucsprof_inflight_push(&context->inflight, entry);
    ucsprof_context_exit(context);
}

[[gnu::noinline]] static void add_long_stages_and_exit(ucsprof_thread_context_t *context,
                                                       ucsprof_inflight_entry_t *entry,
                                                       stage_link_t *links, uint64_t lifetime)
{
    add_stages_and_exit(context, entry, links, lifetime);
}

void ucsprof_request_finish_and_exit(ucsprof_thread_context_t *context,
                                     ucsprof_inflight_entry_t *entry)
{
    ucsprof_accumulator_t *accumulator = ucsprof_items_find_recent(
        &context->items, ucsprof_make_lifetime_key(entry->site, entry->param32));
    uint64_t lifetime = entry->stage_time - entry->begin;
    stage_link_t *links;

    if (UNLIKELY(accumulator == nullptr) || UNLIKELY(entry->next_stages != 0) ||
        UNLIKELY((links = accumulator->stage_links) == nullptr) ||
        !ucsprof_interval_try_add(accumulator, lifetime)) {
        finish_slow_and_exit(context, entry, accumulator);
    } else if (LIKELY(lifetime < UCSPROF_SHORT_LIMIT)) {
        add_stages_and_exit(context, entry, links, lifetime);
    } else {
        add_long_stages_and_exit(context, entry, links, lifetime);
    }
}
