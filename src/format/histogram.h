/* Log-linear buckets for durations in ticks: exact below 32, then 16 per power of two. A
 * bucket's midpoint is within 3.2% of any value in it. */
#ifndef UCSPROF_FORMAT_HISTOGRAM_H
#define UCSPROF_FORMAT_HISTOGRAM_H

#include <stdint.h>

constexpr int UCSPROF_GROUP_BITS = 4;
constexpr unsigned UCSPROF_GROUP_BUCKETS = 1U << UCSPROF_GROUP_BITS;
constexpr unsigned UCSPROF_GROUPS = 61;
constexpr unsigned UCSPROF_BUCKETS = UCSPROF_GROUPS * UCSPROF_GROUP_BUCKETS;

static inline unsigned ucsprof_get_bucket(uint64_t value)
{
    unsigned shift =
        (63 ^ (unsigned)__builtin_clzll(value | UCSPROF_GROUP_BUCKETS)) - UCSPROF_GROUP_BITS;

    return (shift << UCSPROF_GROUP_BITS) + (unsigned)(value >> shift);
}

/* The base-2 logarithm of the bucket's width. */
static inline unsigned ucsprof_get_bucket_shift(unsigned bucket)
{
    return bucket < UCSPROF_GROUP_BUCKETS ? 0 : (bucket >> UCSPROF_GROUP_BITS) - 1;
}

static inline uint64_t ucsprof_get_bucket_midpoint(unsigned bucket)
{
    unsigned shift = ucsprof_get_bucket_shift(bucket);
    uint64_t lowest = (uint64_t)(bucket - (shift << UCSPROF_GROUP_BITS)) << shift;

    return lowest + ((UINT64_C(1) << shift) >> 1);
}

#endif
