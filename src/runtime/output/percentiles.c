/* Percentiles by nearest rank, for ucsprof_measure(). */
#include "runtime/output/percentiles.h"

#include "runtime/state/lock.h"

#include <string.h>

static_assert(UCSPROF_GROUPS <= 64, "used_groups has a bit for each");

static uint64_t *get_group_counts(ucsprof_merged_histogram_t *histogram, unsigned index)
{
    if (!(histogram->used_groups >> index & 1)) {
        histogram->used_groups |= UINT64_C(1) << index;
        memset(histogram->counts[index], 0, sizeof(histogram->counts[index]));
    }
    return histogram->counts[index];
}

/* Reads each word once. A group is zero when it is linked, and is freed only under the lock. */
[[gnu::no_sanitize("thread")]] void
ucsprof_merged_histogram_add(ucsprof_merged_histogram_t *histogram,
                             const ucsprof_accumulator_t *accumulator)
{
    ucsprof_group_t *const *groups = accumulator->groups;
    uint64_t last = accumulator->last;
    unsigned last_bucket = ucsprof_get_bucket(last);

    ASSERT_LOCK_HELD();
    if (last == UCSPROF_NO_VALUE) {
        return;
    }
    /* The latest duration enters the accumulator's histogram only with the next one. */
    get_group_counts(histogram,
                     last_bucket / UCSPROF_GROUP_BUCKETS)[last_bucket % UCSPROF_GROUP_BUCKETS]++;
    histogram->weight++;
    for (unsigned index = 0; index < UCSPROF_GROUPS; index++) {
        const ucsprof_group_t *group = groups[index];
        uint64_t *counts = group ? get_group_counts(histogram, index) : nullptr;

        for (unsigned i = 0; counts != nullptr && i < UCSPROF_GROUP_BUCKETS; i++) {
            uint64_t count = group->counts[i];

            counts[i] += count;
            histogram->weight += count;
        }
    }
}

uint64_t ucsprof_merged_histogram_get_permille(const ucsprof_merged_histogram_t *histogram,
                                               unsigned permille)
{
    /* The ceiling of weight * permille / 1000, without overflow. */
    uint64_t rank =
        histogram->weight / 1000 * permille + (histogram->weight % 1000 * permille + 999) / 1000;
    uint64_t cumulative_weight = 0;

    for (uint64_t groups = histogram->used_groups; groups != 0; groups &= groups - 1) {
        unsigned index = (unsigned)__builtin_ctzll(groups);

        for (unsigned i = 0; i < UCSPROF_GROUP_BUCKETS; i++) {
            cumulative_weight += histogram->counts[index][i];
            if (cumulative_weight >= rank) {
                return ucsprof_get_bucket_midpoint(index * UCSPROF_GROUP_BUCKETS + i);
            }
        }
    }
    return 0;
}
