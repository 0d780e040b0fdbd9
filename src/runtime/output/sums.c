/* Adds up the thread contexts' accumulators by site, and then by name. */
#include "runtime/output/sums.h"

#include "runtime/base/memory.h"
#include "runtime/base/unwind.h"
#include "runtime/buffers/items.h"
#include "runtime/site/pin.h"
#include "runtime/site/registry.h"
#include "runtime/stack/sampler.h"
#include "runtime/state/clock.h"
#include "runtime/state/lock.h"
#include "runtime/storage/block_allocator.h"
#include "runtime/thread/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

/* A request's size class is the number of significant bits in its param32. */
constexpr unsigned REQUEST_CLASS_COUNT = 33;

/* The blocks of the thread context that is being summed, by index. Mapped on first use, because a
 * static array would count against mlockall(). Needs the lock. */
static char **item_blocks;

/* Other threads keep recording, so two fields may differ by one call. Each word is read atomically.
 */
#define READS_RUNNING_CONTEXTS [[gnu::no_sanitize("thread")]]

static void add_sum(ucsprof_sum_t *sum, const ucsprof_sum_t *addend)
{
    if (addend->is_timed) {
        sum->min = sum->is_timed ? MIN(sum->min, addend->min) : addend->min;
        sum->max = MAX(sum->max, addend->max);
        sum->last = sum->has_own_last ? sum->last : addend->last;
        sum->has_own_last |= addend->has_own_last;
        sum->is_timed = true;
    }
    sum->count += addend->count;
    sum->total += addend->total;
    sum->self += addend->self;
    sum->volume += addend->volume;
}

static void append_site(const ucsprof_registered_t *entry, void *user_data)
{
    ucsprof_sums_t *sums = user_data;
    uint32_t id = ucsprof_registered_get_id(entry);

    if (id == 0 || LOAD(entry->site.kind) == UCS_PROFILE_TYPE_PATH) {
        return;
    }
    if (sums->count == sums->capacity) {
        ucsprof_sum_t *grown = reallocarray(sums->sums, 2 * sums->capacity + 1, sizeof(*grown));

        if (grown == nullptr) {
            sums->error = -ENOMEM;
            return;
        }
        sums->sums = grown;
        sums->capacity = 2 * sums->capacity + 1;
    }
    sums->sums[sums->count++] =
        (ucsprof_sum_t){.name = LOAD(entry->site.name),
                        .site = id,
                        .histogram = sums->histogram,
                        .is_request = LOAD(entry->site.kind) == UCS_PROFILE_TYPE_REQUEST_NEW};
}

static int compare_by_site(const void *left, const void *right)
{
    return (int)((const ucsprof_sum_t *)left)->site - (int)((const ucsprof_sum_t *)right)->site;
}

static int compare_by_name(const void *left, const void *right)
{
    return strcmp(((const ucsprof_sum_t *)left)->name, ((const ucsprof_sum_t *)right)->name);
}

/* sums->sums is sorted by site, and not empty. */
static void remove_repeated_sites(ucsprof_sums_t *sums)
{
    size_t count = 1;

    for (size_t i = 1; i < sums->count; i++) {
        if (sums->sums[i].site != sums->sums[count - 1].site) {
            sums->sums[count++] = sums->sums[i];
        }
    }
    sums->count = count;
}

/* Returns the sum of the site in an item's `key`, or nullptr. sums->sums is sorted by site. */
static ucsprof_sum_t *find_sum(const ucsprof_sums_t *sums, uint64_t key)
{
    ucsprof_sum_t search_key;

    search_key.site = UCSPROF_KEY_SITE(key);
    return bsearch(&search_key, sums->sums, sums->count, sizeof(search_key), compare_by_site);
}

/* A request's name stands for its lifetime, not for the record that starts it. */
static unsigned get_accumulator_kind(const ucsprof_sum_t *sum)
{
    return sum->is_request ? UCSPROF_ACCUMULATOR_OF_LIFETIME : UCSPROF_ACCUMULATOR_OF_SITE;
}

