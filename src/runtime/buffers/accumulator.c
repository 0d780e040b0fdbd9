/* The slow paths of accumulators. */
#include "runtime/buffers/accumulator.h"

#include "runtime/buffers/counter.h"
#include "runtime/buffers/history_cursor.h"
#include "runtime/state/trigger.h"

#include <sys/param.h>

ucsprof_accumulator_t *ucsprof_accumulator_create(ucsprof_items_t *items, uint64_t key)
{
    uint32_t ref;
    ucsprof_accumulator_t *accumulator =
        ucsprof_items_reserve_slot(items)
            ? ucsprof_items_add(items, key, sizeof(*accumulator), &ref)
            : nullptr;

    if (accumulator != nullptr) {
        accumulator->min = accumulator->last = UCSPROF_NO_VALUE;
        ucsprof_histogram_init(accumulator);
        if (ucsprof_key_is_counter(key)) {
            ucsprof_counter_clear_interval(accumulator);
        }
        RELEASE(accumulator->ref, ref);
        ucsprof_items_insert(items, accumulator);
    }
    return accumulator;
}

/* The fast paths add to the short groups without testing for them. */
static bool lacks_short_groups(const ucsprof_accumulator_t *accumulator)
{
    return accumulator->min < UCSPROF_SHORT_LIMIT &&
           !ucsprof_histogram_has_short_groups(accumulator);
}

void ucsprof_accumulator_add(ucsprof_items_t *items, ucsprof_accumulator_t *accumulator,
                             uint64_t duration, uint64_t weight)
{
    uint64_t previous = accumulator->last;
    /* The fast path indexes the groups by `last`, so it must not be negative. */
    uint64_t last = MIN(duration, (uint64_t)INT64_MAX >> 1);

    if (last < UCSPROF_SHORT_LIMIT && previous != UCSPROF_NO_VALUE &&
        !ucsprof_histogram_add_short_groups(items, accumulator)) {
        accumulator->threshold = 0;
    }
    ucsprof_histogram_add(items, accumulator, previous, 1);
    if (weight > 1) {
        ucsprof_histogram_add(items, accumulator, duration, weight - 1);
        accumulator->weight_excess += weight * (weight - 1);
    }
    accumulator->min = MIN(accumulator->min, last);
    accumulator->last = last;
}

/* Returns the first unused element of slowest_calls, or else the one with the shortest call. */
static ucsprof_slowest_call_t **find_replaceable_call(ucsprof_accumulator_t *accumulator)
{
    ucsprof_slowest_call_t **calls = accumulator->slowest_calls;
    ucsprof_slowest_call_t **shortest = calls;

    for (ucsprof_slowest_call_t **call = calls; call < calls + UCSPROF_SLOWEST_CALL_COUNT; call++) {
        if (*call == nullptr || !(*call)->is_valid) {
            return call;
        }
        shortest = (*call)->duration < (*shortest)->duration ? call : shortest;
    }
    return shortest;
}

uint64_t ucsprof_accumulator_update_max(ucsprof_accumulator_t *accumulator, uint64_t duration)
{
    const ucsprof_cursor_t *cursor = ucsprof_accumulator_get_cursor(accumulator);

    accumulator->max = MAX(accumulator->max, duration);
    if (cursor != nullptr) {
        cursor->checkpoint->max = MAX(cursor->checkpoint->max, duration);
    }
    if (lacks_short_groups(accumulator)) {
        return 0;
    }
    if (cursor != nullptr) {
        return cursor->checkpoint->max + 1;
    }
    /* The next call replaces a tag of one second with a cursor. */
    return UCSPROF_TAG_WIDTH(accumulator->history_word) == 1 ? 0 : accumulator->max + 1;
}

