/* The in-flight table's overflow chains, its supply of entries, and eviction. */
#include "runtime/buffers/inflight_table.h"

#include "runtime/base/memory.h"
#include "runtime/buffers/items.h"
#include "runtime/state/lock.h"
#include "runtime/storage/block_allocator.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The owner of a bucket's lock may be stopped in a signal handler that waits for the caller. */
constexpr uint64_t LOCK_TIMEOUT_NS = UCSPROF_SECOND;
constexpr unsigned LOCK_SPIN_COUNT = 1000;

/* Eviction takes the oldest of this many entries, which is in the oldest quarter of all with a
 * probability of 99.99%. */
constexpr unsigned EVICTION_SAMPLE_SIZE = 32;

ucsprof_inflight_table_t ucsprof_inflight_table;
UCSPROF_WIPE_ON_FORK(ucsprof_inflight_table);

bool ucsprof_inflight_open(ucsprof_inflight_table_t *table, uint32_t max_block_count)
{
    const size_t bucket_count = 1U << UCSPROF_INFLIGHT_BUCKET_BITS;
    ucsprof_inflight_bucket_t *buckets = ACQUIRE(table->buckets);
    ucsprof_signal_guard_t guard;

    if (LIKELY(buckets != nullptr)) {
        return true;
    }
    ucsprof_lock(&guard);
    buckets = table->buckets;
    if (buckets == nullptr &&
        (buckets = ucsprof_map_private(bucket_count * sizeof(*buckets) +
                                           max_block_count * sizeof(*table->blocks),
                                       MADV_WIPEONFORK)) != nullptr) {
        table->blocks = (ucsprof_inflight_entry_t **)(buckets + bucket_count);
        table->max_block_count = max_block_count;
        RELEASE(table->buckets, buckets);
    }
    ucsprof_unlock(&guard);
    return buckets != nullptr;
}

/* --- Overflow chains --- */

static bool try_lock_bucket(const ucsprof_inflight_client_t *client)
{
    uint64_t unlocked = (uint32_t)LOAD(client->locked_bucket->overflow);

    return COMPARE_EXCHANGE(client->locked_bucket->overflow, &unlocked,
                            (uint64_t)client->serial << 32 | unlocked);
}

/* Returns false after LOCK_TIMEOUT_NS. Storing an index in bucket->overflow releases the lock. */
static bool lock_bucket(ucsprof_inflight_client_t *client, ucsprof_inflight_bucket_t *bucket)
{
    uint64_t start_ns = 0;

    client->locked_bucket = bucket;
    for (unsigned attempt = 0; !try_lock_bucket(client); attempt++) {
        if (attempt >= LOCK_SPIN_COUNT) {
            int saved_errno = errno;

            start_ns = start_ns ?: ucsprof_read_clock_ns(CLOCK_MONOTONIC);
            /* A sleep, unlike a yield, lets an owner of lower priority run. The raw system call is
             * not a cancellation point. */
            syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000}, nullptr);
            errno = saved_errno;
            if (ucsprof_read_clock_ns(CLOCK_MONOTONIC) - start_ns > LOCK_TIMEOUT_NS) {
                return false;
            }
        }
    }
    return true;
}

void ucsprof_inflight_unlock(ucsprof_inflight_client_t *client)
{
    ucsprof_inflight_bucket_t *bucket = client->locked_bucket;

    if (bucket != nullptr && LOAD(bucket->overflow) >> 32 == client->serial) {
        RELEASE(bucket->overflow, (uint32_t)LOAD(bucket->overflow));
    }
}

ucsprof_inflight_entry_t *ucsprof_inflight_find(ucsprof_inflight_table_t *table,
                                                ucsprof_inflight_client_t *client, uint64_t address,
                                                bool should_remove)
{
    ucsprof_inflight_bucket_t *bucket = ucsprof_inflight_get_bucket(table->buckets, address);
    ucsprof_inflight_entry_t *entry = ucsprof_inflight_find_primary(bucket, address);
    uint32_t first;

    if (entry != nullptr) {
        return !should_remove || ucsprof_inflight_replace_primary(bucket, entry, nullptr) ? entry
                                                                                          : nullptr;
    }
    if (LOAD(bucket->overflow) == 0) {
        return nullptr;
    }
    if (!lock_bucket(client, bucket)) {
        STORE(table->has_untracked, true);
        return nullptr;
    }
    first = (uint32_t)LOAD(bucket->overflow);
    for (uint32_t *link = &first; *link != 0; link = &entry->next) {
        entry = ucsprof_inflight_get_entry(table, *link);
        if (LOAD(entry->param64) == address) {
            STORE(*link, should_remove ? entry->next : *link);
            RELEASE(bucket->overflow, first);
            return entry;
        }
    }
    RELEASE(bucket->overflow, first);
    return nullptr;
}

