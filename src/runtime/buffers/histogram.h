/* The histogram of an accumulator: a list of pointers to groups of buckets, which are allocated on
 * first use. Values are in ticks.
 *
 * The groups of the short values are allocated all at once, directly after the list. So their
 * buckets are found by one table lookup, without reading the list. */
#ifndef UCSPROF_RUNTIME_BUFFERS_HISTOGRAM_H
#define UCSPROF_RUNTIME_BUFFERS_HISTOGRAM_H

#include "runtime/buffers/items.h"

#pragma GCC visibility push(hidden)

constexpr unsigned UCSPROF_SHORT_GROUP_COUNT = 8;
constexpr uint64_t UCSPROF_SHORT_LIMIT = UCSPROF_GROUP_BUCKETS << (UCSPROF_SHORT_GROUP_COUNT - 1);

/* By value below UCSPROF_SHORT_LIMIT: the offset of its bucket from the list, in words. */
extern const uint8_t ucsprof_short_bucket_offsets[UCSPROF_SHORT_LIMIT];

/* For a `value` from 1 to 2^53, returns its exponent plus 1023, followed by `mantissa_bits` bits.
 * They are those of a double, whose conversion is faster than x86-64's microcoded BSR. */
UCSPROF_HOT size_t ucsprof_get_log_linear_index(uint64_t value, unsigned mantissa_bits)
{
#ifdef __x86_64__
    double converted = (double)(int64_t)value;
    uint64_t bits;

    memcpy(&bits, &converted, sizeof(bits));
#else
    uint64_t zero_count = (uint64_t)__builtin_clzll(value);
    uint64_t bits = (1023 + 63 - zero_count) << 52 | value << zero_count << 1 >> 12;
#endif
    return bits >> (52 - mantissa_bits);
}

UCSPROF_HOT unsigned ucsprof_get_log2_fast(uint64_t value)
{
    return (unsigned)ucsprof_get_log_linear_index(value, 0) - 1023;
}

static inline bool ucsprof_histogram_has_short_groups(const ucsprof_accumulator_t *accumulator)
{
    return accumulator->groups[0] != nullptr;
}

/* Returns the count of the bucket of `value`, or nullptr if its group is not allocated. `value` is
 * below 2^53. If it is short, the histogram must have the short groups. */
UCSPROF_HOT uint64_t *ucsprof_histogram_find_bucket(const ucsprof_accumulator_t *accumulator,
                                                    uint64_t value)
{
    ucsprof_group_t *group;
    uint64_t *count;
    size_t index;

    if (LIKELY(value < UCSPROF_SHORT_LIMIT)) {
        count = (uint64_t *)(void *)accumulator->groups + ucsprof_short_bucket_offsets[value];
        if (count == nullptr) {
            unreachable();
        }
        return count;
    }
    index = ucsprof_get_log_linear_index(value, UCSPROF_GROUP_BITS);
    group = accumulator->groups[index / UCSPROF_GROUP_BUCKETS - (1022 + UCSPROF_GROUP_BITS)];
    return LIKELY(group != nullptr) ? &group->counts[index % UCSPROF_GROUP_BUCKETS] : nullptr;
}

/* Gives a new accumulator an empty histogram, which takes no space. */
void ucsprof_histogram_init(ucsprof_accumulator_t *accumulator);

/* Allocates the short groups if needed. Returns false if there is no space. */
bool ucsprof_histogram_add_short_groups(ucsprof_items_t *items, ucsprof_accumulator_t *accumulator);

/* Adds `weight` to the bucket of `value`. Ignores UCSPROF_NO_VALUE. */
void ucsprof_histogram_add(ucsprof_items_t *items, ucsprof_accumulator_t *accumulator,
                           uint64_t value, uint64_t weight);

/* Adds the counts of `source`, which belongs to another arena. */
void ucsprof_histogram_merge(ucsprof_items_t *items, ucsprof_accumulator_t *accumulator,
                             const ucsprof_accumulator_t *source);

void ucsprof_histogram_clear(ucsprof_accumulator_t *accumulator);

/* `group` may be nullptr. */
bool ucsprof_group_is_empty(const ucsprof_group_t *group);

#pragma GCC visibility pop

#endif
