/* Orders the values of a counter, which are the bits of the type that the accumulator kind `kind`
 * names. They are compared as integers: comparing a NaN would trap in a host that has enabled
 * FE_INVALID. */
#ifndef UCSPROF_FORMAT_COUNTER_VALUE_H
#define UCSPROF_FORMAT_COUNTER_VALUE_H

#include "format/fields.h"

#include <stdint.h>

[[gnu::always_inline]] static inline bool ucsprof_counter_is_nan(unsigned kind, uint64_t bits)
{
    return kind == UCSPROF_ACCUMULATOR_OF_DOUBLE && bits << 1 > UINT64_C(0x7ff) << 53;
}

/* Maps a value to a signed integer of the same order. The mapping is its own inverse. */
[[gnu::always_inline]] static inline int64_t ucsprof_counter_get_sort_key(unsigned kind,
                                                                          uint64_t bits)
{
    if (kind == UCSPROF_ACCUMULATOR_OF_UNSIGNED) {
        return (int64_t)(bits ^ UINT64_C(1) << 63);
    }
    return (int64_t)(kind == UCSPROF_ACCUMULATOR_OF_DOUBLE && bits >> 63 ? bits ^ INT64_MAX : bits);
}

/* Extends the range from *min to *max by the one from `low` to `high`. A range is NaN only while
 * every value has been NaN. */
[[gnu::always_inline]] static inline void ucsprof_counter_merge_range(unsigned kind, uint64_t *min,
                                                                      uint64_t *max, uint64_t low,
                                                                      uint64_t high)
{
    if (ucsprof_counter_is_nan(kind, *min)) {
        *min = low;
        *max = high;
    } else if (!ucsprof_counter_is_nan(kind, low)) {
        if (ucsprof_counter_get_sort_key(kind, low) < ucsprof_counter_get_sort_key(kind, *min)) {
            *min = low;
        }
        if (ucsprof_counter_get_sort_key(kind, high) > ucsprof_counter_get_sort_key(kind, *max)) {
            *max = high;
        }
    }
}

#endif
