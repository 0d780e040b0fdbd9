/* Counts the calls of ucsprof_reset_name() for each site. */
#include "runtime/history/name_resets.h"

#include "runtime/base/memory.h"
#include "runtime/history/compaction.h"
#include "runtime/history/journal.h"
#include "runtime/state/clock.h"
#include "runtime/state/lock.h"

static struct UCSPROF_PAGE_ALIGNED {
    uint32_t *counts; /* by site id; nullptr until the first reset */
} name_resets;
UCSPROF_WIPE_ON_FORK(name_resets);

uint32_t ucsprof_name_resets_get_count(uint32_t site)
{
    const uint32_t *counts = ACQUIRE(name_resets.counts);

    return counts != nullptr && site < UCSPROF_MAX_IDS ? ACQUIRE(counts[site]) : 0;
}

void ucsprof_name_resets_add(uint32_t site)
{
    uint64_t second_end;
    ucsprof_history_entry_t entry = {
        .numbers = {[UCSPROF_HISTORY_SITE] = site,
                    [UCSPROF_HISTORY_BEGIN] = ucsprof_timebase_get_second(
                        &ucsprof_timebase, ucsprof_read_ticks(), &second_end),
                    [UCSPROF_HISTORY_WIDTH] = 1,
                    [UCSPROF_HISTORY_RESET_COUNT] = ucsprof_name_resets_get_count(site) + 1}};
    ucsprof_journal_record_t *record;

    ASSERT_LOCK_HELD();
    if (name_resets.counts == nullptr) {
        RELEASE(name_resets.counts,
                ucsprof_map_private(UCSPROF_MAX_IDS * sizeof(uint32_t), MADV_DONTFORK));
    }
    if (name_resets.counts == nullptr) {
        return;
    }
    RELEASE(name_resets.counts[site], name_resets.counts[site] + 1);
    ucsprof_journal_enter(&ucsprof_journal);
    if (ucsprof_journal_reserve(&ucsprof_journal, &entry, &record) != nullptr) {
        ucsprof_journal_publish(record, 0, ucsprof_process.control->epoch);
    }
    ucsprof_journal_exit(&ucsprof_journal);
    ucsprof_compaction_run((uint32_t)entry.numbers[UCSPROF_HISTORY_BEGIN]);
}
