/* The range of a counter's accumulator. Values are the bits of the type that `kind` names. */
#ifndef UCSPROF_RUNTIME_BUFFERS_COUNTER_H
#define UCSPROF_RUNTIME_BUFFERS_COUNTER_H

#include "format/counter_value.h"
#include "format/live_items.h"
#include "runtime/base/atomics.h"

#include <sys/param.h>

/* Extends the range of the whole run. */
UCSPROF_HOT void ucsprof_counter_extend_range(ucsprof_accumulator_t *accumulator, unsigned kind,
                                              uint64_t min, uint64_t max)
{
    if (UNLIKELY(accumulator->count == 0)) {
        accumulator->min = min;
        accumulator->max = max;
    } else {
        ucsprof_counter_merge_range(kind, &accumulator->min, &accumulator->max, min, max);
    }
}

/* Extends the range of the history's open interval. */
UCSPROF_HOT void ucsprof_counter_extend_interval(ucsprof_accumulator_t *accumulator, unsigned kind,
                                                 uint64_t bits)
{
    int64_t sort_key = ucsprof_counter_get_sort_key(kind, bits);

    if (!ucsprof_counter_is_nan(kind, bits)) {
        accumulator->interval_min = MIN(accumulator->interval_min, sort_key);
        accumulator->interval_max = MAX(accumulator->interval_max, sort_key);
    }
}

static inline void ucsprof_counter_clear_interval(ucsprof_accumulator_t *accumulator)
{
    accumulator->interval_min = INT64_MAX;
    accumulator->interval_max = INT64_MIN;
}

/* If false, the next value takes the slow path, which opens an interval of the history. */
UCSPROF_HOT bool ucsprof_counter_has_interval(const ucsprof_accumulator_t *accumulator)
{
    return LIKELY(accumulator->interval_min <= accumulator->interval_max);
}

/* Does not change the count. A counter's `total` is the time of its last value. */
UCSPROF_HOT void ucsprof_counter_set_value(ucsprof_accumulator_t *accumulator, unsigned kind,
                                           uint64_t bits, uint64_t time)
{
    int64_t sort_key = ucsprof_counter_get_sort_key(kind, bits);

    if (sort_key < accumulator->interval_min || sort_key > accumulator->interval_max) {
        ucsprof_counter_extend_range(accumulator, kind, bits, bits);
        ucsprof_counter_extend_interval(accumulator, kind, bits);
    }
    accumulator->last = bits;
    accumulator->total = time;
}

#endif
