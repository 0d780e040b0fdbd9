/* Allocates, merges and clears the groups of histograms. */
#include "runtime/buffers/histogram.h"

/* A group takes its key and its counts. */
constexpr unsigned GROUP_WORDS = 1 + UCSPROF_GROUP_BUCKETS;

static_assert(sizeof(ucsprof_group_t) == GROUP_WORDS * sizeof(uint64_t));

/* Shared by the accumulators that have no histogram yet. A site that runs once never needs one. */
static ucsprof_group_t *empty_groups[UCSPROF_GROUPS];

#define LOWEST_VALUE(group, index) \
    ((group) == 0 ? (index) : (UCSPROF_GROUP_BUCKETS + (index)) << (group) >> 1)
#define BUCKET(group, index)                                               \
    [LOWEST_VALUE(group, index)... LOWEST_VALUE(group, (index) + 1) - 1] = \
        sizeof(empty_groups) / sizeof(uint64_t) + (size_t)(group) * GROUP_WORDS + 1 + (index)
#define FOUR_BUCKETS(group, index)                                                \
    BUCKET(group, index), BUCKET(group, (index) + 1), BUCKET(group, (index) + 2), \
        BUCKET(group, (index) + 3)
#define GROUP(group) \
    FOUR_BUCKETS(group, 0), FOUR_BUCKETS(group, 4), FOUR_BUCKETS(group, 8), FOUR_BUCKETS(group, 12)

const uint8_t ucsprof_short_bucket_offsets[UCSPROF_SHORT_LIMIT] = {
    GROUP(0), GROUP(1), GROUP(2), GROUP(3), GROUP(4), GROUP(5), GROUP(6), GROUP(7)};

void ucsprof_histogram_init(ucsprof_accumulator_t *accumulator)
{
    accumulator->groups = empty_groups;
}

static ucsprof_group_t *add_group(ucsprof_items_t *items, const ucsprof_accumulator_t *accumulator,
                                  unsigned index)
{
    return ucsprof_items_add(items,
                             ucsprof_make_key(UCSPROF_ITEM_GROUP, 0, accumulator->ref, index),
                             sizeof(ucsprof_group_t), nullptr);
}

/* Replaces the list with a copy that has `short_group_count` groups after it. */
static bool replace_list(ucsprof_items_t *items, ucsprof_accumulator_t *accumulator,
                         unsigned short_group_count)
{
    ucsprof_group_t **groups;

    if (!ucsprof_items_reserve(items, (uint32_t)(sizeof(uint64_t) + sizeof(empty_groups) +
                                                 short_group_count * sizeof(ucsprof_group_t)))) {
        return false;
    }
    groups = (ucsprof_group_t **)ucsprof_items_add_private(items, sizeof(empty_groups));
    for (unsigned index = 0; index < UCSPROF_GROUPS; index++) {
        groups[index] = index < short_group_count ? add_group(items, accumulator, index)
                                                  : accumulator->groups[index];
    }
    RELEASE(accumulator->groups, groups);
    return true;
}

bool ucsprof_histogram_add_short_groups(ucsprof_items_t *items, ucsprof_accumulator_t *accumulator)
{
    return ucsprof_histogram_has_short_groups(accumulator) ||
           replace_list(items, accumulator, UCSPROF_SHORT_GROUP_COUNT);
}

/* Finds or creates the group. Returns nullptr if there is no space. */
static ucsprof_group_t *get_group(ucsprof_items_t *items, ucsprof_accumulator_t *accumulator,
                                  unsigned index)
{
    if (index < UCSPROF_SHORT_GROUP_COUNT) {
        ucsprof_histogram_add_short_groups(items, accumulator);
    } else if (accumulator->groups[index] == nullptr &&
               (accumulator->groups != empty_groups || replace_list(items, accumulator, 0))) {
        accumulator->groups[index] = add_group(items, accumulator, index);
    }
    return accumulator->groups[index];
}

void ucsprof_histogram_add(ucsprof_items_t *items, ucsprof_accumulator_t *accumulator,
                           uint64_t value, uint64_t weight)
{
    unsigned bucket = ucsprof_get_bucket(value);
    ucsprof_group_t *group = (int64_t)value < 0
                                 ? nullptr
                                 : get_group(items, accumulator, bucket / UCSPROF_GROUP_BUCKETS);

    if (group != nullptr) {
        group->counts[bucket % UCSPROF_GROUP_BUCKETS] += weight;
    }
}

bool ucsprof_group_is_empty(const ucsprof_group_t *group)
{
    uint64_t bits = 0;

    for (unsigned i = 0; group != nullptr && i < UCSPROF_GROUP_BUCKETS; i++) {
        bits |= group->counts[i];
    }
    return bits == 0;
}

void ucsprof_histogram_merge(ucsprof_items_t *items, ucsprof_accumulator_t *accumulator,
                             const ucsprof_accumulator_t *source)
{
    for (unsigned index = 0; source->groups != empty_groups && index < UCSPROF_GROUPS; index++) {
        ucsprof_group_t *group = ucsprof_group_is_empty(source->groups[index])
                                     ? nullptr
                                     : get_group(items, accumulator, index);

        for (unsigned i = 0; group != nullptr && i < UCSPROF_GROUP_BUCKETS; i++) {
            group->counts[i] += source->groups[index]->counts[i];
        }
    }
}

void ucsprof_histogram_clear(ucsprof_accumulator_t *accumulator)
{
    for (unsigned i = 0; accumulator->groups != empty_groups && i < UCSPROF_GROUPS; i++) {
        if (accumulator->groups[i] != nullptr) {
            memset(accumulator->groups[i]->counts, 0, sizeof(accumulator->groups[i]->counts));
        }
    }
}
