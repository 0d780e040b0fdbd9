/* The process's table of unfreed requests and started spans. Its entries lie in the live file.
 *
 * A request is found through the bucket of its address. The first request in a bucket is its
 * primary entry, which is claimed and released by compare-and-swap and read without a lock. Any
 * others form an overflow chain under a lock in the bucket. An entry's fields have no lock: the
 * program orders the records of one request. If it does not, a stage can be misattributed, but
 * entries are never unmapped and every index in them stays in range. */
#ifndef UCSPROF_RUNTIME_BUFFERS_INFLIGHT_TABLE_H
#define UCSPROF_RUNTIME_BUFFERS_INFLIGHT_TABLE_H

#include "format/live.h"
#include "runtime/base/atomics.h"
#include "runtime/base/fork_local.h"

#pragma GCC visibility push(hidden)

constexpr uint32_t UCSPROF_ENTRIES_PER_BLOCK =
    UCSPROF_BLOCK_SIZE / (uint32_t)sizeof(ucsprof_inflight_entry_t);
constexpr unsigned UCSPROF_MAX_INFLIGHT_BLOCKS = 16384;
constexpr int UCSPROF_INFLIGHT_BUCKET_BITS = 18;

typedef struct {
    union {
        ucsprof_inflight_entry_t *primary;
        uint64_t latest_request; /* where requests get no entries: its address, inverted, or 0 */
    };
    uint64_t overflow; /* the chain's first index, and in the high half the lock owner's serial */
} ucsprof_inflight_bucket_t;

typedef struct UCSPROF_PAGE_ALIGNED {
    ucsprof_inflight_bucket_t *buckets; /* nullptr until ucsprof_inflight_open() */
    ucsprof_inflight_entry_t **blocks;
    uint32_t block_count;
    uint32_t max_block_count;
    bool has_untracked; /* a request has had no entry, so an unknown address is no mismatch */
    alignas(64) uint64_t free_batches; /* a stack: an ABA tag, and the index of the top batch */
    uint32_t eviction_cursor;          /* the next index to examine */
} ucsprof_inflight_table_t;

/* A thread context's access to the table. */
typedef struct {
    ucsprof_inflight_bucket_t *buckets; /* the table's, once the fast path may be taken */
    ucsprof_inflight_entry_t *free_list;
    uint32_t free_count;   /* a lower bound */
    uint32_t refill_count; /* since it last returned its free list */
    int64_t open_count;    /* the requests that it has started, less those that it has ended */
    uint32_t serial;       /* not 0 */
    bool has_started;      /* a request, on the slow path */
    ucsprof_inflight_bucket_t *locked_bucket;
} ucsprof_inflight_client_t;

/* Fork-local. */
extern ucsprof_inflight_table_t ucsprof_inflight_table;

/* Maps the buckets on the first call. Returns false if there is no memory. */
bool ucsprof_inflight_open(ucsprof_inflight_table_t *table, uint32_t max_block_count);

UCSPROF_HOT ucsprof_inflight_entry_t *
ucsprof_inflight_get_entry(const ucsprof_inflight_table_t *table, uint32_t index)
{
    return &LOAD(
        table->blocks[index / UCSPROF_ENTRIES_PER_BLOCK])[index % UCSPROF_ENTRIES_PER_BLOCK];
}

/* The multiplier puts addresses 64 bytes apart into buckets 1.618 apart, so a pool of requests
 * touches few cache lines, and rarely those of another thread's pool. Its high bits spread adjacent
 * integers. */
UCSPROF_HOT ucsprof_inflight_bucket_t *
ucsprof_inflight_get_bucket(ucsprof_inflight_bucket_t *buckets, uint64_t address)
{
    constexpr uint64_t MULTIPLIER = (UINT64_C(39) << 58) + UINT64_C(0x19e3779b97f);

    return &buckets[address * MULTIPLIER >> (64 - UCSPROF_INFLIGHT_BUCKET_BITS)];
}

UCSPROF_HOT bool ucsprof_inflight_bucket_is_empty(const ucsprof_inflight_bucket_t *bucket)
{
    return (LOAD(bucket->latest_request) | LOAD(bucket->overflow)) == 0;
}

/* Returns the primary entry if it is that of `address`, or else nullptr. */
UCSPROF_HOT ucsprof_inflight_entry_t *
ucsprof_inflight_find_primary(const ucsprof_inflight_bucket_t *bucket, uint64_t address)
{
    ucsprof_inflight_entry_t *entry = ACQUIRE(bucket->primary);

    return LIKELY(entry != nullptr && LOAD(entry->param64) == address) ? entry : nullptr;
}

UCSPROF_HOT bool ucsprof_inflight_replace_primary(ucsprof_inflight_bucket_t *bucket,
                                                  ucsprof_inflight_entry_t *expected,
                                                  ucsprof_inflight_entry_t *replacement)
{
    return COMPARE_EXCHANGE(bucket->primary, &expected, replacement);
}

