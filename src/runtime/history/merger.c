/* Groups history entries in a hash table, and adds them up. */
#include "runtime/history/merger.h"

#include "format/counter_value.h"
#include "format/live_items.h"
#include "runtime/base/memory.h"

#include <sys/param.h>

constexpr uint32_t NO_MEMBER = UINT32_MAX;

typedef struct ucsprof_merger_member {
    const uint8_t *bytes;
    uint32_t next; /* index, or NO_MEMBER */
} member_t;

typedef struct ucsprof_merger_group {
    uint64_t key;
    uint32_t begin;
    uint32_t end;
    uint32_t first_member; /* of those that are not merged yet */
    uint32_t slot;
    uint64_t reset_count;
} group_t;

/* The sum of the current group. `counts` is all zero between groups. */
typedef struct ucsprof_merger_memory {
    ucsprof_history_entry_t sum;
    unsigned first_bucket; /* with end_bucket, the range of `counts` that is in use */
    unsigned end_bucket;
    uint64_t counts[UCSPROF_BUCKETS];
    uint8_t histogram[UCSPROF_HISTORY_HISTOGRAM_MAX];
} memory_t;

bool ucsprof_merger_start(ucsprof_merger_t *merger, size_t entry_count)
{
    size_t capacity = (size_t)2 << (63 - __builtin_clzll(entry_count | 1));
    size_t size =
        sizeof(memory_t) + capacity * (sizeof(member_t) + sizeof(group_t) + 2 * sizeof(uint32_t));

    if (size > merger->memory_size) {
        if (merger->memory != nullptr) {
            munmap(merger->memory, merger->memory_size);
        }
        merger->memory = ucsprof_map_private(size, MADV_DONTFORK);
        merger->memory_size = merger->memory ? size : 0;
        if (merger->memory == nullptr) {
            return false;
        }
        merger->members = (member_t *)(merger->memory + 1);
        merger->groups = (group_t *)(merger->members + capacity);
        merger->slots = (uint32_t *)(merger->groups + capacity);
    }
    merger->slot_mask = (uint32_t)(2 * capacity - 1);
    merger->member_count = merger->group_count = merger->group_index = merger->merged_count = 0;
    return true;
}

/* A slot is in use only if its group refers back to it, so the table never needs clearing. */
static group_t *find_or_add_group(ucsprof_merger_t *merger, group_t group)
{
    group.slot = (uint32_t)ucsprof_mix(ucsprof_mix(0, group.key), group.begin);
    for (;; group.slot++) {
        uint32_t index = merger->slots[group.slot &= merger->slot_mask];
        group_t *found = &merger->groups[MIN(index, merger->group_count)];

        if (index >= merger->group_count || found->slot != group.slot) {
            merger->slots[group.slot] = merger->group_count;
            merger->groups[merger->group_count] = group;
            return &merger->groups[merger->group_count++];
        }
        if (found->key == group.key && found->begin == group.begin && found->end == group.end &&
            found->reset_count == group.reset_count) {
            return found;
        }
    }
}

void ucsprof_merger_add(ucsprof_merger_t *merger, const uint8_t *bytes,
                        const ucsprof_history_entry_t *entry, uint64_t width)
{
    const uint64_t *numbers = entry->numbers;
    uint64_t begin = numbers[UCSPROF_HISTORY_BEGIN];
    group_t *group = find_or_add_group(
        merger, (group_t){.key = ucsprof_make_key((unsigned)numbers[UCSPROF_HISTORY_KIND],
                                                  (unsigned)numbers[UCSPROF_HISTORY_CLASS],
                                                  (uint32_t)numbers[UCSPROF_HISTORY_SITE],
                                                  (uint32_t)numbers[UCSPROF_HISTORY_STAGE]),
                          .begin = (uint32_t)(begin - begin % width),
                          .end = (uint32_t)roundup(begin + numbers[UCSPROF_HISTORY_WIDTH], width),
                          .first_member = NO_MEMBER,
                          .reset_count = numbers[UCSPROF_HISTORY_RESET_COUNT]});

    merger->members[merger->member_count] = (member_t){bytes, group->first_member};
    group->first_member = merger->member_count++;
}

