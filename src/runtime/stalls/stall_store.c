/* Stores, replaces and evicts stalls. */
#include "runtime/stalls/stall_store.h"

#include "runtime/stalls/ticks.h"

#include <sys/param.h>

constexpr unsigned FIRST_PERIOD_MS = 10'000;
constexpr unsigned PERIOD_COUNT = 65;

/* Sites that share a bucket are counted as one. */
constexpr unsigned SITE_BUCKET_COUNT = 251;

static unsigned get_period(const ucsprof_stored_stall_t *stall, uint64_t now, uint64_t first_period)
{
    uint64_t age = ucsprof_subtract_saturating(now, stall->begin + stall->duration) / first_period;

    return age == 0 ? 0 : 64 - (unsigned)__builtin_clzll(age);
}

uint32_t ucsprof_choose_stall_to_evict(const ucsprof_stored_stall_t *stalls, uint32_t count,
                                       uint64_t now, uint64_t first_period)
{
    uint32_t period_counts[PERIOD_COUNT] = {};
    uint32_t site_counts[SITE_BUCKET_COUNT] = {};
    unsigned fullest = 0;
    uint32_t max_site_count = 0;
    uint32_t victim = count;

    for (uint32_t i = 0; i < count; i++) {
        unsigned period = get_period(&stalls[i], now, first_period);

        fullest = ++period_counts[period] > period_counts[fullest] ? period : fullest;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (get_period(&stalls[i], now, first_period) == fullest) {
            uint32_t site_count = ++site_counts[stalls[i].site % SITE_BUCKET_COUNT];

            max_site_count = MAX(max_site_count, site_count);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (site_counts[stalls[i].site % SITE_BUCKET_COUNT] == max_site_count &&
            get_period(&stalls[i], now, first_period) == fullest &&
            (victim == count || stalls[i].duration < stalls[victim].duration)) {
            victim = i;
        }
    }
    return victim;
}

static void remove_stall(ucsprof_stall_store_t *store, uint32_t index)
{
    ucsprof_slot_pool_free(&store->large_slots, store->stalls[index].slot);
    store->stalls[index] = store->stalls[--store->count];
}

static void evict_stall(ucsprof_stall_store_t *store, uint64_t now)
{
    remove_stall(store, ucsprof_choose_stall_to_evict(store->stalls, store->count, now,
                                                      ucsprof_ms_to_ticks(FIRST_PERIOD_MS)));
    store->evicted_count++;
}

/* If the live file cannot grow, an earlier stall gives up its slot. */
static ucsprof_stall_slot_t *alloc_slot(ucsprof_stall_store_t *store, uint64_t now)
{
    ucsprof_stall_slot_t *slot =
        ucsprof_slot_pool_alloc(&store->large_slots, UCSPROF_MAX_SLOT_SIZE);

    if (slot == nullptr && store->count > 1) {
        evict_stall(store, now);
        slot = ucsprof_slot_pool_alloc(&store->large_slots, UCSPROF_MAX_SLOT_SIZE);
    }
    return slot;
}

void ucsprof_stall_store_retract(ucsprof_stall_store_t *store, ucsprof_stall_handle_t *handle)
{
    ucsprof_slot_pool_free(&store->large_slots, handle->previous);
    ucsprof_slot_pool_free(&store->large_slots, handle->latest);
    *handle = (ucsprof_stall_handle_t){};
}

void ucsprof_stall_store_write(ucsprof_stall_store_t *store, ucsprof_stall_handle_t *handle,
                               ucsprof_stall_t *stall)
{
    ucsprof_stall_slot_t *slot = handle->previous ?: alloc_slot(store, stall->end) ?: handle->latest;

    if (slot == nullptr) {
        store->evicted_count += stall->open_until == 0;
        return;
    }
    stall->version = ++store->last_version;
    stall->id = handle->id ?: stall->version;
    ucsprof_stall_write(slot, stall);
    *handle = (ucsprof_stall_handle_t){stall->id, slot,
                                       slot != handle->latest ? handle->latest : nullptr};
    if (stall->open_until != 0) {
        return;
    }
    store->stalls[store->count++] =
        (ucsprof_stored_stall_t){slot, stall->call.site, stall->is_provisional, stall->call.begin,
                                 stall->end - stall->call.begin - stall->nested};
    handle->latest = nullptr;
    ucsprof_stall_store_retract(store, handle);
    if (store->count > UCSPROF_MAX_STORED_STALLS) {
        evict_stall(store, stall->end);
    }
}

void ucsprof_stall_store_review(ucsprof_stall_store_t *store, uint32_t site, uint64_t threshold)
{
    for (uint32_t i = store->count; i-- > 0;) {
        ucsprof_stored_stall_t *stall = &store->stalls[i];

        if (stall->is_provisional && stall->site == site) {
            stall->is_provisional = false;
            if (stall->duration < threshold) {
                remove_stall(store, i);
            }
        }
    }
}

void ucsprof_stall_store_reset(ucsprof_stall_store_t *store, uint64_t start)
{
    for (uint32_t i = store->count; i-- > 0;) {
        if (store->stalls[i].begin < start) {
            remove_stall(store, i);
        }
    }
    store->evicted_count = 0;
}

void ucsprof_stall_store_write_status(ucsprof_stall_store_t *store, unsigned refused_sources)
{
    ucsprof_entry_t entry = {.numbers = {[UCSPROF_WATCHDOG_EVICTED] = store->evicted_count,
                                         [UCSPROF_WATCHDOG_REFUSED] = refused_sources}};
    ucsprof_slot_writer_t writer;

    if (memcmp(store->written_status, entry.numbers, sizeof(store->written_status)) == 0) {
        return;
    }
    store->status_slot =
        store->status_slot ?: ucsprof_slot_pool_alloc(&store->small_slots, UCSPROF_SMALL_SLOT_SIZE);
    if (store->status_slot != nullptr) {
        writer = ucsprof_slot_writer_open(store->status_slot, UCSPROF_SMALL_SLOT_SIZE);
        ucsprof_slot_writer_add(&writer, UCSPROF_CHUNK_WATCHDOG, &entry);
        ucsprof_slot_writer_commit(&writer);
        memcpy(store->written_status, entry.numbers, sizeof(store->written_status));
    }
}