/* These two maintain bucket->latest_request, and count the buckets that have one as open. */
UCSPROF_HOT void ucsprof_inflight_set_latest(ucsprof_inflight_client_t *client,
                                             ucsprof_inflight_bucket_t *bucket, uint64_t address)
{
    client->open_count += LOAD(bucket->latest_request) == 0;
    STORE(bucket->latest_request, ~address);
}

UCSPROF_HOT void ucsprof_inflight_clear_latest(ucsprof_inflight_client_t *client,
                                               ucsprof_inflight_bucket_t *bucket, uint64_t address)
{
    if (LIKELY(LOAD(bucket->latest_request) == ~address)) {
        client->open_count--;
        STORE(bucket->latest_request, 0);
    }
}

/* Returns the entry of `address`, or nullptr. With `should_remove`, the caller then owns it. */
ucsprof_inflight_entry_t *ucsprof_inflight_find(ucsprof_inflight_table_t *table,
                                                ucsprof_inflight_client_t *client, uint64_t address,
                                                bool should_remove);

/* Adds `entry` under entry->param64. Returns false if the bucket's lock timed out. */
bool ucsprof_inflight_insert(ucsprof_inflight_table_t *table, ucsprof_inflight_client_t *client,
                             ucsprof_inflight_entry_t *entry);

/* Releases a bucket that an interrupted record has left locked. */
void ucsprof_inflight_unlock(ucsprof_inflight_client_t *client);

/* Fills the empty free list. Returns false if the table is full or there is no space. */
bool ucsprof_inflight_refill(ucsprof_inflight_table_t *table, ucsprof_inflight_client_t *client);

/* Gives the free list to the other clients. */
void ucsprof_inflight_return_free_list(ucsprof_inflight_table_t *table,
                                       ucsprof_inflight_client_t *client);

/* Removes one of the oldest quarter of the requests from a full table, and returns its entry, or
 * nullptr. */
ucsprof_inflight_entry_t *ucsprof_inflight_evict(ucsprof_inflight_table_t *table,
                                                 ucsprof_inflight_client_t *client);

/* The free list must not be empty. The entry's site is 0, and it has no stages. */
UCSPROF_HOT ucsprof_inflight_entry_t *ucsprof_inflight_pop(ucsprof_inflight_client_t *client)
{
    ucsprof_inflight_entry_t *entry = client->free_list;

    client->free_list = entry->next_free;
    client->free_count -= client->free_count > 0;
    entry->stage_mask = 0;
    entry->stage_count = 0;
    entry->next_stages = 0;
    return entry;
}

/* Returns nullptr if the table is full or there is no space. */
UCSPROF_HOT ucsprof_inflight_entry_t *ucsprof_inflight_alloc(ucsprof_inflight_table_t *table,
                                                             ucsprof_inflight_client_t *client)
{
    return LIKELY(client->free_list != nullptr) || ucsprof_inflight_refill(table, client)
               ? ucsprof_inflight_pop(client)
               : nullptr;
}

/* Frees an entry that has no further stages. */
UCSPROF_HOT void ucsprof_inflight_push(ucsprof_inflight_client_t *client,
                                       ucsprof_inflight_entry_t *entry)
{
    STORE(entry->site, 0);
    entry->next_free = client->free_list;
    client->free_list = entry;
    client->free_count++;
}

/* A client keeps as many free entries as it has needed itself, so that they stay in its core's
 * cache. Once the table is a quarter full none does, or idle threads could hold all of it. */
UCSPROF_HOT bool ucsprof_inflight_has_surplus(const ucsprof_inflight_table_t *table,
                                              const ucsprof_inflight_client_t *client)
{
    return UNLIKELY(client->free_count >= 2 * UCSPROF_ENTRIES_PER_BLOCK) &&
           (client->free_count / UCSPROF_ENTRIES_PER_BLOCK > client->refill_count ||
            LOAD(table->block_count) >= table->max_block_count / 4);
}

/* Frees `entry` and the entries that hold its further stages. */
void ucsprof_inflight_free(ucsprof_inflight_table_t *table, ucsprof_inflight_client_t *client,
                           ucsprof_inflight_entry_t *entry);

/* Fills in `entry` from the record that starts it, and then makes it visible to snapshots. */
UCSPROF_HOT void ucsprof_inflight_start(ucsprof_inflight_entry_t *entry, uint32_t tid,
                                        const ucsprof_record_t *record)
{
    STORE(entry->param64, record->param64);
    entry->param32 = record->param32;
    STORE(entry->begin, record->time);
    entry->stage_time = record->time;
    entry->stage = record->site;
    entry->tid = tid;
    RELEASE(entry->site, record->site);
}

#pragma GCC visibility pop

#endif