static void add_numbers(uint64_t *sum, const uint64_t *numbers)
{
    unsigned kind = (unsigned)numbers[UCSPROF_HISTORY_KIND];

    sum[UCSPROF_HISTORY_COUNT] += numbers[UCSPROF_HISTORY_COUNT];
    if (!ucsprof_accumulator_kind_is_counter(kind)) {
        sum[UCSPROF_HISTORY_TOTAL] += numbers[UCSPROF_HISTORY_TOTAL];
        sum[UCSPROF_HISTORY_SELF] += numbers[UCSPROF_HISTORY_SELF];
        sum[UCSPROF_HISTORY_WEIGHT_EXCESS] += numbers[UCSPROF_HISTORY_WEIGHT_EXCESS];
        sum[UCSPROF_HISTORY_MAX] = MAX(sum[UCSPROF_HISTORY_MAX], numbers[UCSPROF_HISTORY_MAX]);
        return;
    }
    ucsprof_counter_merge_range(kind, &sum[UCSPROF_HISTORY_MIN], &sum[UCSPROF_HISTORY_MAX],
                                numbers[UCSPROF_HISTORY_MIN], numbers[UCSPROF_HISTORY_MAX]);
    if (numbers[UCSPROF_HISTORY_TOTAL] > sum[UCSPROF_HISTORY_TOTAL]) {
        sum[UCSPROF_HISTORY_TOTAL] = numbers[UCSPROF_HISTORY_TOTAL];
        sum[UCSPROF_HISTORY_LAST] = numbers[UCSPROF_HISTORY_LAST];
    }
}

static void add_histogram(memory_t *memory, const ucsprof_history_entry_t *entry)
{
    ucsprof_bucket_reader_t reader =
        ucsprof_bucket_reader_create(entry->histogram, entry->histogram_size);
    unsigned first_bucket = memory->first_bucket;
    unsigned bucket;
    uint64_t count;

    while (ucsprof_bucket_reader_next(&reader, &bucket, &count)) {
        memory->counts[bucket] += count;
        first_bucket = MIN(first_bucket, bucket);
    }
    memory->first_bucket = first_bucket;
    memory->end_bucket = MAX(memory->end_bucket, MIN(reader.next_bucket, UCSPROF_BUCKETS));
}

static void encode_histogram(memory_t *memory)
{
    ucsprof_bucket_writer_t writer = {.bytes = memory->histogram};

    for (unsigned bucket = memory->first_bucket; bucket < memory->end_bucket; bucket++) {
        ucsprof_bucket_writer_put(&writer, bucket, memory->counts[bucket]);
        memory->counts[bucket] = 0;
    }
    memory->sum.histogram = memory->histogram;
    memory->sum.histogram_size = writer.size;
}

const ucsprof_history_entry_t *ucsprof_merger_step(ucsprof_merger_t *merger)
{
    group_t *group = &merger->groups[merger->group_index];
    memory_t *memory = merger->memory;
    ucsprof_history_entry_t entry;
    const member_t *member;

    if (group->first_member == NO_MEMBER) {
        return &memory->sum;
    }
    member = &merger->members[group->first_member];
    group->first_member = member->next;
    ucsprof_history_get_entry(member->bytes, member->bytes + UCSPROF_BLOCK_SIZE, &entry);
    if (merger->merged_count++ == 0) {
        memory->sum = entry;
        memory->sum.numbers[UCSPROF_HISTORY_BEGIN] = group->begin;
        memory->sum.numbers[UCSPROF_HISTORY_WIDTH] = group->end - group->begin;
        memory->first_bucket = UCSPROF_BUCKETS;
        memory->end_bucket = 0;
    } else {
        add_numbers(memory->sum.numbers, entry.numbers);
    }
    /* The only member of a group keeps its encoded histogram. */
    if (merger->merged_count > 1 || member->next != NO_MEMBER) {
        if (entry.histogram_size > 0) {
            add_histogram(memory, &entry);
        }
        if (member->next == NO_MEMBER) {
            encode_histogram(memory);
        }
    }
    return nullptr;
}

void ucsprof_merger_next_group(ucsprof_merger_t *merger)
{
    merger->group_index++;
    merger->merged_count = 0;
}