void ucsprof_accumulator_rank(ucsprof_items_t *items, ucsprof_accumulator_t *accumulator,
                              const ucsprof_slowest_call_t *call)
{
    const ucsprof_cursor_t *cursor = ucsprof_accumulator_get_cursor(accumulator);
    ucsprof_slowest_call_t **target = find_replaceable_call(accumulator);
    uint64_t threshold = ucsprof_accumulator_update_max(accumulator, call->duration);
    uint32_t site = UCSPROF_KEY_SITE(accumulator->key);

    if (cursor != nullptr) {
        ucsprof_period_calls_offer(cursor->period_calls, items, site, call);
    }
    if (*target == nullptr || !(*target)->is_valid || call->duration > (*target)->duration) {
        ucsprof_slowest_call_store(target, items,
                                   ucsprof_make_key(UCSPROF_ITEM_SLOWEST_CALL, 0, site, 0), call);
        target = find_replaceable_call(accumulator);
    }
    accumulator->threshold =
        *target != nullptr && (*target)->is_valid && accumulator->last != UCSPROF_NO_VALUE
            ? ucsprof_trigger_limit_threshold(MIN((*target)->duration + 1, threshold))
            : 0;
}

static void merge_values(ucsprof_accumulator_t *accumulator, const ucsprof_accumulator_t *source)
{
    ucsprof_counter_extend_range(accumulator, UCSPROF_KEY_KIND(accumulator->key), source->min,
                                 source->max);
    if (source->total >= accumulator->total) {
        accumulator->total = source->total;
        accumulator->last = source->last;
    }
}

static void merge_durations(ucsprof_items_t *items, ucsprof_accumulator_t *accumulator,
                            const ucsprof_accumulator_t *source)
{
    ucsprof_histogram_merge(items, accumulator, source);
    if (source->last != UCSPROF_NO_VALUE) {
        ucsprof_accumulator_add(items, accumulator, source->last, 1);
    }
    accumulator->total += source->total;
    accumulator->self += source->self;
    accumulator->min = MIN(accumulator->min, source->min);
    accumulator->max = MAX(accumulator->max, source->max);
    if (UCSPROF_KEY_KIND(accumulator->key) == UCSPROF_ACCUMULATOR_OF_STAGE) {
        accumulator->previous_stage = accumulator->previous_stage ?: source->previous_stage;
    } else {
        accumulator->suspended += source->suspended;
    }
}

void ucsprof_accumulator_merge(ucsprof_items_t *items, ucsprof_accumulator_t *accumulator,
                               const ucsprof_accumulator_t *source)
{
    if (!ucsprof_key_is_counter(accumulator->key)) {
        merge_durations(items, accumulator, source);
    } else if (source->count > 0) {
        merge_values(accumulator, source);
    }
    accumulator->count += source->count;
    accumulator->reset_state |= source->reset_state;
    accumulator->mismatched += source->mismatched;
    accumulator->variance += source->variance;
    accumulator->weight_excess += source->weight_excess;
    ucsprof_amounts_add(&accumulator->amounts, &source->amounts);
}

void ucsprof_accumulator_clear(ucsprof_accumulator_t *accumulator)
{
    accumulator->count = accumulator->total = accumulator->self = 0;
    accumulator->threshold = accumulator->max = accumulator->weight_excess = 0;
    accumulator->mismatched = accumulator->suspended = 0;
    accumulator->min = accumulator->last = UCSPROF_NO_VALUE;
    accumulator->amounts = (ucsprof_amounts_t){};
    accumulator->variance = 0;
    accumulator->reset_state = UCSPROF_RESET_NONE;
    /* Also clears the other members of the union. Links stay valid, and own their memory. */
    if (UCSPROF_KEY_KIND(accumulator->key) != UCSPROF_ACCUMULATOR_OF_LIFETIME) {
        accumulator->frame_begin = 0;
    }
    if (ucsprof_key_is_counter(accumulator->key)) {
        ucsprof_counter_clear_interval(accumulator);
    }
    ucsprof_history_clear(accumulator);
    ucsprof_histogram_clear(accumulator);
    for (unsigned i = 0; i < UCSPROF_SLOWEST_CALL_COUNT; i++) {
        if (accumulator->slowest_calls[i] != nullptr) {
            accumulator->slowest_calls[i]->is_valid = false;
        }
    }
}