bool ucsprof_inflight_insert(ucsprof_inflight_table_t *table, ucsprof_inflight_client_t *client,
                             ucsprof_inflight_entry_t *entry)
{
    ucsprof_inflight_bucket_t *bucket = ucsprof_inflight_get_bucket(table->buckets, entry->param64);

    if (ucsprof_inflight_replace_primary(bucket, nullptr, entry)) {
        return true;
    }
    if (!lock_bucket(client, bucket)) {
        return false;
    }
    STORE(entry->next, (uint32_t)LOAD(bucket->overflow));
    RELEASE(bucket->overflow, entry->index);
    return true;
}

/* --- Entries --- */

/* Returns the entries of a new block as a free list, or nullptr. */
static ucsprof_inflight_entry_t *add_block(ucsprof_inflight_table_t *table)
{
    ucsprof_inflight_entry_t *entries = nullptr;
    ucsprof_signal_guard_t guard;

    if (LOAD(table->block_count) == table->max_block_count ||
        ucsprof_allocator_is_exhausted(&ucsprof_allocator)) {
        return nullptr;
    }
    ucsprof_lock(&guard);
    if (table->block_count < table->max_block_count &&
        (entries = (void *)ucsprof_block_alloc(&ucsprof_allocator)) != nullptr) {
        for (uint32_t i = 1; i < UCSPROF_ENTRIES_PER_BLOCK; i++) {
            entries[i].index = table->block_count * UCSPROF_ENTRIES_PER_BLOCK + i;
            entries[i].next_free = i + 1 < UCSPROF_ENTRIES_PER_BLOCK ? &entries[i + 1] : nullptr;
        }
        ucsprof_block_publish((void *)entries, UCSPROF_BLOCK_INFLIGHT);
        STORE(table->blocks[table->block_count], entries);
        RELEASE(table->block_count, table->block_count + 1);
    }
    ucsprof_unlock(&guard);
    return entries ? &entries[1] : nullptr;
}

/* Returns the value of table->free_batches that follows `top` and has the batch at `index`. */
static uint64_t make_top(uint64_t top, uint32_t index)
{
    return ((top >> 32) + 1) << 32 | index;
}

/* Threads that only end requests pass their free lists to those that only start them. */
bool ucsprof_inflight_refill(ucsprof_inflight_table_t *table, ucsprof_inflight_client_t *client)
{
    uint64_t top = ACQUIRE(table->free_batches);
    ucsprof_inflight_entry_t *batch = nullptr;

    while ((uint32_t)top != 0 && batch == nullptr) {
        batch = ucsprof_inflight_get_entry(table, (uint32_t)top);
        if (!COMPARE_EXCHANGE(table->free_batches, &top, make_top(top, LOAD(batch->next_batch)))) {
            batch = nullptr;
        }
    }
    client->free_list = batch ? batch : add_block(table);
    client->free_count = 0;
    client->refill_count += client->free_list != nullptr;
    return client->free_list != nullptr;
}

void ucsprof_inflight_return_free_list(ucsprof_inflight_table_t *table,
                                       ucsprof_inflight_client_t *client)
{
    ucsprof_inflight_entry_t *batch = client->free_list;
    uint64_t top = LOAD(table->free_batches);

    if (batch == nullptr) {
        return;
    }
    client->free_list = nullptr;
    client->free_count = client->refill_count = 0;
    do {
        STORE(batch->next_batch, (uint32_t)top);
    } while (!COMPARE_EXCHANGE(table->free_batches, &top, make_top(top, batch->index)));
}

void ucsprof_inflight_free(ucsprof_inflight_table_t *table, ucsprof_inflight_client_t *client,
                           ucsprof_inflight_entry_t *entry)
{
    while (entry != nullptr) {
        ucsprof_inflight_entry_t *next =
            entry->next_stages ? ucsprof_inflight_get_entry(table, entry->next_stages) : nullptr;

        ucsprof_inflight_push(client, entry);
        entry = next;
    }
    if (ucsprof_inflight_has_surplus(table, client)) {
        ucsprof_inflight_return_free_list(table, client);
    }
}

ucsprof_inflight_entry_t *ucsprof_inflight_evict(ucsprof_inflight_table_t *table,
                                                 ucsprof_inflight_client_t *client)
{
    uint64_t entry_count = (uint64_t)ACQUIRE(table->block_count) * UCSPROF_ENTRIES_PER_BLOCK;
    uint64_t position = ADD(table->eviction_cursor, EVICTION_SAMPLE_SIZE);
    const ucsprof_inflight_entry_t *oldest = nullptr;

    for (unsigned i = 0; i < EVICTION_SAMPLE_SIZE && entry_count > 0; i++) {
        uint32_t index =
            (uint32_t)(((position + i) * UCSPROF_GOLDEN_RATIO >> 32) * entry_count >> 32);
        const ucsprof_inflight_entry_t *entry = ucsprof_inflight_get_entry(table, index);

        if (index % UCSPROF_ENTRIES_PER_BLOCK != 0 && ACQUIRE(entry->site) != 0 &&
            LOAD(entry->weight) != 0 && (!oldest || LOAD(entry->begin) < LOAD(oldest->begin))) {
            oldest = entry;
        }
    }
    return oldest ? ucsprof_inflight_find(table, client, LOAD(oldest->param64), true) : nullptr;
}