/* Adds the accumulator `live` of `context`. Returns true if it holds the durations of a scope. */
READS_RUNNING_CONTEXTS static bool add_accumulator(ucsprof_sum_t *sum,
                                                   const ucsprof_thread_context_t *context,
                                                   const ucsprof_accumulator_t *live, bool is_own)
{
    ucsprof_accumulator_t copy = ucsprof_sampler_complete_copy(context, live);
    const ucsprof_accumulator_t *accumulator = &copy;
    uint64_t last = accumulator->last;

    if (accumulator->count == 0 || accumulator->reset_state == UCSPROF_RESET_PENDING) {
        return false;
    }
    add_sum(sum, &(ucsprof_sum_t){.is_timed = last != UCSPROF_NO_VALUE,
                                  .has_own_last = is_own,
                                  .count = accumulator->count,
                                  .total = accumulator->total,
                                  .self = (uint64_t)MAX((int64_t)accumulator->self, 0),
                                  .min = MIN(accumulator->min, last),
                                  .max = MAX(accumulator->max, last),
                                  .last = last,
                                  .volume = accumulator->amounts.volume});
    if (sum->histogram != nullptr) {
        ucsprof_merged_histogram_add(sum->histogram, accumulator);
    }
    return !sum->is_request && last != UCSPROF_NO_VALUE;
}

/* These two add the accumulators of `context`, and return how many of its sites have durations.
 * Hash lookups suit the sites of one name, and a scan suits all sites. */
READS_RUNNING_CONTEXTS static size_t
add_by_lookup(ucsprof_sums_t *sums, const ucsprof_thread_context_t *context, bool is_own)
{
    size_t timed_count = 0;

    for (ucsprof_sum_t *sum = sums->sums; sum < sums->sums + sums->count; sum++) {
        for (unsigned i = 0; i < (sum->is_request ? REQUEST_CLASS_COUNT : 1); i++) {
            const ucsprof_accumulator_t *accumulator = ucsprof_items_find(
                &context->items, ucsprof_make_key(get_accumulator_kind(sum), i, sum->site, 0));

            timed_count +=
                accumulator != nullptr && add_accumulator(sum, context, accumulator, is_own);
        }
    }
    return timed_count;
}

READS_RUNNING_CONTEXTS static size_t
add_by_scan(ucsprof_sums_t *sums, const ucsprof_thread_context_t *context, bool is_own)
{
    ucsprof_item_iterator_t iterator = {context->items.first_block, 0};
    const ucsprof_accumulator_t *accumulator;
    size_t timed_count = 0;

    while ((accumulator = ucsprof_items_next(&iterator)) != nullptr) {
        ucsprof_sum_t *sum = ucsprof_key_is_accumulator(accumulator->key)
                                 ? find_sum(sums, accumulator->key)
                                 : nullptr;

        timed_count += sum != nullptr &&
                       UCSPROF_KEY_KIND(accumulator->key) == get_accumulator_kind(sum) &&
                       add_accumulator(sum, context, accumulator, is_own);
    }
    return timed_count;
}

/* True if an ancestor of `node` is another site of the same name and none is its own site. The
 * accumulator already counts recursion within one site once. */
READS_RUNNING_CONTEXTS static bool is_nested_in_same_name(const ucsprof_sums_t *sums,
                                                          const ucsprof_sum_t *sum,
                                                          const ucsprof_node_t *node)
{
    bool is_nested = false;

    while (UCSPROF_KEY_OTHER(node->key) != 0) {
        size_t offset = (size_t)UCSPROF_KEY_OTHER(node->key) * UCSPROF_REF_UNIT;
        const ucsprof_sum_t *ancestor;

        node =
            (const void *)(item_blocks[offset / UCSPROF_BLOCK_SIZE] + offset % UCSPROF_BLOCK_SIZE);
        ancestor = node->count > 0 ? find_sum(sums, node->key) : nullptr;
        if (ancestor == sum) {
            return false;
        }
        is_nested = is_nested || (ancestor != nullptr && compare_by_name(ancestor, sum) == 0);
    }
    return is_nested;
}

/* Subtracts the time of calls inside another site of the same name, as when an overload calls an
 * overload, so that it counts once. */
