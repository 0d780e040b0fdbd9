/* Keeps the slowest call of each period, and merges periods as they age. */
#include "runtime/buffers/period_calls.h"

#include <float.h>
#include <string.h>
#include <sys/param.h>

void ucsprof_slowest_call_store(ucsprof_slowest_call_t **target, ucsprof_items_t *items,
                                uint64_t key, const ucsprof_slowest_call_t *call)
{
    ucsprof_slowest_call_t copy = *call;

    copy.is_valid = false;
    if (*target == nullptr &&
        (*target = ucsprof_items_add(items, key, sizeof(copy), nullptr)) == nullptr) {
        return;
    }
    /* If the process is killed here, the item is invalid, not a mixture of two calls. */
    STORE((*target)->is_valid, false);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    memcpy(&(*target)->begin, &copy.begin, sizeof(copy) - offsetof(ucsprof_slowest_call_t, begin));
    RELEASE((*target)->is_valid, true);
}

/* Returns 0 for a period without a call. */
static uint64_t get_duration(const ucsprof_slowest_call_t *call)
{
    return call != nullptr && call->is_valid ? call->duration + 1 : 0;
}

static void invalidate_call(ucsprof_slowest_call_t *call)
{
    if (call != nullptr) {
        STORE(call->is_valid, false);
    }
}

/* Returns the index of the first of the two adjacent periods whose merge loses least: the duration
 * of the call that it drops, times the length of the merged period relative to its age. */
static unsigned find_periods_to_merge(const ucsprof_period_calls_t *periods, uint32_t second)
{
    double min_loss = DBL_MAX;
    unsigned best = 0;

    for (unsigned i = 0; i + 2 < periods->count; i++) {
        uint64_t dropped =
            MIN(get_duration(periods->calls[i]), get_duration(periods->calls[i + 1]));
        double loss = (double)dropped * (periods->begins[i + 2] - periods->begins[i]) /
                      (second - periods->begins[i + 2]);

        if (loss < min_loss) {
            min_loss = loss;
            best = i;
        }
    }
    return best;
}

/* Leaves the item of the shorter call in the last element, which is then unused. */
static void merge_periods(ucsprof_period_calls_t *periods, unsigned index)
{
    ucsprof_slowest_call_t **calls = periods->calls;
    bool keeps_first = get_duration(calls[index]) > get_duration(calls[index + 1]);
    ucsprof_slowest_call_t *shorter = calls[index + keeps_first];

    calls[index] = calls[index + !keeps_first];
    periods->count--;
    for (unsigned i = index + 1; i < periods->count; i++) {
        calls[i] = calls[i + 1];
        periods->begins[i] = periods->begins[i + 1];
    }
    calls[periods->count] = shorter;
    invalidate_call(shorter);
}

static ucsprof_period_calls_t *create_periods(ucsprof_items_t *items,
                                              const ucsprof_accumulator_t *accumulator,
                                              uint32_t first_second)
{
    ucsprof_period_calls_t *periods = ucsprof_items_add_private(items, sizeof(*periods));

    if (periods != nullptr) {
        periods->begins[periods->count++] = first_second;
        for (unsigned i = 0; i < UCSPROF_SLOWEST_CALL_COUNT; i++) {
            if (get_duration(accumulator->slowest_calls[i]) > 0) {
                ucsprof_period_calls_offer(periods, items, UCSPROF_KEY_SITE(accumulator->key),
                                           accumulator->slowest_calls[i]);
            }
        }
    }
    return periods;
}

void ucsprof_period_calls_start(ucsprof_period_calls_t **periods, ucsprof_items_t *items,
                                const ucsprof_accumulator_t *accumulator, uint32_t first_second,
                                uint32_t second)
{
    if (accumulator->slowest_calls[0] == nullptr ||
        (*periods == nullptr &&
         (*periods = create_periods(items, accumulator, first_second)) == nullptr) ||
        second <= (*periods)->begins[(*periods)->count - 1]) {
        return;
    }
    if ((*periods)->count == UCSPROF_PERIOD_COUNT) {
        merge_periods(*periods, find_periods_to_merge(*periods, second));
    }
    (*periods)->begins[(*periods)->count++] = second;
}

void ucsprof_period_calls_offer(ucsprof_period_calls_t *periods, ucsprof_items_t *items,
                                uint32_t site, const ucsprof_slowest_call_t *call)
{
    if (periods != nullptr && call->duration >= get_duration(periods->calls[periods->count - 1])) {
        ucsprof_slowest_call_store(&periods->calls[periods->count - 1], items,
                                   ucsprof_make_key(UCSPROF_ITEM_PERIOD_CALL, 0, site, 0), call);
    }
}

[[gnu::no_sanitize("thread")]] void
ucsprof_period_calls_clear(const ucsprof_period_calls_t *periods)
{
    for (unsigned i = 0; periods != nullptr && i < UCSPROF_PERIOD_COUNT; i++) {
        invalidate_call(periods->calls[i]);
    }
}