READS_RUNNING_CONTEXTS static void subtract_nested_time(ucsprof_sums_t *sums,
                                                        const ucsprof_thread_context_t *context)
{
    ucsprof_item_iterator_t iterator = {context->items.first_block, 0};
    const ucsprof_node_t *node;

    item_blocks = item_blocks
                      ?: (char **)ucsprof_map_private(
                             UCSPROF_MAX_ITEM_BLOCKS * sizeof(*item_blocks), MADV_NORMAL);
    if (item_blocks == nullptr) {
        sums->error = -ENOMEM;
        return;
    }
    /* A parent precedes its children, so its block is already in item_blocks. */
    while ((node = ucsprof_items_next(&iterator)) != nullptr) {
        ucsprof_sum_t *sum =
            UCSPROF_KEY_KIND(node->key) == UCSPROF_ITEM_NODE ? find_sum(sums, node->key) : nullptr;

        item_blocks[iterator.block->index] = (char *)iterator.block;
        if (sum != nullptr && is_nested_in_same_name(sums, sum, node)) {
            uint64_t nested = node->total;

            sum->total -= MIN(nested, sum->total);
        }
    }
}

/* Adds `count` contexts of a list. The lock keeps thread contexts from being reset or freed. */
static void add_contexts(ucsprof_sums_t *sums, const ucsprof_thread_context_t *context,
                         uint32_t count, bool is_one_name)
{
    const ucsprof_thread_context_t *own = ucsprof_thread_get_self()->current;

    ASSERT_LOCK_HELD();
    for (; count > 0; count--, context = context->next) {
        if (context->live.epoch == ucsprof_process.control->epoch &&
            (is_one_name ? add_by_lookup : add_by_scan)(sums, context, context == own) > 1) {
            subtract_nested_time(sums, context);
        }
    }
}

/* Merges the sums of equal names, and drops those with a count of 0. */
static void group_by_name(ucsprof_sums_t *sums)
{
    ucsprof_sum_t *sum = sums->sums;
    size_t count = 0;

    qsort(sum, sums->count, sizeof(*sum), compare_by_name);
    for (size_t i = 0; i < sums->count; i++) {
        if (count > 0 && compare_by_name(&sum[count - 1], &sum[i]) == 0) {
            add_sum(&sum[count - 1], &sum[i]);
        } else if (sum[i].count > 0) {
            sum[count++] = sum[i];
        }
    }
    sums->count = count;
}

int ucsprof_sums_gather(const char *name, ucsprof_merged_histogram_t *histogram,
                        ucsprof_sums_t *sums)
{
    ucsprof_signal_guard_t guard;

    *sums = (ucsprof_sums_t){.histogram = histogram};
    if (!ucsprof_is_open()) {
        return ucsprof_configure() ? 0 : -ENODATA;
    }
    ucsprof_registry_pin();
    sums->is_pinned = true;
    ucsprof_registry_visit(name, append_site, sums);
    if (sums->error != 0 || sums->count == 0) {
        return sums->error;
    }
    qsort(sums->sums, sums->count, sizeof(*sums->sums), compare_by_site);
    remove_repeated_sites(sums);
    ucsprof_lock(&guard);
    ucsprof_abandoned_result = -ENODATA;
    ucsprof_live_file_verify(&ucsprof_allocator.live_file);
    ucsprof_timebase_sync(&ucsprof_timebase, ucsprof_read_ticks());
    add_contexts(sums, ucsprof_contexts.retired[0], ucsprof_contexts.retired[0] != nullptr,
                 name != nullptr);
    add_contexts(sums, ucsprof_contexts.finished.head, ucsprof_contexts.finished.count,
                 name != nullptr);
    add_contexts(sums, ucsprof_contexts.running.head, ucsprof_contexts.running.count,
                 name != nullptr);
    ucsprof_abandoned_result = 0;
    ucsprof_unlock(&guard);
    group_by_name(sums);
    return sums->error;
}

void ucsprof_sums_free(ucsprof_sums_t *sums)
{
    if (sums->is_pinned) {
        ucsprof_registry_unpin();
    }
    free(sums->sums);
}
